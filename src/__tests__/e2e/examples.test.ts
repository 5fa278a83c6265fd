import { existsSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import { describe, expect, it } from "vitest";
import { DECLARATIONS } from "../../tools/declarations.ts";
import { HOLD, gate, isAlive } from "../helpers/children.ts";
import { rowsOf } from "../helpers/engine.ts";
import { job, testPi } from "../helpers/pi.ts";

// The examples of the two specifications, with npm scripts of our own behind their commands.

async function piWithScripts(scripts) {
  const pi = await testPi({ env: { npm_config_update_notifier: "false" } });
  pi.write("package.json", JSON.stringify({ scripts }));
  return pi;
}

describe("the five tools", () => {
  it("start, list, restart and kill a server", async () => {
    const pi = await piWithScripts({ dev: `sh -c 'echo ready "$@"; ${HOLD}' dev` });
    const name = "api-server";
    const started = await pi.call("start_process", { name, command: "npm run dev", start_delay: 3 });
    const { pid } = started.details;
    expect(started.text).toMatch(
      new RegExp(
        `^Process 'api-server' started \\(PID ${pid}\\)\\.\nStartup time: \\d+\\.\\ds\nMax log delay: \\ds\nYou are woken if it ends\\.\n\n`,
      ),
    );
    expect(started.details).toMatchObject({ name, logs: expect.stringMatching(/> dev\n[^]*\nready$/) });
    expect(started.details.startupTime).toBeGreaterThanOrEqual(3000);

    await pi.call("start_process", { name: "watcher", command: HOLD, start_delay: 60, timeout: 0 });
    const listed = await pi.call("list_processes");
    expect(listed.text.replace(/\d+(\.\d)?/g, "N").split("\n")).toEqual([
      "api-server (PID N) | npm run dev | uptime: Ns | N lines | ready",
      "watcher    (PID N) | exec sleep N | uptime: Ns | N lines | starting",
    ]);
    expect(listed.details).toMatchObject({
      count: 2,
      processes: [
        { name, pid, command: "npm run dev", running: true, startupComplete: true },
        { startTime: expect.any(Number), uptimeSec: expect.any(Number), logLines: 0, startupComplete: false },
      ],
    });

    const again = await pi.call("restart_process", { name, command: "npm run dev -- --host" });
    expect(again.text).toMatch(/^Process 'api-server' restarted \(PID \d+\)\.\nStartup time[^]*\nready --host$/);
    expect(again.details.startupTime).toBeGreaterThanOrEqual(5000);
    expect(isAlive(pid)).toBe(false);

    const killed = await pi.call("kill_process", { name });
    expect(killed.text).toMatch(/^Process 'api-server' killed \(PID \d+\)\. Total runtime: \d+\.\ds$/);
    expect(killed.details).toEqual({ name, pid: again.details.pid, totalRuntime: expect.any(Number) });
    expect((await pi.call("list_processes")).details.count).toBe(1);
  });

  it("query the logs", async () => {
    const pi = await testPi();
    const words = ["[WARN] slow", "ECONNREFUSED", "Error: timeout", "fine", "WARN"];
    const lines = Array.from({ length: 300 }, (_, index) => `${index + 1} ${words[index % 5]}`);
    pi.write("log", `${lines.join("\n")}\n`);
    const name = "api-server";
    await pi.call("start_process", { name, command: `cat log; ${HOLD}`, ready_pattern: "^300 " });
    const having = (word, among = lines) => among.filter((line) => line.includes(word));
    const examples = [
      [{ head: 10 }, lines.slice(0, 10)],
      [{ tail: 5 }, lines.slice(-5)],
      [{ start: 20, end: 35 }, lines.slice(19, 35)],
      [{}, lines],
      [{ grep: "error", grepIgnoreCase: true }, having("Error")],
      [{ grep: "[WARN]", grepLiteral: true }, having("[WARN]")],
      [{ grep: "ECONNREFUSED", tail: 5 }, having("ECONNREFUSED").slice(-5)],
      [{ grep: "timeout", start: 100, end: 200 }, having("timeout", lines.slice(99, 200))],
    ];
    const results = await pi.calls(...examples.map(([query]) => ["process_logs", { name, ...query }]));
    expect(results.map(rowsOf)).toEqual(examples.map(([, expected]) => expected));
    expect(results[1].details).toEqual({ logs: results[1].text, totalLines: 300, returnedLines: 5 });

    await pi.call("restart_process", { name, command: `seq 15000; ${HOLD}`, ready_pattern: "^15000$" });
    const { details } = await pi.call("process_logs", { name, head: 10 });
    expect(details.logs).toMatch(/^\[5001\] \+\d+ms \[stdout\] 5001\n[^]*\n\[5010\] \+\d+ms \[stdout\] 5010$/);
  });
});

describe("the process tool", () => {
  it("runs a server, a build and tests side by side", async () => {
    const pi = await piWithScripts({
      dev: HOLD,
      build: `${gate()}; printf '\\033[32mbuilt\\033[0m\\n'; echo warning >&2`,
      test: `${gate("go-test")}; exit 3`,
    });
    const act = (action, more?) => pi.call("process", { action, ...more });
    const [dev] = await pi.calls(
      job("dev", "npm run dev", { alertOnFailure: true }),
      job("build", "npm run build", { alertOnSuccess: true }),
      job("test", "npm test", { alertOnSuccess: true, alertOnFailure: true }),
    );
    const { pid, stdoutFile } = dev.details.process;
    const message = `Started "dev" (proc_1, PID: ${pid})\nLogs: ${stdoutFile}`;
    expect(dev.text).toBe(
      `${message}\nYou are woken if it fails or asks for input; not if it succeeds, so use action=wait for that.`,
    );
    expect(dev.details).toMatchObject({
      action: "start",
      success: true,
      message,
      process: { id: "proc_1", cwd: pi.cwd, status: "running", endTime: null, exitCode: null, success: null },
    });
    expect(dev.details.process).not.toHaveProperty("combinedFile");

    pi.write("go");
    await expect.poll(() => pi.model.wakes()).toHaveLength(1);
    pi.write("go-test");
    await expect.poll(() => pi.model.wakes()).toHaveLength(2);
    expect((await act("list")).text.replace(/ [\d.]+s$/gm, "").split("\n")).toEqual([
      "3 process(es):",
      'proc_1 "dev": npm run dev [running]',
      'proc_2 "build": npm run build [exit(0)]',
      'proc_3 "test": npm test [exit(3)]',
    ]);
    expect((await act("output", { id: "build" })).text).toMatch(
      /^"build" \(proc_2\) \[exit\(0\)\]: \d+ stdout lines, 1 stderr lines\nstdout:\n[^]*\nbuilt\nstderr:\nwarning\n/,
    );

    const { logFiles } = (await act("logs", { id: "build" })).details;
    expect(Object.values(logFiles)).toEqual(
      ["stdout", "stderr", "combined"].map((kind) => `${dirname(stdoutFile)}/proc_2-${kind}.log`),
    );
    expect((await pi.call("read", { path: logFiles.stdoutFile })).text).toContain("built");
    expect(readFileSync(logFiles.combinedFile, "utf8")).toMatch(/(?=[^]*built)[^]*warning/);

    expect((await act("kill", { id: "dev" })).details).toMatchObject({ success: true, process: { status: "killed" } });
    expect(await act("clear")).toMatchObject({ text: "Cleared 3 finished process(es)", details: { cleared: 3 } });
    expect([isAlive(pid), existsSync(stdoutFile), pi.model.wakes().length]).toEqual([false, false, 2]);
  });

  it("writes to a program that reads until the end of its input", async () => {
    const pi = await testPi();
    await pi.calls(job("repl", "python3"));
    await pi.call("process", { action: "write", id: "repl", input: "print(1+1)\n" });
    const { text } = await pi.call("process", { action: "write", id: "repl", input: "", end: true });
    expect(text).toMatch(/closed its stdin\n\[line 1\]\n2\n\[Process exited with code 0/);
    expect((await pi.call("process", { action: "output", id: "proc_1" })).details.output.stdout).toEqual(["2"]);
  });
});

it("takes null for every optional argument", async () => {
  const pi = await testPi();
  const call = (tool, args?) => {
    const keys = Object.keys(DECLARATIONS.find(({ name }) => name === tool).parameters.properties);
    return pi.call(tool, { ...Object.fromEntries(keys.map((key) => [key, null])), ...args });
  };
  await call("start_process", { name: "a", command: `echo up; ${HOLD}`, ready_pattern: "up" });
  expect((await call("restart_process", { name: "a" })).details).toMatchObject({ outcome: "ready", logs: "up" });
  expect(rowsOf(await call("process_logs", { name: "a" }))).toEqual(["up"]);
  const { process } = (await call("process", { action: "start", name: "b", command: HOLD })).details;
  expect(process).toMatchObject({ cwd: pi.cwd, alertOnFailure: true });
});

it("declares its six tools in under 4900 characters, and gives the model its guidelines", async () => {
  const pi = await testPi();
  await pi.say();
  const { tools, messages } = pi.model.requests[0].body;
  const ours = tools.filter((tool) => tool.function.name.includes("process"));
  expect(ours).toHaveLength(6);
  const prompted = DECLARATIONS.flatMap(({ promptSnippet = "", promptGuidelines = [] }) => [
    promptSnippet,
    ...promptGuidelines,
  ]);
  expect(JSON.stringify(ours).length + prompted.join("").length).toBeLessThan(4900);
  for (const guideline of DECLARATIONS.flatMap(({ promptGuidelines = [] }) => promptGuidelines)) {
    expect(messages[0].content).toContain(guideline);
  }
});

it("does nothing at /ps without a terminal", async () => {
  const pi = await testPi();
  await pi.prompt("/ps");
  await pi.say();
  expect([pi.model.requests.length, pi.events.filter(({ type }) => type === "extension_error")]).toEqual([1, []]);
});
