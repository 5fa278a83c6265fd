import { execSync, spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { HOLD, SLEEPER, notedPids } from "../helpers/children.ts";
import { expectWithinLimits, rowsOf } from "../helpers/engine.ts";
import { addWebProject, expectNothingLeft, extensionErrors, job, printPi, testHome, testPi } from "../helpers/pi.ts";

// Real programs on a terminal, driven with the tools alone.

async function drive(command, more?, prepare?) {
  const pi = await testPi();
  prepare?.(pi);
  const { text } = await pi.call("start_process", { name: "a", command, tty: true, start_delay: 20, ...more });
  const write = async (params) => (await pi.call("process", { action: "write", id: "a", timeout: 20, ...params })).text;
  return { pi, text, write };
}

it("steps through pdb", async () => {
  const { text, write } = await drive("python3 -m pdb p.py", {}, (pi) =>
    pi.write("p.py", "x = 6\nx *= 7\nprint('end')\n"),
  );
  expect(text).toContain("-> x = 6");
  await write({ input: "next\n" });
  expect(await write({ input: "next\np x\n" })).toMatch(/\n42\n\(Pdb\) \n\[Process: waiting for input\]$/);
});

it("stages one hunk with git add -p", async () => {
  const prepare = ({ cwd }) =>
    execSync("git init -q; seq 30 >f; git add f; seq 30 | sed 's/^2$/two/; s/^28$/late/' >f", { cwd });
  const { pi, text, write } = await drive("git add -p", {}, prepare);
  expect(text).toMatch(/\+two[^]*Stage this hunk/);
  expect(await write({ input: "y\n" })).toContain("+late");
  expect(await write({ input: "n\n" })).toContain("exited with code 0");
  expect(execSync("git show :f", { cwd: pi.cwd, encoding: "utf8" })).toMatch(/two(?![^]*late)/);
});

it.skipIf(spawnSync("vim", ["--version"]).error)("edits and saves a file in vim", async () => {
  const { pi, write } = await drive("vim -u NONE -N note.txt");
  expect(await write({ input: "ihello\n  world", keys: ["Escape"] })).toMatch(
    /a full screen from 1\]\nhello\n {2}world\n~/,
  );
  expect(await write({ input: ":wq\n" })).toContain("exited with code 0");
  expect(readFileSync(join(pi.cwd, "note.txt"), "utf8")).toBe("hello\n  world\n");
});

it("runs vitest again with a key, and keeps the run that it cleared", async () => {
  const prepare = (pi) => (
    addWebProject(pi),
    pi.write("a.test.js", 'import { expect, it } from "vitest"; it("adds", () => expect(2).toBe(3));')
  );
  const { pi, write } = await drive("npx vitest --watch", { ready_pattern: "press h" }, prepare);
  expect(await write({ keys: ["r"], waitFor: "press h" })).toMatch(/RERUN[^]*expected 2 to be 3/);
  expect(rowsOf(await pi.call("process_logs", { name: "a", grep: "^AssertionError" }))).toHaveLength(2);
  expect((await pi.call("list_processes")).text).toMatch(/ready$/);
});

it.each([
  ["binary", "head -c 3000000 /dev/urandom; printf '\\030\\033c'"],
  ["a huge repeat", "printf 'x\\033[20000000b\\033[99999999S\\n'"],
  ["a flood", "yes | head -2000000"],
])("survives %s", async (_kind, command) => {
  const { pi } = await drive(`stty -echo; ${command}; echo the end; ${HOLD}`, { ready_pattern: "the end$" });
  const logs = await pi.call("process_logs", { name: "a" });
  expectWithinLimits(logs);
  expect([rowsOf(logs).at(-1), extensionErrors(pi)]).toEqual([expect.stringMatching(/the end$/), []]);
});

it("lets pi -p exit", async () => {
  const home = await testHome();
  await printPi(home, [["start_process", { name: "a", command: `${SLEEPER} & python3 -qi`, tty: true }]]);
  await expectNothingLeft(home, await notedPids(home.cwd, 1));
});

it.each([true, false])("lets a cleanup that prints run to its end after SIGKILL of pi (tty: %s)", async (tty) => {
  const pi = await testPi();
  const command = `trap 'seq 50000 && seq 50000 >&2 && touch cleaned; exit' TERM; ${SLEEPER} & wait`;
  await pi.calls(job("a", command, { tty }), job("shell", "bash --norc -i", { tty: true }));
  await pi.call("process", { action: "write", id: "shell", input: `${SLEEPER} &\n` });
  const pids = await notedPids(pi.cwd, 2);
  const { processes } = (await pi.call("list_processes")).details;
  pi.child.kill("SIGKILL");
  await expectNothingLeft(pi, [...pids, ...processes.map(({ pid }) => pid)]);
  expect(existsSync(join(pi.cwd, "cleaned"))).toBe(true);
});
