import { describe, expect, it } from "vitest";
import { HOLD, STUBBORN, gate } from "../helpers/children.ts";
import { expectWithinLimits, makeEngine, print, rowsOf } from "../helpers/engine.ts";

describe("process_logs", () => {
  it("says what was evicted and cut, and how to get it", async () => {
    const { printing, logs } = makeEngine();
    await printing("a", "seq 15000", 15_000);
    const head = await logs({ name: "a", head: 2 });
    expect(head.text).toMatch(/^\[Older lines: process_logs start=1 end=5000\]\n\[5001\] \+\d+ms \[stdout\] 5001\n/);
    expect(head.details).toMatchObject({ totalLines: 10_000, returnedLines: 2 });
    expect((await logs({ name: "a", tail: 1 })).text).toMatch(
      /^\[Skipped 14999 unread lines: process_logs start=1 end=14999\]\n\[15000\] \+\d+ms \[stdout\] 15000$/,
    );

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
    expect((await waiting).text).toBe("[lines 2-3]\nnoise\nbuilt 2\n[Matched line 3]");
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

describe("what counts as read", () => {
  async function reader(text) {
    const { printing, logs } = makeEngine();
    const run = await printing("a", "true", 0);
    print(run, text);
    return { run, logs, read: async (query?) => rowsOf(await logs({ name: "a", ...query })) };
  }

  it("moves only with a read without grep that reaches the last line", async () => {
    const { run, read } = await reader("a\nb\nc\n");
    for (const query of [{ head: 1 }, { end: 2 }, { start: 9 }, { grep: "." }]) await read(query);
    expect(await read({ unread: true, grep: "." })).toEqual(["a", "b", "c"]);
    await read({ tail: 1 });
    print(run, "d\n");
    expect([await read({ unread: true }), await read({ unread: true })]).toEqual([["d"], []]);
  });

  it("pages through unread lines with head", async () => {
    const { read } = await reader("a\nb\nc\n");
    expect([await read({ unread: true, head: 2 }), await read({ unread: true, head: 2 })]).toEqual([["a", "b"], ["c"]]);
  });

  it("repeats an unfinished line only when it changes", async () => {
    const { run, read } = await reader("> ");
    const after = (text) => (print(run, text), read({ unread: true }));
    expect(await after("")).toEqual(["> "]);
    expect(await after("")).toEqual([]);
    expect(await after("2\n> ")).toEqual(["> 2", "> "]);
    expect(await after("\nbye\n")).toEqual(["bye"]);
  });

  it("is kept apart for scripts", async () => {
    const { logs, read } = await reader("a\n");
    const script = async () => rowsOf(await logs({ name: "a", unread: true }, { isScript: true }));
    expect([await script(), await script(), await read({ unread: true })]).toEqual([["a"], [], ["a"]]);
  });

  it("digests a backlog that is longer than the log array, and names what it did not look at", async () => {
    const requests = (count) => Array.from({ length: count }, (_, index) => `GET /items/${index} 200\n`).join("");
    const { logs, run } = await reader(`${requests(500)}KeyError: price\n${requests(25_000)}`);
    const { text } = await logs({ name: "a", unread: true });
    expect([text, text.length < 1500]).toEqual([
      expect.stringMatching(/^\[lines 1-25501\]\n[^]*KeyError: price/),
      true,
    ]);
    print(run, requests(90_000));
    expect((await logs({ name: "a", unread: true })).text).toContain("[Lines 25502-35501 were not looked at");
  });

  it.each([
    [{ tail: -2 }, /tail .* not -2/],
    [{ start: 1.5 }, /start .* not 1.5/],
    [{ head: 1, tail: 1 }, /head and tail cannot be combined/],
    [{ tail: 1, end: 4 }, /tail and start\/end cannot be combined/],
    [{ start: 5, end: 4 }, /start \(5\) is after end \(4\)/],
    [{ unread: true, start: 1 }, /unread .* start\/end/],
    [{ grep: "a", context: 101 }, /limit is 100/],
    [{ waitFor: "a", timeout: 30_000 }, /3600 seconds.*milliseconds, pass 30\./],
  ])("is not moved by %j, which is refused", async (query, message) => {
    const { read } = await reader("a\n");
    await expect(read(query)).rejects.toThrow(message);
    expect(await read({ unread: true })).toEqual(["a"]);
  });
});

describe("process", () => {
  it.each([
    [{ action: "start", command: "true" }, 'parameter "name" for action "start"'],
    [{ action: "start", name: "a" }, 'parameter "command" for action "start"'],
    [{ action: "write", id: "a" }, 'parameter "input" or "keys" for action "write"'],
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
    expect([wrote.details.message, rowsOf(wrote), rowsOf(read)]).toEqual([
      'Wrote 3 bytes to "a" (proc_1)',
      ["é"],
      ["é"],
    ]);
  });

  it("gives the last 100 lines of each stream, in at most 200 lines of text", async () => {
    const { run, act } = makeEngine();
    await run("one", "seq 500");
    await run("both", "seq 500; seq 500 >&2");
    const one = await act({ action: "output", id: "one" });
    expect(one.text).toMatch(
      /^"one" \(proc_1\) \[exit\(0\)\]: 100 of 500 stdout lines, 0 stderr lines\. .*400 unread lines.*"logs".*\nstdout:\n401\n/,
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
