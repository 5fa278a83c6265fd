import { readFileSync } from "node:fs";
import { stripVTControlCharacters as plain } from "node:util";
import fc from "fast-check";
import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { Emulator } from "../../io/terminal/screen/emulator.ts";
import { Screen } from "../../io/terminal/screen/screen.ts";

const CLEAR = "\x1b[H\x1b[2J\x1b[3J";
const numbered = (count: number, prefix = "line"): string[] =>
  Array.from({ length: count }, (_, i) => `${prefix} ${i}`);
const crlf = (lines: string[]): string => lines.map((line) => `${line}\r\n`).join("");

async function open(columns = 120, rows = 40) {
  const committed: string[] = [];
  const answers: string[] = [];
  let isChangeOwed = false;
  let wake = (): void => {};
  const screen = await Screen.open(
    { columns, rows },
    {
      commit(lines) {
        for (const line of lines.toString().split("\n").slice(0, -1)) committed.push(line);
        isChangeOwed = true;
      },
      answer: (data) => answers.push(data),
      changed() {
        isChangeOwed = false;
        wake();
      },
    },
  );
  return {
    screen,
    committed,
    answers,
    async write(output: string | Buffer) {
      const bytes = Buffer.from(output);
      screen.write(bytes);
      bytes.fill(0);
      while (!screen.isSettled) await new Promise<void>((resolve) => (wake = resolve));
      if (isChangeOwed) throw new Error("A commit was not followed by changed().");
    },
    shown() {
      const { lines } = screen.live();
      return [...committed, ...lines].map(plain);
    },
    async end() {
      await screen.end();
      return committed.map(plain);
    },
  };
}

async function logOf(output: string | Buffer, columns?: number, rows?: number): Promise<string[]> {
  const terminal = await open(columns, rows);
  await terminal.write(output);
  return terminal.end();
}

beforeEach(() => void vi.useFakeTimers({ toFake: ["Date"] }));
afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
});

// These also pin the private parts of xterm that emulator.ts uses.
describe("lines", () => {
  it("commits a line when it scrolls off, and keeps the rest live", async () => {
    const { write, committed, screen } = await open(20, 3);
    await write("a\r\nb\r\n");
    await write("c\r\n>>> ");
    expect(committed).toEqual(["a"]);
    expect(screen.live()).toEqual({
      lines: ["b", "c", ">>> "],
      fullScreenFrom: undefined,
      cursorLine: 2,
      cursorColumn: 4,
      isCursorHidden: false,
    });
    await screen.end();
    expect([committed, screen.live().lines]).toEqual([["a", "b", "c", ">>>"], []]);
  });

  it.each([
    ["a progress bar", "10%\r50%\r\x1b[Kdone\r\n", ["done"]],
    ["an erased and redrawn block", "a\r\nb\r\n\x1b[2K\x1b[1A\x1b[2K\x1b[1A\x1b[2K\x1b[Gc\r\n", ["c"]],
    ["a block redrawn from the top row", "a\r\nb\r\n\x1b[2A\x1b[Jc\r\n", ["c"]],
    ["a prompt redrawn after a clear", "\x1b[2J\x1b[H> a\r\x1b[J> ab", ["> ab"]],
    ["a line taller than the screen", `${"ab ".repeat(50)}c\r\nd`, [`${"ab ".repeat(50)}c`, "d"]],
    ["a line as wide as the screen", "0123456789\r\nx", ["0123456789", "x"]],
    ["wide characters at the edge", "123456789漢字😀😀😀😀!", ["123456789漢字😀😀😀😀!"]],
    ["a wrapped line that is replaced", "0123456789abc\x1b[A\r\x1b[Kx", ["x", "abc"]],
    ["rows scrolled by a command", "a\r\nb\r\nc\x1b[2S", ["a", "b", "c"]],
    ["a link and a title", "\x1b]0;title\x07\x1b]8;;file:///a\x1b\\text\x1b]8;;\x1b\\", ["text"]],
    ["line drawing", `\x1b(0\r\n${"q\r\n".repeat(8)}`, ["", ...Array<string>(8).fill("─")]],
  ])("reads %s", async (_, output, lines) => expect(await logOf(output, 10, 4)).toEqual(lines));

  it("keeps a bar below a scroll region out of the log", async () => {
    const steps = numbered(9).map((line, i) => `${line}\r\n\x1b7\x1b[4;0f${i}0%\x1b8`);
    const output = `\n\x1b7\x1b[0;3r\x1b8\x1b[1A${steps.join("")}\x1b7\x1b[0;4r\x1b8\x1b[J`;
    expect(await logOf(output, 20, 4)).toEqual(numbered(9));
  });

  it("keeps what scrolls off under a fixed header", async () => {
    const log = await logOf(`top\x1b[2;4r\x1b[2H${crlf(numbered(9))}`, 20, 4);
    expect(log.filter((line) => line !== "top")).toEqual(numbered(9));
  });

  it("gives every line its own colours", async () => {
    const { write, end, committed } = await open(20, 4);
    await write(`\x1b[1;31m${crlf(numbered(9))}\x1b[0;38;5;200ma\x1b[0;48;2;1;2;3mb  \x1b[0;92m \x1b[m`);
    await end();
    expect(committed).toEqual([
      ...numbered(9).map((line) => `\x1b[1;31m${line}\x1b[0m`),
      "\x1b[38;5;200ma\x1b[0m\x1b[48;2;1;2;3mb\x1b[0m",
    ]);
  });

  it("joins characters that are split between writes", async () => {
    const { write, end } = await open();
    for (const byte of Buffer.from("a…😀")) await write(Buffer.of(byte));
    expect(await end()).toEqual(["a…😀"]);
  });

  it("cuts an endless line", async () => {
    const [line, next] = await logOf(`${"x".repeat(300_000)}\r\nnext`);
    expect([Math.floor(line!.length / 1024), next]).toEqual([65, "next"]);
  });
});

describe("clears", () => {
  it.each([CLEAR, "\x1bc", "\x1b[1;1H\x1b[0J", "\x1b[2J\x1b[H"])("%j erases nothing", async (clear) =>
    expect(await logOf(`FAIL\r\n${clear}PASS\r\n`)).toEqual(["FAIL", "PASS"]),
  );

  it("keeps one copy of a frame that is redrawn quickly, and the last", async () =>
    expect(await logOf(`${CLEAR}same\r\n`.repeat(50))).toEqual(["same", "same"]));

  it("keeps the first few frames that differ only in numbers, and all that differ in words", async () => {
    const frames = [...numbered(50, "load"), "FAIL", "load 50"];
    expect(await logOf(frames.map((frame) => CLEAR + frame).join(""))).toEqual([
      ...numbered(5, "load"),
      "FAIL",
      "load 50",
    ]);
  });

  it("keeps every run of a watcher", async () => {
    const { write, end } = await open();
    for (let run = 0; run < 3; run++) {
      await write(`${CLEAR}FAIL\r\n`);
      vi.advanceTimersByTime(600);
    }
    expect(await end()).toEqual(["FAIL", "FAIL", "FAIL"]);
  });
});

describe("the alternate screen", () => {
  const output = `before\r\n\x1b[?1049h${crlf(numbered(9))}${CLEAR}\x1b[2;3Hfirst\x1b[2;3Hfinal\x1b[?25l`;

  it("is live while it is on, and then gone", async () => {
    const { write, screen, end } = await open(20, 4);
    await write(output);
    expect(screen.live()).toEqual({
      lines: ["before", "", "  final"],
      fullScreenFrom: 1,
      cursorLine: 2,
      cursorColumn: 7,
      isCursorHidden: true,
    });
    expect(screen.view()).toEqual({ rows: ["", "  final", "", ""], cursor: undefined });
    await write("\x1b[?1049lafter");
    expect(await end()).toEqual(["before", "after"]);
  });

  it("is committed if the program dies in it", async () =>
    expect(await logOf(output, 20, 4)).toEqual(["before", "", "  final"]));
});

describe("queries and modes", () => {
  it("answers in the same tick", async () => {
    const { screen, answers } = await open();
    screen.write(Buffer.from("ab\x1b[6n"));
    expect(answers).toEqual(["\x1b[1;3R"]);
  });

  it.each([
    ["\x1b[c", "\x1b[?1;2c"],
    ["\x1b[18t", "\x1b[8;40;120t"],
    ["\x1b]11;?\x07", "\x1b]11;rgb:0000/0000/0000\x1b\\"],
    ["\x1b[6n", "\x1b[40;1R"],
  ])("answers %j, also when split after a flood", async (query, answer) => {
    const { write, answers } = await open();
    await write(crlf(numbered(500)));
    for (const character of query) await write(character);
    expect(answers).toEqual([answer]);
  });

  it("stops answering a flood of queries", async () => {
    const { write, answers } = await open();
    await write("\x1b[5n".repeat(5000));
    expect(answers.join("")).toBe("\x1b[0n".repeat(1000));
  });

  it("reports the modes that change how keys are sent", async () => {
    const { write, screen } = await open();
    expect(screen.modes).toEqual({ applicationCursorKeys: false, bracketedPaste: false });
    await write("\x1b[?1h\x1b[?2004h");
    expect(screen.modes).toEqual({ applicationCursorKeys: true, bracketedPaste: true });
  });
});

describe("bounds", () => {
  it.each([..."STLMIZb@PX"])("survives a huge count for %s", async (final) =>
    expect((await logOf(`a${`\x1b[2000000000${final}`.repeat(20)}\r\nend`)).at(-1)).toBe("end"),
  );

  it("does not gather an endless string", async () => {
    const emulator = await Emulator.open({ columns: 20, rows: 4 });
    let title = "";
    emulator.terminal.onTitleChange((text) => (title = text));
    for (const text of ["\x1b]0;", ...Array<string>(100).fill("x".repeat(1000)), "\x07end"])
      emulator.parse(Buffer.from(text));
    expect([title.length, emulator.normal.text(0)]).toEqual([4000, "end"]);
  });

  it("spreads endless combining marks over cells", async () => {
    const { write, screen } = await open();
    await write(`e${"\u0301".repeat(90)}`);
    expect(screen.view().cursor).toEqual({ row: 0, column: 11 });
  });

  it("takes random bytes in silence", async () => {
    const calls = (["log", "warn", "error"] as const).map((name) => vi.spyOn(console, name));
    let seed = 1;
    const noise = Buffer.alloc(300_000).map(() => (seed = (seed * 48271) % 0x7fffffff) >> 8);
    expect((await logOf(Buffer.concat([noise, Buffer.from("\x18\x1bcend")]))).at(-1)).toBe("end");
    for (const call of calls) expect(call).not.toHaveBeenCalled();
  });

  it("asks for a pause while much is waiting, and parses all of it at the end", async () => {
    const { screen, end } = await open();
    let now = 0;
    vi.spyOn(performance, "now").mockImplementation(() => now++);
    screen.write(Buffer.from(`${"working\r".repeat(60_000)}\x1b[Kdone`));
    expect([screen.isSettled, screen.backlog]).toEqual([false, expect.any(Promise)]);
    await screen.backlog;
    expect([screen.isSettled, screen.backlog]).toEqual([false, undefined]);
    expect(await end()).toEqual(["done"]);
  });
});

describe("resizing", () => {
  it("loses and doubles no line, wherever the cursor is", async () => {
    const size = fc.record({ columns: fc.integer({ min: 4, max: 30 }), rows: fc.integer({ min: 2, max: 12 }) });
    const lengths = fc.array(fc.nat(50), { minLength: 1, maxLength: 20 });
    const move = fc.constantFrom("", "\x1b[3A", "\x1b[H", "\x1b[?1049h");
    const property = fc.asyncProperty(size, fc.array(size), lengths, move, async (first, sizes, lengths, move) => {
      const lines = lengths.map((length, i) => `${i}${"x y".repeat(20).slice(0, length)}.`);
      const { write, screen, end } = await open(first.columns, first.rows);
      await write(crlf(lines) + move);
      for (const size of sizes) screen.resize(size);
      expect(await end()).toEqual(lines);
    });
    await fc.assert(property, { seed: 1, numRuns: 200 });
  });

  it.each([
    ["", ""],
    ["\x1b[?1049h", "\x1b[?1049l"],
  ])("keeps the cursor at its place in the line %j", async (enter, leave) => {
    const { write, screen, end } = await open(10, 4);
    await write(`0123456789abc\r\nName please: ${enter}`);
    for (const columns of [5, 30, 7]) screen.resize({ columns, rows: 6 });
    await write(`${leave}Ada\r\nok`);
    expect(await end()).toEqual(["0123456789abc", "Name please: Ada", "ok"]);
  });
});

describe("the fast path", () => {
  it.each(["\r\n", "\r\r\n"])("emulates only the last screenful of a flood in %j, and only to show it", async (eol) => {
    const parse = vi.spyOn(Emulator.prototype, "parse");
    const { write, shown, committed, screen } = await open();
    const flood = Buffer.from(crlf(numbered(20_000, "\x1b[01;31m\x1b[K✗\x1b[m\x1b[K")).replaceAll("\r\n", eol));
    for (let at = 0; at < flood.length; at += 4096) await write(flood.subarray(at, at + 4096));
    expect(shown()).toEqual(numbered(20_000, "✗"));
    expect([parse.mock.calls.length, committed.length]).toEqual([0, 20_000 - 39]);
    expect(screen.view().rows[38]).toBe("\x1b[1;31m✗\x1b[0m 19999");
    expect(parse).toHaveBeenCalledOnce();
  });

  it("gives the same lines as emulating everything, for any chunking", async () => {
    const text = fc.constantFrom(
      ...[
        "a",
        "m",
        "[1m",
        "word",
        " ",
        "   ",
        "\t",
        "0123456789",
        "é",
        "漢字",
        "😀",
        "e\u0301",
        "\u0301",
        "…",
        "\x1b[K",
      ],
      ...["\x1b[31mred\x1b[39m", "\x1b[1m \x1b[22m", "\x1b[38;5;0mx \x1b[0m", "\x1b[48;2;0;0;0m\x1b[m"],
    );
    const line = fc
      .tuple(fc.array(text, { maxLength: 6 }), fc.constantFrom("\r\n", "\r\n", "\r\r\n", "\r\r\r\n"))
      .map(([parts, eol]) => Buffer.from(parts.join("") + eol));
    const disturbance = fc
      .constantFrom<string | number[]>(
        ...[
          "\r",
          "\n",
          "\b",
          "x",
          "\x7f",
          "\ufeff",
          "\u009b1m",
          CLEAR,
          "\x1bc",
          "\x1bM",
          "\x1b7",
          "\x1b8",
          "\x1b[",
          "\x1b",
        ],
        ...["A", "9A", "H", "J", "1J", "2K", "2S", "L", "3b", "3g", "4h", "4l", "2;3r", "r"].map(
          (end) => `\x1b[${end}`,
        ),
        ...["?7l", "?7h", "?1049h", "?1049l", "32m", "44m", "38;5;0m", "0m"].map((end) => `\x1b[${end}`),
        ...["\x1b(0", "\x1b(B", "\x1b]0;", "\x07", [0xff], [0xe2, 0x80], [0xed, 0xa0, 0x80], [0xe0, 0x80, 0x80]],
      )
      .map((bytes) => Buffer.from(bytes));
    const outputs = fc.array(fc.oneof({ arbitrary: line, weight: 6 }, disturbance), { maxLength: 80, size: "max" });
    const chunks = fc.array(fc.tuple(fc.integer({ min: 1, max: 400 }), fc.boolean()), { minLength: 1 });

    const property = fc.asyncProperty(outputs, chunks, async (parts, chunks) => {
      const output = Buffer.concat(parts);
      const off = vi.spyOn(Emulator.prototype, "isAtFreshLine", "get").mockReturnValue(false);
      const slow = await open(20, 4);
      await slow.write(output);
      off.mockRestore();

      const fast = await open(20, 4);
      for (let at = 0, i = 0; at < output.length; i++) {
        const [length, looks] = chunks[i % chunks.length]!;
        await fast.write(output.subarray(at, (at += length)));
        if (looks) fast.screen[i % 2 ? "live" : "view"]();
      }
      expect(fast.shown()).toEqual(slow.shown());
      const [fastCursor, slowCursor] = [fast, slow].map(({ screen, committed }) => {
        const { cursorLine, cursorColumn } = screen.live();
        return [committed.length + cursorLine, cursorColumn];
      });
      expect(fastCursor).toEqual(slowCursor);
      expect(fast.screen.view()).toEqual(slow.screen.view());
      expect(await fast.end()).toEqual(await slow.end());
    });
    await fc.assert(property, { seed: 1, numRuns: 300 });
  });
});

describe("recordings of real programs", () => {
  const recording = (name: string): Buffer => readFileSync(new URL(`../fixtures/screen/${name}.raw`, import.meta.url));

  it.each([
    ["create-vite", ["◇  Project name:\n│  demo\n│\n◇  Select a framework:\n│  Vue\n", "● Yes / ○ No"], "React"],
    ["vitest", ["AssertionError: expected 2 to be 3", "Tests  1 failed (1)", "Tests  1 passed (1)"], "queued"],
    ["tsc-watch", ["error TS2322", "Found 1 error.", "Found 0 errors."], "\x1b"],
    ["python-repl", [">>> x = 6 * 7\n>>> def f():\n...     return x\n...\n>>> f()\n42\n"], ">>> x\n"],
    ["node-repl", ["> 6 * 7\n42\n> Math.max(1,2)\n2\n", `> "${"c".repeat(130)}".length\n130\n`], "// "],
    ["pdb", ["(Pdb) p a\n1\n", `(Pdb) p "${"b".repeat(130)}"\n`], "\r"],
    ["git-add", ["+print(a)\n(1/1) Stage this hunk"], "\r"],
    ["vim", ["a = 1\nhello\nb = a + 1\n", "written"], "INSERT"],
    ["less", ["line 38\nline 39\n", "line 76\n:"], "line 77"],
  ])("%s reads as it looked", async (name, once, never) => {
    const log = (await logOf(recording(name))).join("\n");
    for (const text of once) expect(log.split(text).length - 1, text).toBe(1);
    expect(log).not.toContain(never);

    const { write, end } = await open();
    for (const byte of recording(name)) await write(Buffer.of(byte));
    expect((await end()).join("\n")).toBe(log);
  });
});
