import { createHash } from "node:crypto";
import { execFileSync } from "node:child_process";
import { open as openFile } from "node:fs/promises";
import {
  closeSync,
  openSync,
  existsSync,
  mkdirSync,
  readFileSync,
  readdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { afterEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { HOLD, NODE, NOTE_PID, SLEEPER, STUBBORN, gate, isAlive, regrouped } from "./helpers/children.ts";
import { makeEngine } from "./helpers/engine.ts";

afterEach(() => vi.unstubAllEnvs());

describe("spawning", () => {
  it.each([
    ["an empty name", [" ", "true"], /name is empty/],
    ["a name like an id", ["proc_7", "true"], /form of an id/],
    ["a long name", ["n".repeat(201), "true"], /201 bytes; the limit is 200/],
    ["an empty command", ["a", "\n"], /command is empty/],
    ["a NUL", ["a", "echo \0"], /NUL/],
    ["a huge command", ["a", "x".repeat(200_000)], /limit is 122880.*script file/],
    ["a negative delay", ["a", "true", { startDelay: -1 }], /start_delay must be from 0/],
    ["a bad port", ["a", "true", { readyPort: 70_000 }], /ready_port .* 70000/],
    ["a bad pattern", ["a", "true", { alertOnPattern: "(" }], /alert pattern .* invalid regex/],
    ["a missing shell", ["a", "true", { shell: { path: "/no/sh", args: [] } }], /\/no\/sh was not found/],
    ["a shell not on PATH", ["a", "true", { shell: { path: "no-such-sh", args: [] } }], /no-such-sh was not found/],
    ["a shell that cannot run", ["a", "true", { shell: { path: "/etc", args: [] } }], /etc is no program/],
  ])("refuses %s", async (_name, args, message) => {
    const { spawn, manager } = makeEngine();
    await expect(spawn(...args)).rejects.toThrow(message);
    expect(manager.list()).toEqual([]);
  });

  it("refuses a cwd that is missing or a file", async () => {
    const { manager, cwd } = makeEngine();
    await expect(manager.start("a", "true", join(cwd, "nope"))).rejects.toThrow(/nope does not exist/);
    await expect(manager.start("a", "true", process.execPath)).rejects.toThrow(/is not a directory/);
  });

  it("gives the child working /dev files and unbuffered Python, and does not source .bashrc", async () => {
    const { spawn, ended, manager, cwd } = makeEngine();
    writeFileSync(join(cwd, ".bashrc"), "echo sourced");
    const env = { PATH: process.env.PATH, HOME: cwd, SSH_CLIENT: "x" };
    const shell = { path: "/bin/bash", args: ["-c"], env };
    await spawn("a", "echo $PYTHONUNBUFFERED >/dev/stderr; head -n1 /dev/stdin >/dev/stdout", { shell });
    await manager.write("a", "in\n");
    await ended("a");
    expect(manager.getOutput("a")).toEqual({ stdout: ["in"], stderr: ["1"], status: "exited" });
  });

  it.each([
    [{ args: ["-s"], commandVia: "stdin" }],
    [{ args: ["-c", 'eval "$CODE"'], commandVia: { variable: "CODE" } }],
  ])("hands prefix and command over by %j", async (how) => {
    const { run, texts } = makeEngine();
    await run("a", "echo $X", { shell: { path: "sh", prefix: "X=prefixed", ...how } });
    expect(texts("a")).toEqual(["prefixed"]);
  });

  it("keeps a name out of paths", async () => {
    const { run, manager } = makeEngine();
    await run("../$(x)\n", "true");
    const folder = dirname(manager.getLogFiles("../$(x)\n").stdoutFile);
    expect(readdirSync(folder).sort()).toEqual(["proc_1-combined.log", "proc_1-stderr.log", "proc_1-stdout.log"]);
    expect(statSync(folder).mode & 0o777).toBe(0o700);
  });

  it("reports its events, and survives a listener that throws", async () => {
    const { run, manager } = makeEngine();
    const warn = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
    onTestFinished(() => warn.mockRestore());
    manager.onEvent(() => JSON.parse("{"));
    const types = [];
    const unsubscribe = manager.onEvent(({ type }) => types.push(type));
    await run("a", "true");
    unsubscribe();
    manager.clearFinished();
    expect(types).toEqual(["process_started", "processes_changed", "process_ended", "processes_changed"]);
    expect(warn).toHaveBeenCalled();
  });
});

describe("endings", () => {
  it.each([
    ["exit 0", { status: "exited", exitCode: 0, success: true }],
    ["exit 37", { status: "exited", exitCode: 37, success: false }],
    ["kill -TERM $$", { status: "killed", exitCode: null, signal: "SIGTERM", stoppedBy: null }],
    ["ulimit -c 0; kill -TRAP $$", { status: "exited", exitCode: 133, signal: "SIGTRAP", success: false }],
    ["ulimit -c 0; kill -SEGV $$", { status: "exited", exitCode: 139, signal: "SIGSEGV", success: false }],
  ])("%s", async (command, expected) => {
    const { run, manager } = makeEngine();
    const info = await run("a", command);
    expect(info).toMatchObject(expected);
    expect(await manager.kill("a")).toEqual({ ok: true, info });
  });

  it("counts the group as alive after its shell exits, and keeps the shell's code", async () => {
    const { spawn, ended, manager, texts } = makeEngine();
    const { pid } = await spawn("a", "exec 3<&0; (read line <&3; echo $line) & exit 3");
    await expect.poll(() => isAlive(pid)).toBe(false);
    await manager.write("a", "late\n");
    expect(await ended("a")).toMatchObject({ exitCode: 3 });
    expect(texts("a")).toEqual(["late"]);
  });

  it("follows a child that closed its pipes and outlived its shell", async () => {
    const { spawn, ended, manager, open, pids } = makeEngine();
    const { pid } = await spawn("a", `exec >&- 2>&-; sh -c '${NOTE_PID}; ${gate()}' &`);
    await pids(1);
    await expect.poll(() => isAlive(pid)).toBe(false);
    expect(manager.get("a").running).toBe(true);
    open();
    expect(await ended("a")).toMatchObject({ success: true });
  });

  it("leaves a daemon alone, and ends although it holds the pipes", async () => {
    const { run, texts, pids } = makeEngine();
    await run("a", `${regrouped(SLEEPER)} & ${gate("pids")}; printf bye`);
    const [daemon] = await pids(1);
    expect([texts("a"), isAlive(daemon)]).toEqual([["bye"], true]);
    process.kill(daemon, "SIGKILL");
  });

  it("loses nothing of a flood on both streams that ends at once", async () => {
    const { run, manager, cwd } = makeEngine();
    const lines = Array.from({ length: 400_000 }, (_, index) => `line ${index} é`).join("\n");
    writeFileSync(join(cwd, "flood"), `${lines}\n`);
    const info = await run("a", "cat flood >&2 & cat flood; wait; printf end");
    const { stdoutFile, stderrFile, combinedFile } = manager.getLogFiles("a");
    const hash = (data) => createHash("md5").update(data).digest("hex");
    expect([stdoutFile, stderrFile].map((file) => hash(readFileSync(file)))).toEqual([
      hash(`${lines}\nend`),
      hash(`${lines}\n`),
    ]);
    const combined = readFileSync(combinedFile, "utf8").trimEnd().split("\n");
    expect(combined.filter((line) => !/^line \d+ é$/.test(line))).toEqual(["end"]);
    expect([info.logLines, combined.length, manager.getLogOffset("a")]).toEqual([800_001, 800_001, 790_001]);
    expect(manager.getCombinedOutput("a", 1)).toEqual([{ type: "stdout", text: "end" }]);
  });

  it("stops reading while the disk is behind, and then loses nothing", async () => {
    const { spawn, manager, ended, cwd, open } = makeEngine();
    await spawn("a", `${gate()}; yes 1234567 | head -5000000; touch done`);
    // Opening a FIFO blocks a thread of the pool, and so four of them hold up every file write.
    execFileSync("mkfifo", [join(cwd, "fifo")]);
    const blocked = Array.from({ length: 4 }, () => openFile(join(cwd, "fifo"), "r"));
    open();
    const counts = [];
    const isStill = () => counts.unshift(manager.get("a").logLines) > 20 && counts[0] > 0 && counts[0] === counts[20];
    await expect.poll(isStill).toBe(true);
    const stalled = [existsSync(join(cwd, "done")), counts[0] < 500_000];
    const writer = openSync(join(cwd, "fifo"), "r+");
    for (const file of await Promise.all(blocked)) await file.close();
    closeSync(writer);
    expect(stalled).toEqual([false, true]);
    expect(statSync((await ended("a")).stdoutFile).size).toBe(40_000_000);
  });

  it("keeps an error in its place after a long run of small writes", async () => {
    const { run, texts } = makeEngine();
    const count = "i=0; while [ $i -lt 5000 ]; do i=$((i+1)); echo $i; done";
    await run("a", `${count}; echo error >&2; sleep 0.05; echo after`);
    expect(texts("a").slice(-3)).toEqual(["5000", "error", "after"]);
  });

  it("loses nothing of a drip", async () => {
    const { run, texts } = makeEngine();
    await run("a", "i=0; while [ $i -lt 9000 ]; do i=$((i+1)); echo $i; done");
    expect(texts("a")).toEqual(Array.from({ length: 9000 }, (_, index) => String(index + 1)));
  });
});

describe("stopping", () => {
  it("ends the group, regrouped descendants and suspended ones", async () => {
    const { spawn, manager, pids } = makeEngine();
    await spawn("a", `(${SLEEPER} &); ${regrouped(SLEEPER)} & ${SLEEPER} | cat`);
    const tree = await pids(3);
    process.kill(tree[0], "SIGSTOP");
    expect(await manager.kill("a")).toMatchObject({ ok: true, info: { status: "killed", stoppedBy: "caller" } });
    expect(tree.filter(isAlive)).toEqual([]);
  });

  it("lets nothing escape from a program that keeps forking", async () => {
    const { spawn, manager, pids } = makeEngine();
    await spawn("a", `for i in $(seq 300); do ${regrouped(SLEEPER)} & echo $! >>pids; done; wait`);
    await pids(20);
    await manager.stop("a");
    expect((await pids(20)).filter(isAlive)).toEqual([]);
  });

  it("stays alive for a stubborn stray after the shell is gone, until SIGKILL", async () => {
    const { spawn, manager, pids } = makeEngine();
    await spawn("a", `${regrouped(STUBBORN)} & wait`);
    const tree = await pids(1);
    expect(await manager.kill("a", { timeoutMs: 100 })).toMatchObject({
      ok: false,
      reason: "timeout",
      info: { status: "terminate_timeout" },
    });
    expect((await manager.kill("a", { signal: "SIGKILL" })).ok).toBe(true);
    expect(tree.filter(isAlive)).toEqual([]);
  });

  it("lets a force-kill pass a stop that is waiting", async () => {
    const { spawn, manager, pids } = makeEngine();
    await spawn("a", STUBBORN, { stopTimeout: 600 });
    await pids(1);
    const stopping = manager.stop("a");
    await manager.kill("a", { signal: "SIGKILL" });
    expect(await stopping).toMatchObject({ status: "killed" });
    await expect(manager.kill("a", { signal: "SIGNOPE" })).rejects.toThrow(/Unknown signal/);
  });

  it("sends SIGTERM once, and keeps what the handler prints", async () => {
    const { printing, manager, texts } = makeEngine();
    const code = `process.on("SIGTERM", () => { console.log("term"); setTimeout(process.exit, 100) }); console.log("up"); setInterval(() => {}, 1e3)`;
    await printing("a", `exec ${NODE} -e '${code}'`, 1);
    expect(await manager.stop("a")).toMatchObject({ status: "killed", exitCode: 0 });
    expect(texts("a")).toEqual(["up", "term"]);
  });

  it.each(["shutdown", "cleanup"])(
    "%s ends everything, refuses a start under way, and allows a later one",
    async (end) => {
      const { spawn, manager, pids, run } = makeEngine();
      await spawn("a", `${regrouped(STUBBORN)} & ${STUBBORN}`, { stopTimeout: 0.1 });
      const tree = await pids(2);
      const folder = dirname(manager.get("a").stdoutFile);
      const late = expect(spawn("late", HOLD)).rejects.toThrow(/shut down/);
      await manager[end]();
      expect([manager.list(), existsSync(folder)]).toEqual([[], false]);
      await late;
      await expect.poll(() => tree.filter(isAlive)).toEqual([]);
      expect(await run("again", "true")).toMatchObject({ success: true });
    },
  );
});

describe("names and the cap", () => {
  it("keeps the previous run's combined file until the next replacement, and the place in the list", async () => {
    const { run, manager } = makeEngine();
    await run("a", "echo one");
    await run("b", "true");
    const first = manager.getLogFiles("a");
    await run("a", "echo two");
    expect(Object.values(first).map(existsSync)).toEqual([false, false, true]);
    await run("a", "echo three");
    expect([existsSync(first.combinedFile), manager.list().map(({ id }) => id)]).toEqual([false, ["proc_4", "proc_2"]]);
    expect(manager.clearFinished()).toBe(2);
    expect(readdirSync(dirname(first.combinedFile))).toEqual([]);
  });

  it("runs one name's operations in the order of their calls", async () => {
    const { spawn, manager } = makeEngine();
    const all = [spawn("a", HOLD), spawn("a", HOLD), manager.restart("a"), manager.stop("a"), spawn("a", HOLD)];
    const outcomes = (await Promise.allSettled(all)).map(({ value, reason }) => value?.id ?? reason.message);
    expect(outcomes).toEqual(["proc_1", expect.stringMatching(/already running/), "proc_2", "proc_2", "proc_3"]);
  });

  it("holds the cap under parallel starts, and names what could be cleared", async () => {
    const { spawn, manager } = makeEngine();
    const outcomes = await Promise.allSettled(Array.from({ length: 60 }, (_, index) => spawn(`p${index}`, HOLD)));
    expect(outcomes.filter(({ value }) => value).map(({ value }) => value.id)).toEqual(
      manager.list().map(({ id }) => id),
    );
    expect(manager.list()).toHaveLength(50);
    await expect(spawn("more", HOLD)).rejects.toThrow(/limit of 50.*All are running/);
    await manager.restart("p1");
    await manager.stop("p7");
    await expect(spawn("more", HOLD)).rejects.toThrow(/clear: "p7" \(proc_8\)\./);
  });

  it("ends random operations with no live child", async () => {
    const commands = [HOLD, "exit 1", `${SLEEPER} &`, `${SLEEPER} | cat`, `${regrouped(SLEEPER)} & wait`, STUBBORN];
    const step = fc.record({
      name: fc.constantFrom("a", "b", "c"),
      command: fc.constantFrom(...commands),
      operation: fc.constantFrom("start", "start", "restart", "kill", "force", "dispose", "clear", "write"),
      awaited: fc.boolean(),
      tty: fc.boolean(),
    });
    await fc.assert(
      fc.asyncProperty(fc.array(step, { maxLength: 16, size: "max" }), async (steps) => {
        const { spawn, manager, core, pids } = makeEngine();
        const shells = [];
        manager.onEvent(({ type, info }) => type === "process_started" && shells.push(info.pid));
        const pending = [];
        for (const { name, command, operation, awaited, tty } of steps) {
          const operations = {
            start: () => spawn(name, command, { stopTimeout: 0.02, tty }),
            restart: () => manager.restart(name, { command }),
            kill: () => manager.kill(name, { timeoutMs: 10 }),
            force: () => manager.kill(name, { signal: "SIGKILL" }),
            dispose: () => core.remove(name),
            clear: async () => manager.clearFinished(),
            write: () => manager.write(name, "x"),
          };
          const refusal = /not found|already running|shut down|Cannot write/;
          pending.push(operations[operation]().catch(({ message }) => expect(message).toMatch(refusal)));
          if (awaited) await pending.at(-1);
        }
        await manager.shutdown();
        await Promise.all(pending);
        expect([...shells, ...(await pids(0))].filter(isAlive)).toEqual([]);
      }),
      { seed: 3, numRuns: 25 },
    );
  });
});

describe("stdin", () => {
  it.runIf(process.platform === "linux")("can be opened by name after its end", async () => {
    const { spawn, manager, open, ended, texts } = makeEngine();
    await spawn("a", `${gate()}; tr a-z A-Z </dev/stdin`);
    await manager.write("a", "in\n", { end: true });
    open();
    await ended("a");
    expect(texts("a")).toEqual(["IN"]);
  });

  it("refuses a closed, a dead and an oversized write", async () => {
    const { printing, run, manager } = makeEngine();
    await printing("closed", "exec <&-; echo up", 1);
    await expect(manager.write("closed", "x")).rejects.toThrow(/stdin is closed/);
    await printing("ended", "echo up", 1);
    await expect(manager.write("ended", "x".repeat(2 ** 24 + 1))).rejects.toThrow(/limit/);
    await manager.write("ended", "", { end: true });
    await expect(manager.write("ended", "x")).rejects.toThrow(/stdin is closed/);
    await run("dead", "exit 2");
    await expect(manager.write("dead", "x")).rejects.toThrow(/exited with code 2/);
  });

  it("reports a stalled reader, and loses nothing when it wakes", async () => {
    const { spawn, manager, open, ended, texts } = makeEngine();
    await spawn("a", `${gate()}; wc -c`);
    await expect(manager.write("a", "x".repeat(2_000_000))).rejects.toThrow(/not taken its input within 2s/);
    await expect(manager.write("a", "refused")).rejects.toThrow(/was not sent/);
    open();
    await vi.waitFor(() => manager.write("a", "y", { end: true }), { timeout: 20_000 });
    await ended("a");
    expect(texts("a").map(Number)).toEqual([2_000_001]);
  });
});

describe("the temp folder", () => {
  it("costs only the files when it is unusable", async () => {
    const { spawn, ended, manager, cwd, act } = makeEngine();
    vi.stubEnv("TMPDIR", join(cwd, "missing"));
    const { text } = await act({ action: "start", name: "a", command: "exec 3<&0; (seq 200000; cat <&3 >&2) &" });
    expect(text).toMatch(/no log file is available \(ENOENT/);
    await expect.poll(() => manager.get("a").logLines).toBe(200_000);
    await manager.write("a", "in\n", { end: true });
    await ended("a");
    expect(manager.getOutput("a", 1)).toMatchObject({ stdout: ["200000"], stderr: ["in"] });
    await expect(act({ action: "logs", id: "a" })).rejects.toThrow(/no log file .* "output"/);

    mkdirSync(join(cwd, "missing"));
    expect(existsSync((await spawn("b", HOLD)).stdoutFile)).toBe(true);
  });

  it("is made anew after a cleaner took it", async () => {
    const { spawn, act } = makeEngine();
    rmSync(dirname((await spawn("a", HOLD)).stdoutFile), { recursive: true });
    expect((await act({ action: "logs", id: "a" })).text).toMatch(/something deleted it/);
    expect(existsSync((await spawn("b", HOLD)).stdoutFile)).toBe(true);
  });
});
