import { appendFileSync, cpSync, readFileSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { renderAlert, toolRenderers } from "../../ui/renderers.ts";
import { HOLD, SLEEPER, UNRULY, gate, isAlive, notedPids, readPids, regrouped } from "../helpers/children.ts";
import { rowsOf } from "../helpers/engine.ts";
import { PROBE, ROOT } from "../helpers/host.js";
import { copyExtension, expectNothingLeft, extensionErrors, job, testHome, testPi, toldSoFar } from "../helpers/pi.ts";
import { theme, uncoloured } from "../helpers/screen.ts";

const extensions = [ROOT, PROBE];

/** pi with a copy of the extension, installed by its settings so that a reload can drop it. */
async function piWithCopy(options?) {
  const home = await testHome();
  const copy = copyExtension(home, options);
  const settingsFile = join(home.agentDir, "settings.json");
  const settings = JSON.parse(readFileSync(settingsFile, "utf8"));
  const install = (packages) => writeFileSync(settingsFile, JSON.stringify({ ...settings, packages }));
  install([copy]);
  const edit = (file, from, to) =>
    writeFileSync(join(copy, "src", file), readFileSync(join(copy, "src", file), "utf8").replace(from, to));
  return { ...(await testPi({ home, extensions: [PROBE] })), copy, edit, uninstall: () => install([]) };
}

describe("/reload", () => {
  it("keeps processes, terminals, read positions and the watchdog, and loses or doubles no line or alert", async () => {
    const pi = await testPi({ extensions });
    await pi.call("start_process", { name: "py", command: "python3 -qi", tty: true });
    await pi.call("process", { action: "write", id: "py", input: "x = 42\n" });
    const counter = `echo up; n=0; until [ -e go ]; do echo $((n += 1)); sleep 0.01; done; echo end; exec ${SLEEPER}`;
    const { details } = await pi.call("start_process", { name: "count", command: counter, ready_pattern: "up" });
    await pi.calls(job("doomed", `${gate()}; exit 37`));
    await pi.prompt("/again");
    pi.write("go");
    await pi.prompt("/again").catch(() => {});
    await pi.stored(/"doomed".*37/);
    const rest = rowsOf(await pi.call("process_logs", { name: "count", waitFor: "end" }));
    const lines = [...details.logs.split("\n"), ...rest];
    expect(lines).toEqual(["up", ...lines.slice(1, -1).map((_, index) => String(index + 1)), "end"]);
    expect((await pi.call("process", { action: "write", id: "py", input: "x\n" })).text).toContain("\n42\n");
    expect([await toldSoFar(pi), extensionErrors(pi)]).toEqual([[expect.stringContaining("37")], []]);

    const { processes } = (await pi.call("list_processes")).details;
    pi.child.kill("SIGKILL");
    await expectNothingLeft(pi, [...processes.map(({ pid }) => pid), ...readPids(pi.cwd)]);
  });

  it("of an updated extension runs the new code on the old processes, and never a mix before it", async () => {
    const pi = await piWithCopy();
    pi.edit("tools/results/listing.ts", "No processes.", "None.");
    await expect(pi.call("list_processes")).rejects.toThrow(/updated on disk.*\/reload/);
    await pi.prompt("/again");
    expect((await pi.call("list_processes")).text).toBe("None.");
    await pi.calls(job("a", SLEEPER));
    pi.edit("tools/list-processes.ts", "uptime:", "up for:");
    await pi.prompt("/again");
    expect((await pi.call("list_processes")).text).toMatch(/^a .* up for: .* ready$/);

    pi.edit("host/reload.ts", /STATE_VERSION = \d+/, "STATE_VERSION = 0");
    await pi.prompt("/again");
    await expectNothingLeft(pi, await notedPids(pi.cwd, 1));
    expect(await toldSoFar(pi)).toEqual([expect.stringMatching(/^Processes stopped.*\n- "a"/)]);
    expect((await pi.call("restart_process", { name: "a", start_delay: 0 })).details.outcome).toBe("ready");
  });

  it("that removes the extension stops them", async () => {
    const pi = await piWithCopy();
    await pi.call("start_process", { name: "a", command: UNRULY, ready_pattern: "planted", stop_timeout: 0.2 });
    pi.uninstall();
    await pi.prompt("/again");
    await expectNothingLeft(pi, await notedPids(pi.cwd, 4));
    await pi.say();
    expect(extensionErrors(pi)).toEqual([]);
  });

  it("among random operations leaves no child and no error", async () => {
    const pi = await testPi({ extensions });
    const commands = [SLEEPER, "exit 1", `${SLEEPER} &`, `${regrouped(SLEEPER)} & wait`, "cat"];
    const call = fc
      .tuple(fc.constantFrom("a", "b"), fc.constantFrom(...commands), fc.boolean(), fc.nat(5))
      .map(([name, command, tty, kind]) =>
        [
          job(name, command, { tty, alertOnFailure: false }),
          job(name, command, { tty, alertOnFailure: false }),
          ["restart_process", { name, timeout: 0 }],
          ["kill_process", { name }],
          ["process", { action: "write", id: name, input: "x\n", timeout: 0.05 }],
          ["process", { action: "clear" }],
        ].at(kind),
      );
    for (const [calls, reloads] of fc.sample(fc.tuple(fc.array(call, { minLength: 1, maxLength: 4 }), fc.boolean()), {
      seed: 7,
      numRuns: 20,
    })) {
      for (const { isError, text } of await pi.calls(...calls))
        if (isError) expect(text).toMatch(/not found|already running|Cannot write|code 1/);
      if (reloads) await pi.send({ type: "abort" }).then(() => pi.prompt("/again"));
    }
    await pi.quit();
    await expectNothingLeft(pi, readPids(pi.cwd));
    expect(extensionErrors(pi)).toEqual([]);
  });
});

describe("loading", () => {
  it("waits for the first use, and does not remember a failure", async () => {
    const pi = await piWithCopy();
    await pi.say();
    renameSync(join(pi.copy, "src"), join(pi.copy, "away"));
    await expect(pi.call("list_processes")).rejects.toThrow(/cannot read/);
    renameSync(join(pi.copy, "away"), join(pi.copy, "src"));
    expect([(await pi.call("list_processes")).text, extensionErrors(pi)]).toEqual(["No processes.", []]);
  });

  it.skipIf(process.env.PI_TEST_RUNTIME)("without the terminal libraries costs only tty", async () => {
    const pi = await piWithCopy({ withLibraries: false });
    await expect(pi.call(...job("a", "true", { tty: true }))).rejects.toThrow(
      /No terminal is available.*npm install --omit=dev/,
    );
    await pi.prompt(`/ps start b: ${HOLD}`);
    expect((await pi.call("list_processes")).details.processes).toMatchObject([
      { name: "b", running: true, tty: false },
    ]);
  });
});

describe("a resumed session", () => {
  const sessionFile = (home) => {
    const folder = join(home.agentDir, "sessions");
    return join(
      folder,
      readdirSync(folder, { recursive: true }).find((name) => name.endsWith(".jsonl")),
    );
  };

  it("starts nothing, and brings back what was stopped with it, of which a damaged entry costs only itself", async () => {
    const pi = await testPi();
    const command = `basename "$PWD"; [ -t 1 ] && echo terminal; ${HOLD}`;
    await pi.call("start_process", { name: "api", command, cwd: "../tmp", tty: true, ready_pattern: "terminal" });
    await pi.calls(job("worker", HOLD), job("dropped", HOLD), job("killed", HOLD), [
      "kill_process",
      { name: "killed" },
    ]);
    await pi.quit();
    const last = JSON.parse(readFileSync(sessionFile(pi), "utf8").trimEnd().split("\n").at(-1));
    const damaged = [
      null,
      { version: 1, name: "x", definition: { name: "x", command: 1 } },
      { version: 2, name: "api", definition: null },
    ];
    damaged.forEach((data, index) => {
      const entry = {
        ...last,
        type: "custom",
        customType: "pi-processes:definition",
        id: `d${index}`,
        parentId: index ? `d${index - 1}` : last.id,
        data,
      };
      appendFileSync(sessionFile(pi), `${JSON.stringify(entry)}\n`);
    });

    const resumed = await testPi({ home: pi, args: ["--continue"] });
    expect((await resumed.call("list_processes")).text).toMatch(
      /^No processes.\n.*restarted: "api", "worker", "dropped"$/,
    );
    expect(pi.model.notices()).toEqual([expect.stringContaining(`(in ${pi.tmp})`)]);
    await expect(resumed.call("process_logs", { name: "api" })).rejects.toThrow(/earlier session.*Restart it/);
    expect((await resumed.call("restart_process", { name: "api" })).details.logs).toBe("tmp\nterminal");
    await resumed.call("kill_process", { name: "dropped" });
    await resumed.prompt("/ps up");
    const { processes } = (await resumed.call("list_processes")).details;
    expect(processes.filter(({ pid }) => isAlive(pid)).map(({ name }) => name)).toEqual(["api", "worker"]);
  });

  it("that 0.1 wrote opens whole", async () => {
    const home = await testHome();
    const file = join(home.root, "old.jsonl");
    cpSync(join(import.meta.dirname, "../fixtures/session-0.1.jsonl"), file);
    writeFileSync(file, readFileSync(file, "utf8").replaceAll('"/project"', JSON.stringify(home.cwd)));
    const entries = readFileSync(file, "utf8")
      .trimEnd()
      .split("\n")
      .map((line) => JSON.parse(line));
    const drawn = entries.flatMap((entry) => {
      if (entry.type === "custom_message") return renderAlert(entry, {}, theme).render(100);
      return entry.message?.role === "toolResult"
        ? toolRenderers(entry.message.toolName).renderResult(entry.message, {}, theme, {}).render(100)
        : [];
    });
    expect(uncoloured(drawn.join("\n"))).toMatch(
      /'web' started[^]*exited with code 37[^]*Error: boom[^]*'build' removed/,
    );

    const pi = await testPi({ home, args: ["--session", file] });
    expect((await toldSoFar(pi)).at(-1)).toMatch(/^Processes stopped.*\n- "web": echo up; exec sleep 40$/);
    expect([(await pi.call("list_processes")).text, extensionErrors(pi)]).toEqual(["No processes.", []]);
  });
});

it("runs a Procfile with its .env, as the person's and not the agent's", async () => {
  const pi = await testPi();
  pi.write("Procfile.dev", `web: echo "$PORT $MODE [$AI_AGENT]"; ${gate()}; exit 37\r\n`);
  pi.write(".env", "MODE=hush-hush\r\n");
  await pi.prompt("/ps up");
  expect(rowsOf(await pi.call("process_logs", { name: "web", waitFor: "5000" }))).toEqual(["5000 hush-hush []"]);
  pi.write("go");
  await pi.stored(/code 37/);
  expect([await toldSoFar(pi), pi.model.wakes()]).toEqual([
    [expect.stringContaining("started by the user"), expect.stringContaining("37")],
    [],
  ]);
  expect(JSON.stringify(pi.history().filter(({ type }) => type === "custom"))).not.toContain("hush");
});
