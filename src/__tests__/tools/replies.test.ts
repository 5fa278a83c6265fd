import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { encodeKeys } from "../../io/keys.ts";
import { findQuestion } from "../../process/find-question.ts";
import { HOLD, NODE, gate, server } from "../helpers/children.ts";
import { logOf, makeEngine } from "../helpers/engine.ts";

/** A started program, and a way to write to it that gives the reply without the first line. */
async function talkTo(command, more) {
  const engine = makeEngine();
  const started = await engine.start({ name: "a", command, start_delay: 60, ...more });
  const write = async (params) =>
    (await engine.act({ action: "write", id: "a", timeout: 20, ...params })).text.replace(/^.*\n?/, "");
  return { ...engine, started, write };
}

describe.each([
  ["pipes", false],
  ["a terminal", true],
])("on %s", (_name, tty) => {
  it("a REPL is ready at its prompt, and each write returns its own reply", async () => {
    const { started, write, logs } = await talkTo("python3 -qi", { tty });
    expect([started.details.outcome, started.text]).toEqual([
      "ready",
      expect.stringMatching(/>>> \n\[Process: waiting for input\]$/),
    ]);
    expect(await write({ input: "6 * 7\n" })).toMatch(/\n42\n>>> \n\[Process: waiting for input\]$/);
    const slow = await write({ input: "import time; time.sleep(0.3); print(7 * 8)\n" });
    expect([slow, slow]).toEqual([expect.stringMatching(/\n56\n>>> \n/), expect.not.stringContaining("42")]);
    const unread = await logs({ name: "a", unread: true });
    expect([unread.text, unread.text]).toEqual([expect.stringContaining("56"), expect.not.stringContaining("42")]);
  });

  it("several writes in one message each meet their own prompt", async () => {
    const { write } = await talkTo("for n in 1 2; do printf 'Word? '; read word; echo got $word; done", { tty });
    const replies = await Promise.all([write({ input: "one\n" }), write({ input: "two", keys: ["Enter"] })]);
    expect(replies).toEqual([
      expect.stringMatching(/got one\nWord\? \n/),
      expect.stringMatching(/got two\n\[Process exited with code 0/),
    ]);
  });

  it("a pattern matches neither the answered prompt nor the echo", async () => {
    const { write, logs, open } = await talkTo(
      `printf 'done> '; read a; read b; ${gate()}; echo really done; ${HOLD}`,
      { tty },
    );
    await write({ input: "not done\nnot done yet\n", timeout: 0 });
    expect((await logs({ name: "a", waitFor: "done", timeout: 0.3 })).text).toContain("Timed out");
    const waiting = logs({ name: "a", waitFor: "^really done" });
    open();
    expect((await waiting).text).toContain("[Matched line");
  });

  it("waitFor outlasts a REPL's prompt, for output from the background", async () => {
    const { write } = await talkTo(`${NODE} -i`, { tty });
    expect(await write({ input: "void setTimeout(() => console.log(6 * 7), 200)\n", waitFor: "42" })).toMatch(
      /42[^]*\[Matched line/,
    );
    expect(await write({ input: "await new Promise((done) => setTimeout(done, 400, 7 * 8))\n" })).toContain("56");
  });

  it("Ctrl+C interrupts, and Ctrl+D ends the input", async () => {
    const { write } = await talkTo("python3 -qi", { tty });
    await write({ input: "import time; print('asle' + 'ep'); time.sleep(120)\n", waitFor: "asleep" });
    expect(await write({ keys: ["C-c"] })).toMatch(/KeyboardInterrupt\n>>> /);
    // Some versions of Python remember the interrupt, and end with it.
    expect(await write({ keys: ["C-d"] })).toMatch(/\[Process (exited|was killed by SIGINT)/);
  });

  it("long input arrives whole, also without a final newline", async () => {
    const { write, cwd } = await talkTo(`${tty ? "stty -echo; " : ""}printf 'Text: '; cat >copy`, { tty });
    const input = `${"é€x".repeat(100_000)}\n${"short\n".repeat(20_000)}end`;
    await write({ input, end: true });
    const hash = (data) => createHash("md5").update(data).digest("hex");
    expect(hash(readFileSync(join(cwd, "copy")))).toBe(hash(input));
  });

  it("an unknown key is refused, and nothing is sent", async () => {
    const { write } = await talkTo("printf 'Line: '; read line; echo got $line", { tty });
    await expect(write({ input: "lost", keys: ["Entr"] })).rejects.toThrow(/"Entr".*nothing was sent.*Enter, Tab/);
    expect(await write({ input: "x\n" })).toContain("got x");
  });

  it("a start that asks returns at once, and is not ready", async () => {
    const { started, manager } = await talkTo("printf 'Port in use. Try another? '; read answer", {
      tty,
      ready_port: 0,
    });
    expect([started.details.outcome, started.text]).toEqual([
      "input",
      expect.stringMatching(/waiting for input[^]*Try another/),
    ]);
    expect(manager.get("a")).toMatchObject({ waitingForInput: true, startupComplete: false });
  });

  it("a job's question is due once, until it is seen", async () => {
    const { spawn, outbox, logs } = makeEngine();
    await spawn("a", "printf 'Drop the table? [y/N] '; read answer", { tty });
    await expect.poll(() => outbox.due.map(({ type, wakes }) => [type, wakes])).toEqual([["input_wanted", true]]);
    await logs({ name: "a" });
    expect(outbox.due).toEqual([]);
  });

  it.runIf(process.platform === "linux").each([
    ["a silent job with an open line", `printf 'Compiling: '; ${HOLD}`],
    ["a server that takes keys", server(0, "process.stdin.resume()")],
    ["a watcher that takes keys", `${NODE} -e 'process.stdin.resume(); console.log("press q to quit")'`],
    ["a reader beside a worker", "sleep 120 & cat"],
    ["a reader of another pipe", "sleep 120 | cat"],
  ])("%s is not waiting for input", async (_what, command) => {
    const { started, list } = await talkTo(command, { tty, start_delay: 1.3 });
    expect(started.text + (await list()).text).not.toContain("waiting for input");
  });
});

describe("on a terminal", () => {
  it("a menu is a question, and leaves one copy", async () => {
    const { act, start, cwd, texts } = makeEngine();
    writeFileSync(
      join(cwd, "menu.cjs"),
      `let at = 0;
      const draw = () => console.log(["? Fruit", ...["apple", "pear"].map((name, i) => (i === at ? "> " : "  ") + name)].join("\\n"));
      process.stdin.setRawMode(true).on("data", () => { at++; process.stdout.write("\\x1b[3A\\x1b[J"); draw(); });
      draw();`,
    );
    expect((await start({ name: "a", command: `${NODE} menu.cjs`, tty: true, start_delay: 60 })).text).toContain(
      "waiting for input",
    );
    expect((await act({ action: "write", id: "a", keys: ["Down"], timeout: 20 })).text).toMatch(
      /\[lines 1-3\]\n\? Fruit\n {2}apple\n> pear\n\[Process: waiting/,
    );
    expect(texts("a")).toEqual(["? Fruit", "  apple", "> pear"]);
  });

  it("a password that is sent in the same message as the start is in no log, file or result", async () => {
    const { act, start, manager } = makeEngine();
    const command = `python3 -c 'import getpass; print("length", len(getpass.getpass()))'`;
    const results = await Promise.all([
      start({ name: "a", command, tty: true }),
      act({ action: "write", id: "a", input: "hunter2\n", waitFor: "length" }),
    ]);
    const files = Object.values(manager.getLogFiles("a")).map((file) => readFileSync(file, "utf8"));
    expect(results[1].text).toContain("length 7");
    expect(JSON.stringify([results, files])).not.toContain("hunter2");
  });

  it("the file has what is still on the screen, once", async () => {
    const { write, manager } = await talkTo("echo one; printf 'Name? '; read name; seq 60; read more", { tty: true });
    const file = () => readFileSync(manager.get("a").stdoutFile, "utf8").replaceAll("\r", "");
    await expect.poll(file).toBe("one\nName? \n");
    await write({ input: "me\n" });
    await expect
      .poll(file)
      .toBe(`one\nName? me\n${Array.from({ length: 60 }, (_, index) => `${index + 1}\n`).join("")}`);
  });

  it("a restart keeps the terminal, or adds one", async () => {
    const { start, restart } = makeEngine();
    const command = `[ -t 1 ] && echo terminal || echo pipes; ${HOLD}`;
    const outputs = [
      await start({ name: "a", command, ready_pattern: "." }),
      await restart({ name: "a", tty: true }),
      await restart({ name: "a", tty: false }),
    ];
    expect(outputs.map(({ details }) => details.logs)).toEqual(["pipes", "terminal", "terminal"]);
  });
});

it("knows tmux's key names, and those that a model would guess", () => {
  const names = ["enter", "Esc", "C-c", "Ctrl+D", "^Z", "C-Space", "M-b", "NPage", "F1", "F12", "é", "BTab"];
  expect(encodeKeys(names)).toEqual([
    "\r",
    "\x1b",
    "\x03",
    "\x04",
    "\x1a",
    "\0",
    "\x1bb",
    "\x1b[6~",
    "\x1bOP",
    "\x1b[24~",
    "é",
    "\x1b[Z",
  ]);
  expect(() => encodeKeys(["hello"])).toThrow(/Send text as input/);
});

it.each([
  ["Password: ", 250],
  ["Enter your name", 1000],
  ["Working\n", undefined],
])("where the system cannot be asked, %j is a question after %s ms of silence", (printed, silenceMs) => {
  expect(findQuestion(logOf(printed), false, false)?.silenceFor.unknown).toBe(silenceMs);
});
