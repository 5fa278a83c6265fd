import { execFileSync } from "node:child_process";
import { describe, expect, it } from "vitest";
import { HeadlessHold } from "../../host/headless-hold.ts";
import { HOLD, NOTE_PID, gate, isAlive } from "../helpers/children.ts";
import { makeEngine, print, rowsOf } from "../helpers/engine.ts";

describe("calls on one name take effect in order", () => {
  it("kill, then start", async () => {
    const { act, manager } = makeEngine();
    await act({ action: "start", name: "a", command: HOLD });
    await Promise.all([act({ action: "kill", id: "a" }), act({ action: "start", name: "a", command: `:; ${HOLD}` })]);
    expect(manager.list()).toMatchObject([{ command: `:; ${HOLD}`, running: true }]);
  });

  it("restart, then kill by the old id, then clear", async () => {
    const { act, restart, spawn, manager } = makeEngine();
    await spawn("a", HOLD);
    const [, killed, cleared] = await Promise.all([
      restart({ name: "a" }),
      act({ action: "kill", id: "proc_1" }),
      act({ action: "clear" }),
    ]);
    expect([killed.text, cleared.details.cleared, manager.list()]).toEqual(['Terminated "a" (proc_2)', 1, []]);
  });

  it("restart, then waitFor", async () => {
    const { restart, spawn, logs } = makeEngine();
    await spawn("a", HOLD);
    const command = `sleep 0.2; echo new; ${HOLD}`;
    const [, read] = await Promise.all([
      restart({ name: "a", command, timeout: 0 }),
      logs({ name: "a", waitFor: "new", timeout: 5 }),
    ]);
    expect(read.text).toMatch(/^\[line 1\]\nnew\n\[Matched/);
  });
});

describe("process wait", () => {
  it("gives a failed job's ending and a digest, as no error", async () => {
    const { act, outbox } = makeEngine();
    const command = "seq -f 'compiled unit %g' 800; echo 3 warnings; exit 37";
    const [, { text, details }] = await Promise.all([
      act({ action: "start", name: "a", command }),
      act({ action: "wait" }),
    ]);
    expect(text).toMatch(
      /^Process "a" \(proc_1\) exited with code 37 after .*\n\[lines 1-801\]\n[^]*similar lines[^]*3 warnings$/,
    );
    expect([details.outcome, details.process.exitCode, outbox.due]).toEqual(["ended", 37, []]);
    expect((await act({ action: "wait" })).text).toBe("No job is running.");
  });

  it("returns for the first job that ends, never for a server, and names the rest", async () => {
    const { act, start, open } = makeEngine();
    await start({ name: "server", command: "echo up; sleep 0.1", ready_pattern: "up" });
    for (const name of ["slow", "quick"]) await act({ action: "start", name, command: gate(name) });
    expect((await act({ action: "wait", timeout: 0.3 })).text).toMatch(
      /^No job has ended. Still running: "slow" .*, "quick" .*\n\[Timed out/,
    );
    const waiting = act({ action: "wait" });
    open("quick");
    expect((await waiting).text).toMatch(/^Process "quick"[^]*\[Still running: "slow" \(proc_2\)\]$/);
  });

  it("returns when the job asks, as it would never end", async () => {
    const { act } = makeEngine();
    await act({ action: "start", name: "a", command: "printf 'Drop it? '; read x" });
    expect((await act({ action: "wait", id: "a" })).text).toMatch(
      /is now: waiting for input\.\n\[line 1\]\nDrop it\? $/,
    );
  });

  it("says which arguments an action has no use for", async () => {
    const { text } = await makeEngine().act({
      action: "start",
      name: "a",
      command: "true",
      waitFor: "x",
      timeout: 0,
      keys: [],
    });
    expect(text).toMatch(/\[Action "start" ignores: waitFor\]$/);
  });
});

describe("waitFor", () => {
  async function watcher(firstLine) {
    const engine = makeEngine();
    const run = await engine.printing("a", `echo ${firstLine}`, 1);
    return { ...engine, run };
  }

  it("returns the trace that follows its match", async () => {
    const { logs, run } = await watcher("boot");
    const waiting = logs({ name: "a", waitFor: "FAIL" });
    print(run, "FAIL cart\n", "stdout", run.elapsedMs);
    await new Promise((resolve) => setImmediate(resolve));
    print(run, "expected 3\n", "stdout", run.elapsedMs);
    expect(rowsOf(await waiting)).toEqual(["boot", "FAIL cart", "expected 3"]);
  });

  it("waits past the verdict from before an edit, once the watcher stirs", async () => {
    const { logs, run, knowledge } = await watcher("Found 1 error");
    await expect.poll(() => run.elapsedMs - run.log.line(1).time).toBeGreaterThan(2);
    knowledge.lastEditAt = performance.now();
    const waiting = logs({ name: "a", waitFor: "Found" });
    setImmediate(() => print(run, "Compiling\n", "stdout", run.elapsedMs));
    await expect.poll(() => run.log.last).toBe(2);
    print(run, "Found 0 errors\n", "stdout", run.elapsedMs);
    expect((await waiting).text).toMatch(/Found 0 errors\n\[Matched line 3\]$/);
  });

  it("gives that verdict with its age if the watcher stays silent", async () => {
    const { logs, run, knowledge } = await watcher("Found 1 error");
    await expect.poll(() => run.elapsedMs - run.log.line(1).time).toBeGreaterThan(2);
    knowledge.lastEditAt = performance.now();
    expect((await logs({ name: "a", waitFor: "Found", timeout: 600 })).text).toMatch(
      /Matched line 1, printed [\d.]+s ago/,
    );
  });

  it("reads what was printed while pi was suspended before it reports a timeout", async () => {
    const { spawn, logs, open, cwd } = makeEngine();
    await spawn("a", `${gate()}; echo here; touch printed; ${HOLD}`);
    const waiting = logs({ name: "a", waitFor: "here", timeout: 0.05 });
    await new Promise((resolve) => setImmediate(resolve));
    open();
    execFileSync("sh", ["-c", `${gate("printed")}; sleep 0.1`], { cwd });
    expect((await waiting).text).toBe("[line 1]\nhere\n[Matched line 1]");
  });

  it("suggests a terminal for a silent process", async () => {
    const { start, logs } = makeEngine();
    const command = `perl -e 'print "up\\n"; sleep 120'`;
    expect((await start({ name: "a", command, ready_pattern: "up", timeout: 0.1 })).text).toContain("tty=true");
    expect((await logs({ name: "a", waitFor: "up", timeout: 0.1 })).text).toContain("tty=true");
  });
});

describe("what is due to the model", () => {
  const due = (outbox) => outbox.due.map(({ type, wakes }) => [type, wakes]);

  it.each(["(echo FATAL; exit 1) | cat", "sh -c 'exit 1' & wait", "trap 'kill 0' EXIT; exit 1", "kill -KILL $$"])(
    "a server's ending wakes: %s",
    async (ending) => {
      const { start, open, outbox } = makeEngine();
      await start({ name: "a", command: `echo up; ${gate()}; ${ending}`, ready_pattern: "up" });
      open();
      await expect.poll(() => due(outbox)).toEqual([["process_ended", true]]);
    },
  );

  it.each([
    [{ alertOnSuccess: true }, true],
    [{ alertOnSuccess: true, alertOnKill: false }, false],
    [{}, false],
  ])("a job with %j that is killed wakes: %s", async (flags, wakes) => {
    const { run, outbox } = makeEngine();
    await run("a", "kill -KILL $$", flags);
    expect(due(outbox)).toEqual([["process_ended", wakes]]);
  });

  it("a shell that fails while a child lives wakes then, and not again", async () => {
    const { spawn, open, outbox, ended, list } = makeEngine();
    await spawn("a", `(${gate()}) & exit 37`);
    await expect.poll(() => due(outbox)).toEqual([["shell_failed", true]]);
    expect([(await list()).text, due(outbox)]).toEqual([
      expect.stringMatching(/its shell exited with code 37, children run on$/),
      [],
    ]);
    open();
    await ended("a");
    expect(due(outbox)).toEqual([["process_ended", false]]);
  });

  it("a signal that a process survives is not a stop", async () => {
    const { spawn, manager, pids, open, ended, outbox } = makeEngine();
    for (const name of ["hup", "term"]) await spawn(name, `trap '' HUP TERM; ${NOTE_PID}; ${gate()}; exit 37`);
    await pids(2);
    expect((await manager.kill("hup", { signal: "SIGHUP", timeoutMs: 50 })).info).toMatchObject({
      status: "running",
      stoppedBy: null,
    });
    expect((await manager.kill("term", { timeoutMs: 50 })).info.status).toBe("terminate_timeout");
    expect((await pids(2)).filter(isAlive)).toHaveLength(2);
    open();
    for (const name of ["hup", "term"])
      expect(await ended(name)).toMatchObject({ status: "exited", exitCode: 37, stoppedBy: null });
    expect(due(outbox)).toEqual(Array(2).fill(["process_ended", true]));
  });

  it.each([
    ["skipped by tail", { tail: 2 }, {}, 1],
    ["cut from the result", {}, {}, 1],
    ["read by a script", { grep: "ERROR" }, { isScript: true }, 1],
    ["shown", { grep: "ERROR" }, {}, 0],
  ])("a match that was %s", async (_how, query, call, count) => {
    const { printing, logs, outbox } = makeEngine();
    await printing("a", "echo ERROR; seq 5000", 5001, { alertOnPattern: "ERROR" });
    await expect.poll(() => outbox.due).toHaveLength(1);
    await logs({ name: "a", ...query }, call);
    expect(outbox.due).toHaveLength(count);
  });

  it("alerts can be changed while it runs, and a bad pattern changes nothing", async () => {
    const { act, open, outbox, manager } = makeEngine();
    await act({ action: "start", name: "a", command: `${gate()}; echo WARN; ${HOLD}`, alertOnPattern: "WARN|OLD" });
    await expect(act({ action: "alert", id: "a", alertOnPattern: "(", alertOnSuccess: true })).rejects.toThrow(
      /invalid regex/,
    );
    await expect(act({ action: "alert", id: "a" })).rejects.toThrow(/alertOnSuccess or/);
    expect(manager.get("a").alertOnSuccess).toBe(false);
    const { text } = await act(
      { action: "alert", id: "a", alertOnPattern: "WARN", alertOnSuccess: true },
      { alertReach: "wakes" },
    );
    expect(text).toContain("You are woken if it ends, asks for input or matches the alert pattern.");
    open();
    await expect.poll(() => due(outbox)).toEqual([["pattern_matched", true]]);
  });

  it("a job that holds a run with no UI for too long wakes the agent once", async () => {
    const { spawn, core, outbox } = makeEngine();
    await spawn("a", HOLD, { alertOnSuccess: true });
    const hold = new HeadlessHold(core, outbox, 20);
    const end = () =>
      hold.hold(
        { messages: [{ role: "assistant", stopReason: "stop" }] },
        { mode: "print" },
        new AbortController().signal,
      );
    await end();
    expect(outbox.take().map(({ type, wakes }) => [type, wakes])).toEqual([["held_too_long", true]]);
    await end();
    expect(outbox.due).toEqual([]);
  });
});
