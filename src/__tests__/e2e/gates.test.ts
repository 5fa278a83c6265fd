import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { HOLD, isAlive } from "../helpers/children.ts";
import { HOST, PROBE, ROOT } from "../helpers/host.js";
import { script } from "../helpers/model.js";
import { addExtension, extensionErrors, job, printPi, testHome, testPi } from "../helpers/pi.ts";

const EXAMPLES = join(HOST.packages["@earendil-works/pi-coding-agent"], "../../examples/extensions");
const GATE = `import { appendFileSync } from "node:fs";
export default (pi) => pi.on("tool_call", ({ toolName, input }) => {
  if (toolName !== "bash") return;
  appendFileSync("seen", input.command + "\\n");
  if (input.command.includes("crash")) throw new Error("The gate broke.");
  if (input.command.includes("forbidden")) return { block: true, reason: "The gate says no." };
  input.command = input.command.replace("before", "after");
});`;
const OTHER_BASH = `import { createBashToolDefinition } from "@earendil-works/pi-coding-agent";
export default (pi) => pi.registerTool(createBashToolDefinition(process.cwd()));`;
const made = (pi, name) => existsSync(join(pi.cwd, name));
const toucher = (name) => ["start_process", { name, command: `touch ${name}` }];

async function piBeside(source, { isFirst = false, ...options } = {}) {
  const home = await testHome();
  const other = source.startsWith("/") ? source : addExtension(home, "other", source);
  const extensions = isFirst ? [other, ROOT, PROBE] : [ROOT, other, PROBE];
  return { ...(await testPi({ home, extensions, ...options })), extensions };
}

describe("a gate for bash", () => {
  it.each([true, false])("sees each run once, refuses and rewrites (loaded first: %s)", async (isFirst) => {
    const pi = await piBeside(GATE, { isFirst });
    const command = `echo before | tee -a runs; ${HOLD}`;
    const results = await pi.calls(toucher("forbidden"), job("b", "touch crash", { tty: true }), [
      "start_process",
      { name: "a", command, ready_pattern: "." },
    ]);
    const [refused, again] = [
      ...(await pi.calls(["restart_process", { name: "a", command: "touch forbidden" }])),
      isAlive(results[2].details.pid) && (await pi.call("restart_process", { name: "a" })),
    ];
    expect([...results.slice(0, 2), refused].map(({ text }) => text)).toEqual([
      "The gate says no.",
      "The gate broke.",
      "The gate says no.",
    ]);
    expect([again.details.logs, made(pi, "forbidden"), made(pi, "crash")]).toEqual(["after", false, false]);
    const read = (name) => readFileSync(join(pi.cwd, name), "utf8").trimEnd().split("\n");
    expect([read("runs"), read("seen").length]).toEqual([["after", "after"], 5]);
  });

  it("sees what is typed to a bare shell, and not what the person starts", async () => {
    const pi = await piBeside(GATE);
    await pi.call("start_process", { name: "sh", command: "bash --norc -i", tty: true });
    await expect(pi.call("process", { action: "write", id: "sh", input: "touch forbidden\n" })).rejects.toThrow(
      "The gate says no.",
    );
    await pi.prompt("/ps start touch forbidden-by-hand");
    await expect.poll(() => made(pi, "forbidden-by-hand")).toBe(true);
    expect(made(pi, "forbidden")).toBe(false);
  });

  describe("pi's permission-gate example", () => {
    const dangerous = (name) => ["start_process", { name, command: `touch ${name}; rm -rf ./nothing` }];
    const start = () => piBeside(join(EXAMPLES, "permission-gate.ts"));

    it("asks about one command at a time, and is obeyed", async () => {
      const pi = await start();
      const results = pi.calls(dangerous("no"), dangerous("yes"));
      const first = await pi.asked();
      const from = pi.events.length;
      first.answer("No");
      (await pi.asked(from)).answer("Yes");
      expect([(await results).map(({ isError }) => isError), made(pi, "no"), made(pi, "yes")]).toEqual([
        [true, false],
        false,
        true,
      ]);
    });

    it.each([
      ["Esc", (pi) => pi.send({ type: "abort" })],
      ["compaction", (pi) => pi.send({ type: "compact" })],
      ["/reload", (pi) => pi.send({ type: "abort" }).then(() => pi.prompt("/again"))],
      ["/new", (pi) => pi.send({ type: "new_session" })],
    ])("starts nothing for a yes that comes after %s", async (_what, interrupt) => {
      const pi = await start();
      await pi.prompt(script(dangerous("late")));
      const question = await pi.asked();
      await interrupt(pi);
      question.answer("Yes");
      await pi.call("start_process", { name: "late", command: "touch next" });
      expect([made(pi, "late"), made(pi, "next"), extensionErrors(pi)]).toEqual([false, true, []]);
    });

    it("leaves no log folder when pi is killed during its question", async () => {
      const pi = await start();
      await pi.prompt(script(dangerous("late")));
      await pi.asked();
      pi.child.kill("SIGKILL");
      await pi.exited;
      expect([made(pi, "late"), pi.logFolders()]).toEqual([false, []]);
    });
  });

  it("pi's plan mode lets nothing be started", async () => {
    const pi = await piBeside(join(EXAMPLES, "plan-mode"), { args: ["--plan"] });
    await pi.prompt(script(toucher("planned")));
    const { isError } = await pi.event(({ type }) => type === "tool_execution_end");
    expect([isError, made(pi, "planned")]).toEqual([true, false]);
  });
});

describe("where our commands would escape", () => {
  async function answering(pi, choose, name) {
    const from = pi.events.length;
    const results = pi.calls(toucher(name), toucher(`${name}-too`));
    const question = await pi.asked(from);
    const next = pi.events.length;
    question.answer(choose(question.options));
    if (choose(question.options) === "No") (await pi.asked(next)).answer("No");
    await results;
    return question;
  }

  it("asks beside another bash: no, this session, or always", async () => {
    const pi = await piBeside(OTHER_BASH);
    const { title } = await answering(pi, ([no]) => no, "a");
    expect([title, made(pi, "a")]).toEqual([expect.stringMatching(/replaced by \S+other.ts/), false]);
    await answering(pi, ([, session]) => session, "b");
    await pi.prompt("/again");
    await pi.call(...toucher("c"));
    await pi.send({ type: "new_session" });
    writeFileSync(join(pi.agentDir, "pi-processes.json"), "{ damaged");
    await answering(pi, ([, , always]) => always, "d");
    await printPi(pi, [toucher("e")], { extensions: pi.extensions });
    expect(["b", "b-too", "c", "d", "e"].filter((name) => !made(pi, name))).toEqual([]);
  });

  it.each([
    ["replaced", (home) => ({ extensions: [ROOT, addExtension(home, "other", OTHER_BASH)] })],
    [
      "switched off",
      (home) => ({
        extensions: [
          ROOT,
          addExtension(
            home,
            "off",
            'export default (pi) => pi.on("session_start", () => pi.setActiveTools(["start_process"]));',
          ),
        ],
      }),
    ],
    [
      "cannot be reached",
      (home) => ({
        extensions: [
          ROOT,
          addExtension(
            home,
            "changed",
            `import { ExtensionRunner } from "@earendil-works/pi-coding-agent";
      export default () => { const { prototype } = ExtensionRunner; const { assertActive, createContext } = prototype;
        prototype.createContext = function () { this.assertActive = assertActive; return createContext.call(this); }; };`,
          ),
        ],
      }),
    ],
  ])("refuses with no UI when bash is %s, unless the flag allows it", async (why, setUp) => {
    const home = await testHome();
    const options = setUp(home);
    await printPi(home, [toucher("a")], options);
    expect([home.model.requests.at(-1).body.messages.at(-1).content, made(home, "a")]).toEqual([
      expect.stringMatching(`${why}.*--unconfined-processes`),
      false,
    ]);
    await printPi(home, [toucher("a")], { ...options, args: ["--unconfined-processes"] });
    expect(made(home, "a")).toBe(true);
  });
});
