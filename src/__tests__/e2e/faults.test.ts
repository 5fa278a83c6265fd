import { existsSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, it } from "vitest";
import { HOLD, NOTE_PID, SLEEPER, UNRULY, freePort, gate, isAlive, notedPids, server } from "../helpers/children.ts";
import { expectWithinLimits, rowsOf } from "../helpers/engine.ts";
import { HOST } from "../helpers/host.js";
import { expectNothingLeft, job, testHome, testPi } from "../helpers/pi.ts";

it("keeps one live process through racing calls on one name", async () => {
  const pi = await testPi();
  const start = ["start_process", { name: "a", command: `${NOTE_PID}; echo up; ${HOLD}`, ready_pattern: "up" }];
  const [kill, restart] = ["kill_process", "restart_process"].map((tool) => [tool, { name: "a" }]);
  const results = await pi.calls(start, start, restart, restart, kill, kill, restart, start, restart);
  expect(results.flatMap(({ isError, text }) => (isError ? /already running|not found/.exec(text)[0] : []))).toEqual([
    "already running",
    "not found",
    "not found",
  ]);
  const { processes } = (await pi.call("list_processes")).details;
  expect((await notedPids(pi.cwd, 1)).filter(isAlive)).toEqual(processes.map(({ pid }) => pid));
  expect(processes).toHaveLength(1);
});

it("starts fifty of sixty, and ends them all", async () => {
  const pi = await testPi();
  const results = await pi.calls(...Array.from({ length: 60 }, (_, index) => job(`p${index}`, SLEEPER)));
  expect(results.filter(({ text }) => text.includes("limit of 50"))).toHaveLength(10);
  const pids = await notedPids(pi.cwd, 50);
  expectWithinLimits(await pi.call("list_processes"));
  await pi.quit();
  await expectNothingLeft(pi, pids);
  expect(pi.stderr()).toBe("");
});

it("restarts a server that is slow to exit on its own port", async () => {
  const pi = await testPi();
  const port = await freePort();
  const command = `${server(port, 'process.on("SIGTERM", () => setTimeout(process.exit, 300))')} & wait`;
  await pi.call("start_process", { name: "a", command, ready_port: port, ready_pattern: "port" });
  const { details } = await pi.call("restart_process", { name: "a" });
  expect(details).toMatchObject({ outcome: "ready", ports: [port], logs: `port ${port}` });
});

it("follows a child that outlives its shell, and one that closes its pipes", async () => {
  const pi = await testPi();
  await pi.calls(job("left", `(${gate()}; echo late; ${SLEEPER}) & exit 0`), job("mute", `exec >&- 2>&-; ${SLEEPER}`));
  pi.write("go");
  expect(rowsOf(await pi.call("process_logs", { name: "left", waitFor: "late" }))).toEqual(["late"]);
  const pids = await notedPids(pi.cwd, 2);
  expect((await pi.call("list_processes")).details.processes).toMatchObject([{ running: true }, { running: true }]);
  await pi.calls(["kill_process", { name: "left" }], ["kill_process", { name: "mute" }]);
  expect(pids.filter(isAlive)).toEqual([]);
});

it.runIf(process.platform === "linux")("needs no ps, lsof or mkfifo", async () => {
  const home = await testHome();
  const broken = join(home.root, "broken");
  mkdirSync(broken);
  for (const name of ["ps", "lsof", "mkfifo"])
    writeFileSync(join(broken, name), "#!/bin/sh\nexit 127", { mode: 0o755 });
  const pi = await testPi({ home, env: { PATH: broken + delimiter + home.env.PATH } });
  const tree = { name: "a", command: `${server()} & ${UNRULY}`, ready_pattern: "planted", stop_timeout: 0.1 };
  expect((await pi.call("start_process", { ...tree, ready_port: 0 })).details.ports).toHaveLength(1);
  await pi.call("restart_process", { name: "a" });
  const pids = await notedPids(pi.cwd, 8);
  expect(pids.slice(0, 4).filter(isAlive)).toEqual([]);
  pi.child.kill("SIGKILL");
  await expectNothingLeft(pi, pids);
});

it.each([
  ["binary", "head -c 20000000 /dev/urandom; echo; echo end", /^end$/],
  ["one endless line", "head -c 50000000 /dev/zero | tr '\\0' x; printf '\\nend\\n'", /^end$/],
  ["all redraws", "seq 1000000 | tr '\\n' '\\r'; printf end", /^end$/],
  ["split in a character", "printf 'end \\346\\227'; read _; printf '\\245\\n'", /^end 日$/],
  ["split in an escape", "printf 'end \\033[3'; read _; printf '1mred\\033[0m\\r\\n'", /^end red$/],
])("reads output that is %s", async (kind, command, last) => {
  const pi = await testPi();
  const started = await pi.call("start_process", { name: "a", command: `${command}; cat`, ready_pattern: "^end ?$" });
  if (kind.startsWith("split")) {
    await pi.call("process", { action: "write", id: "a", input: "\n" });
    await pi.call("process_logs", { name: "a", waitFor: "^end ." });
  }
  const [logs, output] = await pi.calls(["process_logs", { name: "a" }], ["process", { action: "output", id: "a" }]);
  expect(rowsOf(logs).at(-1)).toMatch(last);
  for (const result of [started, logs, output]) {
    expectWithinLimits(result);
    expect(result.text).not.toMatch(/[^\P{Cc}\n\t]/u);
  }
});

it("carries on, and says so, when the disk takes no more", async () => {
  const pi = await testPi({ through: ["sh", "-c", 'ulimit -f 4096; exec "$@"', "sh"] });
  const command = `seq 3000000; echo end; ${HOLD}`;
  const { text } = await pi.call("start_process", { name: "a", command, ready_pattern: "end" });
  expect(text).toMatch(/Log files: .*incomplete: EFBIG/);
  expect(rowsOf(await pi.call("process_logs", { name: "a", tail: 2 }))).toEqual(["3000000", "end"]);
  const { logFiles } = (await pi.call("process", { action: "logs", id: "a" })).details;
  expect(statSync(logFiles.stdoutFile).size).toBeGreaterThan(0);
});

it.skipIf(HOST.isOld).each([
  ["--no-approve", false],
  ["--approve", true],
])("takes a project's shell prefix only if it is trusted: %s", async (flag, isTrusted) => {
  const home = await testHome();
  mkdirSync(join(home.cwd, ".pi"));
  home.write(".pi/settings.json", JSON.stringify({ shellCommandPrefix: "touch prefixed" }));
  const pi = await testPi({ home, args: [flag] });
  await pi.call("start_process", { name: "a", command: "true" });
  expect(existsSync(join(home.cwd, "prefixed"))).toBe(isTrusted);
});
