import { describe, expect, it } from "vitest";
import { HOLD, STUBBORN, gate } from "../helpers/children.ts";
import { expectWithinLimits, makeEngine, rowsOf } from "../helpers/engine.ts";

describe("process_logs", () => {
  it("says what was evicted and cut, and how to get it", async () => {
    const { printing, logs } = makeEngine();
    await printing("a", "seq 15000", 15_000);
    const head = await logs({ name: "a", head: 2 });
    expect(head.text).toMatch(
      /^\[Lines 1-5000 are no longer in memory; see \S+combined.log\]\n\[5001\] \+\d+ms \[stdout\] 5001\n/,
    );
    expect(head.details).toMatchObject({ totalLines: 10_000, returnedLines: 2 });
    expect((await logs({ name: "a", tail: 1 })).text).toMatch(/^\[15000\] \+\d+ms \[stdout\] 15000$/);

    const [newest, oldest] = [await logs({ name: "a" }), await logs({ name: "a", start: 6000 })];
    for (const result of [newest, oldest]) expectWithinLimits(result);
    expect([rowsOf(newest).at(-1), rowsOf(oldest)[0]]).toEqual(["15000", "6000"]);
    expect(newest.text).toContain(`end=${rowsOf(newest)[0] - 1}`);
    expect(oldest.text).toContain(`start=${+rowsOf(oldest).at(-1) + 1}`);
  });

  it("stays within pi's limits on binary output and endless lines", async () => {
    const { run, logs, act } = makeEngine();
    await run("a", "head -c 3000000 /dev/urandom; head -c 50000000 /dev/zero | tr '\\0' '\"' >&2");
    for (const result of [await logs({ name: "a" }), await act({ action: "output", id: "a" })]) {
      expectWithinLimits(result);
      expect(result.text).toContain(`${'"'.repeat(8189)}...`);
      expect(result.text.replace(/[\t\n]/g, "")).not.toMatch(/\p{Cc}/u);
    }
  });

  it("explains an empty answer, and states the ending last", async () => {
    const { run, logs } = makeEngine();
    await run("silent", "true");
    await run("a", "echo x; exit 2");
    expect((await logs({ name: "silent" })).text).toMatch(/^\(no output\)\n\[Process exited with code 0 after/);
    expect((await logs({ name: "a", grep: "y" })).text).toMatch(/^\(no matching lines\)/);
    expect((await logs({ name: "a", start: 5 })).text).toMatch(/the last is 1/);
    expect((await logs({ name: "a", unread: true })).text).toMatch(/x\n\[Process exited with code 2 after [\d.]+s\]$/);
    expect((await logs({ name: "a", unread: true })).text).toMatch(/^\(no unread lines\)/);
  });

  it("waits for a line, and gives the age of one that came before", async () => {
    const { spawn, manager, logs, open } = makeEngine();
    await spawn("a", `echo built 1; ${gate()}; echo noise; echo built 2; ${HOLD}`);
    await expect.poll(() => manager.get("a").logLines).toBe(1);
    expect((await logs({ name: "a", waitFor: "built" })).text).toMatch(
      /built 1\n\[Matched line 1, printed [\d.]+s ago, before this call\]$/,
    );
    const waiting = logs({ name: "a", waitFor: "built" });
    open();
    expect((await waiting).text).toMatch(/^\[2\].*noise\n.*built 2\n\[Matched line 3\]$/);
  });

  it("quotes a match that the result leaves out", async () => {
    const { printing, logs } = makeEngine();
    await printing("a", "echo needle; seq 5", 6);
    expect((await logs({ name: "a", waitFor: "needle", tail: 1 })).text).toMatch(/5\n\[Matched line 1, .*: needle\]$/);
  });

  it("ends a wait at the timeout, at Esc, at the end of the process, and for a runaway pattern", async () => {
    const { spawn, logs, open } = makeEngine();
    await spawn("a", `${gate()}; echo '${"a".repeat(50)}!'; exit 1`);
    const wait = { name: "a", waitFor: "never", timeout: 3600 };
    expect((await logs({ ...wait, timeout: 0.01 })).text).toMatch(/Timed out after 0.01s/);
    expect((await logs(wait, { signal: AbortSignal.abort() })).text).toMatch(/interrupted/);
    const [ending, runaway] = [
      logs(wait),
      expect(logs({ ...wait, waitFor: "^(a+)+$" })).rejects.toThrow(/took too long/),
    ];
    open();
    expect((await ending).text).toMatch(/ended with no match\]\n\[Process exited with code 1/);
    await runaway;
  });
});

describe("process", () => {
  it.each([
    [{ action: "start", command: "true" }, 'parameter "name" for action "start"'],
    [{ action: "start", name: "a" }, 'parameter "command" for action "start"'],
    [{ action: "write", id: "a" }, 'parameter "input" for action "write"'],
    ...["output", "logs", "kill", "write"].map((action) => [{ action }, `parameter "id" for action "${action}"`]),
    [{ action: "toString" }, "action must be one of: start, list"],
  ])("refuses %j", (params, message) => expect(makeEngine().act(params)).rejects.toThrow(message));

  it("lets calls of one batch use the process that it starts", async () => {
    const { act, logs } = makeEngine();
    const [, wrote, read] = await Promise.all([
      act({ action: "start", name: "a", command: "cat" }),
      act({ action: "write", id: "a", input: "é\n" }),
      logs({ name: "a", waitFor: "é" }),
    ]);
    expect([wrote.text, rowsOf(read)]).toEqual(['Wrote 3 bytes to "a" (proc_1)', ["é"]]);
  });

  it("gives the last 100 lines of each stream, in at most 200 lines of text", async () => {
    const { run, act } = makeEngine();
    await run("one", "seq 500");
    await run("both", "seq 500; seq 500 >&2");
    const one = await act({ action: "output", id: "one" });
    expect(one.text).toMatch(
      /^"one" \(proc_1\) \[exit\(0\)\]: 100 of 500 stdout lines, 0 stderr lines\. .*combined.log\nstdout:\n401\n/,
    );
    const both = await act({ action: "output", id: "both" });
    expect(both.text.split("\n")).toHaveLength(200);
    expect(both.text).toMatch(/500\nstderr:\n.*500\n\[Process exited/s);
  });

  it("keeps a killed record, and leaves a stubborn process at terminate_timeout", async () => {
    const { act, spawn, pids, list } = makeEngine();
    await spawn("willing", HOLD);
    await spawn("stubborn", STUBBORN);
    await pids(1);
    expect((await act({ action: "kill", id: "willing" })).text).toBe('Terminated "willing" (proc_1)');
    expect((await act({ action: "kill", id: "willing" })).text).toMatch(/had already ended/);
    await expect(act({ action: "write", id: "willing", input: "x" })).rejects.toThrow(/it was stopped/);
    const { text, details } = await act({ action: "kill", id: "stubborn" });
    expect([text, details.success]).toEqual([expect.stringMatching(/kill_process.*\/ps and press x/), false]);
    expect((await act({ action: "list" })).text).toMatch(/\[killed\] .*\n.*\[terminate_timeout\] /);
    expect((await list()).text).toMatch(/terminate_timeout$/);
    expect((await act({ action: "clear" })).details).toEqual({
      action: "clear",
      success: true,
      message: "Cleared 1 finished process(es)",
      cleared: 1,
    });
  });
});
