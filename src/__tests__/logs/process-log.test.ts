import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { LineMatcher } from "../../logs/line-matcher.ts";
import { LOG_START } from "../../logs/log-position.ts";
import { colouredText } from "../../logs/terminal-text.ts";
import { feed, logOf } from "../helpers/engine.ts";

const textsOf = (log) => log.tail(Infinity).map(({ text }) => text);

describe("a line is what a terminal would finally show", () => {
  it.each([
    ["CRLF and blank lines", "a\r\n\r\nb\r\r\n", ["a", "", "b"]],
    ["redraws", "10%\r50%\r100%\r\x1b[K\n", ["100%"]],
    ["redraws by column", "⠙\x1b[1G\x1b[0K⠹\x1b[2K\x1b[Gdone\n", ["done"]],
    ["backspaces", "wait |\b/\b-\bok\nab\b \b\n_\bx\n", ["wait ok", "a", "x"]],
    ["colours of every form", "\x1b[1;32ma\x1b[38:2::1:2:3mb\x1b(B\x1b[m\n", ["ab"]],
    ["titles and links", "\x1b]0;my title\x07a\x1b]8;;http://x\x1b\\b\x1b]8;;\x1b\\\n", ["ab"]],
    ["device strings and resets", "\x1bPq#0\x1b\\\x1bc\x1b[2J\x1b[?25la\x07\0\n", ["a"]],
    ["a byte order mark, tabs and any script", "\ufeff日本\tعربي 🎉\n", ["日本\tعربي 🎉"]],
    ["no final newline", "a\nContinue? ", ["a", "Continue? "]],
    ["only an escape after the last newline", "a\n\x1b[0m", ["a"]],
  ])("%s", async (_name, printed, expected) => {
    const log = logOf(printed);
    expect(textsOf(log)).toEqual(expected);
    await log.end();
    expect(textsOf(log)).toEqual(expected);
  });

  it("keeps colours, and no other escape, for the dialog", () => {
    expect(colouredText("old\r\x1b[2J\x1b[31mred\x1b[0m\x1b[>4;2m\x1b]0;t\x07")).toBe("\x1b[31mred\x1b[0m");
    expect(colouredText("\x1b[31ma\bb")).toBe("b");
  });

  it("hides half a character or escape until the rest comes", () => {
    expect(textsOf(logOf("a", [0xe2, 0x82]))).toEqual(["a"]);
    expect(textsOf(logOf("a\x1b[3"))).toEqual(["a"]);
    expect(textsOf(logOf("a", [0xe2, 0x82], [0xac], "\x1b[3", "1mb"))).toEqual(["a€b"]);
  });

  it("keeps the streams' unfinished lines apart", () => {
    const log = logOf("out");
    feed(log, "err\nmore", "stderr", 1);
    feed(log, "put", "stdout", 2);
    expect(textsOf(log)).toEqual(["err", "more", "output"]);
  });
});

describe("the byte cap", () => {
  it("spares a line of exactly 8192 bytes, with either ending", () => {
    const line = "x".repeat(8192);
    expect(textsOf(logOf(`${line}\n${line}\r\n`))).toEqual([line, line]);
  });

  it("cuts between characters and outside escapes", () => {
    expect(textsOf(logOf(`${"€".repeat(3000)}\n`))).toEqual([`${"€".repeat(2729)}...`]);
    expect(textsOf(logOf(`${"x".repeat(8180)}\x1b]0;a long window title\x07tail\n`))).toEqual([
      `${"x".repeat(8180)}...`,
    ]);
  });

  it("drops redrawn text first", () => {
    expect(textsOf(logOf(...Array(40).fill("working\r".repeat(1000)), "done\n"))).toEqual(["done"]);
  });
});

it("shows a pattern every line, even of a chunk that overflows the array", () => {
  const log = logOf();
  const found = [];
  log.watches.watch({ matcher: new LineMatcher("p", "needle"), since: LOG_START }, (line) => found.push(line.number));
  feed(log, `y\nneedle\n${"y\n".repeat(200_000)}`);
  expect([found, log.first]).toEqual([[2], 190_003]);
});

it("gives the same lines for any chunking of the same bytes", () => {
  const piece = fc.oneof(
    fc.constantFrom("\n", "\n", "\r", "\r\n", "a", "€", "🎉", "\x1b[31m", "\x1b[1G", "\x1b[2K", "\x1b]0;t\x07", "\b"),
    fc.constantFrom("x".repeat(8189), "é".repeat(3000), "p\r".repeat(3000), "y\n".repeat(100), "\x1b[K".repeat(3000)),
    fc.constantFrom("z".repeat(65_534), "step\x1b[2K".repeat(9000)),
  );
  const printed = fc.array(
    fc.oneof({ weight: 6, arbitrary: piece.map((text) => Buffer.from(text)) }, fc.uint8Array()),
    {
      maxLength: 30,
      size: "max",
    },
  );
  const sizes = fc.array(fc.oneof(fc.integer({ min: 1, max: 4 }), fc.integer({ min: 500, max: 20_000 })), {
    minLength: 1,
  });
  fc.assert(
    fc.property(printed, sizes, (pieces, steps) => {
      const bytes = Buffer.concat(pieces);
      const chunks = [];
      for (let at = 0; at < bytes.length; at += chunks.at(-1).length) {
        chunks.push(bytes.subarray(at, at + (chunks.length < 200 ? steps[chunks.length % steps.length] : 9000)));
      }
      const [whole, chunked] = [logOf(bytes), logOf(...chunks)];
      expect(whole.finished).toBe(bytes.filter((byte) => byte === 0x0a).length);
      expect(textsOf(chunked)).toEqual(textsOf(whole));
    }),
    { seed: 1, numRuns: 400 },
  );
});
