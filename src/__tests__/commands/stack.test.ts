import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { procfileEnv, readProcfile } from "../../commands/procfile.ts";
import { completePs, runPs } from "../../commands/ps.ts";
import { Stack } from "../../commands/stack.ts";
import { nameFor } from "../../process/names.ts";
import { HOLD, scratchFolder } from "../helpers/children.ts";
import { makeEngine } from "../helpers/engine.ts";

function folderWith(files) {
  const cwd = scratchFolder();
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
  return cwd;
}
const envOf = (text) => procfileEnv({ name: "web", cwd: folderWith({ ".env": text }), procfilePort: 5000 });

describe("files as people save them", () => {
  const PROCFILE = "# The stack\n\nweb: npm start # here\n  worker_2:exec work  \n";
  const ENV = `# secrets\n\nexport A=plain # note\nB = "two words"\nC='a # b'\nD="one\ntwo"\nE=\nF=a=b\n`;

  it.each([
    ["clean", (text) => text],
    ["with CRLF", (text) => text.replaceAll("\n", "\r\n")],
    ["with a BOM", (text) => `\ufeff${text}`],
    ["with no final newline", (text) => text.trimEnd()],
    ["with blank lines after", (text) => `${text} \n\t\n`],
  ])("%s", (_how, save) => {
    expect(readProcfile(folderWith({ Procfile: save(PROCFILE), ".env": save("PORT=3000\n") }))).toEqual([
      { name: "web", command: "npm start # here", procfilePort: 3000 },
      { name: "worker_2", command: "exec work", procfilePort: 3100 },
    ]);
    expect(envOf(save(ENV))).toEqual({
      A: "plain",
      B: "two words",
      C: "a # b",
      D: "one\ntwo",
      E: "",
      F: "a=b",
      PORT: "5000",
      PS: "web.1",
    });
  });

  it.each([
    [{ Procfile: "web: a\n\njust words\n" }, /^Procfile, line 3: "just words" is not "name: command"/],
    [{ Procfile: "a: 1", "Procfile.dev": "web: a\nweb: b\n" }, /^Procfile.dev, line 2: the name "web" is used twice/],
    [{ Procfile: Buffer.from("\ufeffweb: a\n", "utf16le") }, /line 1: the file is not UTF-8/],
    [{ Procfile: "a: 1", ".env": "A=1\nsecret\n" }, /^\.env, line 2: it is not NAME=value(?!.*secret)/],
    [{ Procfile: "a: 1", ".env": 'A=1\nB="open\n' }, /^\.env, line 2/],
  ])("refuses a bad line by file and number: %#", (files, message) => {
    expect(() => readProcfile(folderWith(files))).toThrow(message);
  });

  it("passes over a Python environment named .env", () => {
    const cwd = folderWith({ Procfile: "a: 1" });
    mkdirSync(join(cwd, ".env"));
    expect(readProcfile(cwd)).toHaveLength(1);
  });
});

describe("/ps", () => {
  function makePs(files = {}) {
    const engine = makeEngine();
    const { core: manager, outbox, cwd } = engine;
    for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
    const stack = new Stack(manager, outbox, cwd, async () => ({ command: HOLD, shell: { path: "sh", args: ["-c"] } }));
    const shown = [];
    const screens = { openDialog: (_ctx, name) => shown.push(`dialog ${name}`), toggleDock: () => shown.push("dock") };
    const context = { manager, stack, screens, cwd };
    const ps = (args) => runPs(args, { hasUI: true, ui: { notify: (text) => shown.push(text) } }, context);
    const state = () =>
      engine.manager.list().map(({ name, command, running }) => `${name}: ${command}${running ? "" : " (ended)"}`);
    return {
      ...engine,
      ps,
      shown,
      state,
      complete: (prefix) => completePs(prefix, context)?.map(({ value }) => value),
    };
  }

  it("starts a command, a named one, a script and a Procfile entry, in a terminal and without a wake", async () => {
    const files = {
      "package.json": '\ufeff{"scripts":{"test:watch":"x"}}',
      "pnpm-lock.yaml": "",
      Procfile: "web: serve",
    };
    const { ps, state, manager, outbox } = makePs(files);
    for (const line of [
      "start npx vite --open",
      "start npx vite",
      "start docs: curl http://a",
      "start test:watch",
      "start web",
    ])
      await ps(line);
    expect(state()).toEqual([
      "vite: npx vite --open",
      "vite-2: npx vite",
      "docs: curl http://a",
      "test:watch: pnpm run test:watch",
      "web: serve",
    ]);
    expect([manager.get("web").tty, outbox.due.length, outbox.shouldWake]).toEqual([true, 5, false]);
    await expect(ps("start")).rejects.toThrow(/Say what to start/);
  });

  it("brings up what is not running, and nothing for a bad file", async () => {
    const { ps, state, shown, cwd } = makePs({ Procfile: "a: one\nproc_1: two" });
    await expect(ps("up")).rejects.toThrow(/form of an id/);
    expect(state()).toEqual([]);
    writeFileSync(join(cwd, "Procfile"), "a: one\nb: two");
    for (const line of ["up", "stop a", "up", "up"]) await ps(line);
    expect([state(), shown]).toEqual([["a: one", "b: two"], ["Everything in the Procfile is running already."]]);
    await expect(makePs({ Procfile: "# none\n" }).ps("up")).rejects.toThrow(/no entries/);
    await expect(makePs().ps("up")).rejects.toThrow(/no Procfile/);
  });

  it("stops and restarts, even while the agent waits for a reply", async () => {
    const { ps, act, manager, outbox } = makePs();
    await act({ action: "start", name: "a", command: HOLD });
    const reply = act({ action: "write", id: "a", input: "x", timeout: 600 });
    await ps("restart");
    await reply;
    expect([manager.get("a").id, outbox.due.map(({ type }) => type)]).toEqual(["proc_2", ["user_restarted"]]);
    await ps("start b: x");
    await expect(ps("stop")).rejects.toThrow(/Say which to stop: "a" \(proc_2\), "b"/);
    await ps("stop a");
    expect(manager.get("a").stoppedBy).toBe("user");
  });

  it("opens a process that is named like a sub-command", async () => {
    const { ps, spawn, shown } = makePs();
    await ps("dock");
    await spawn("dock", HOLD);
    for (const line of ["dock", "", "nope"]) await ps(line);
    expect(shown).toEqual(["dock", "dialog dock", "dialog ", "dialog nope"]);
  });

  it("completes what fits each sub-command", async () => {
    const { complete, spawn, run } = makePs({ "package.json": '{"scripts":{"dev":"x"}}', Procfile: "db: x" });
    await spawn("stack", HOLD);
    await spawn("s\n", HOLD);
    await run("done", "true");
    expect(complete("st")).toEqual(["stack", "start", "stop"]);
    expect(complete("stop ")).toEqual(["stop stack", "stop proc_2"]);
    expect(complete("start d")).toEqual(["start done", "start db", "start dev"]);
    expect(complete("zzz")).toBeUndefined();
  });
});

it.each([
  ["cd web && PORT=1 npm run dev", "dev"],
  ["python3 -m http.server 0", "http.server"],
  ["./bin/serve --port 1", "serve"],
  ["python3", "python3"],
  ["(", "job"],
  ["proc_1", "job"],
])("names %s %s", (command, name) => expect(nameFor(command, () => false)).toBe(name));
