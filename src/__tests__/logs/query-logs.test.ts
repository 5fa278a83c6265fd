import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { LineMatcher } from "../../logs/line-matcher.ts";
import { queryLogs } from "../../logs/query-logs.ts";
import { logOf } from "../helpers/engine.ts";

const read = async (log, query) => (await queryLogs(log, query)).lines.map(({ text }) => text);
const print = (log, text) => log.write("stdout", Buffer.from(text), 0);

it("agrees with a plain array through eviction", async () => {
  const count = fc.integer({ min: 1, max: 300 });
  const number = fc.integer({ min: 1, max: 30_000 });
  const position = fc.oneof(
    fc.record({ head: count }),
    fc.record({ tail: count }),
    fc.tuple(number, count).map(([start, length]) => ({ start, end: start + length })),
  );
  const bursts = fc.array(fc.integer({ min: 1, max: 7000 }), { maxLength: 7, size: "max" });
  await fc.assert(
    fc.asyncProperty(bursts, position, fc.option(fc.constantFrom("7$", "^1.3", "none")), async (sizes, query, grep) => {
      const [log, all] = [logOf(), []];
      for (const size of sizes) {
        const lines = Array.from({ length: size }, (_, index) => String(all.length + index + 1));
        all.push(...lines);
        print(log, `${lines.join("\n")}\n`);
      }
      const { head = Infinity, tail = Infinity, start = 1, end = Infinity } = query;
      const held = all
        .slice(-10_000)
        .filter((line) => +line >= start && +line <= end && new RegExp(grep ?? "").test(line));
      const { lines } = await queryLogs(log, { ...query, grep: grep ? new LineMatcher("grep", grep) : undefined });
      expect(lines.map(({ text }) => text)).toEqual(held.slice(0, head).slice(-tail));
      expect(lines.map(({ number }) => String(number))).toEqual(lines.map(({ text }) => text));
    }),
    { seed: 2, numRuns: 120 },
  );
});

it.each([
  [{ head: 0 }, /head must be a whole number of 1 or more, not 0/],
  [{ tail: -2 }, /tail .* not -2/],
  [{ start: 1.5 }, /start .* not 1.5/],
  [{ head: 1, tail: 1 }, /head and tail cannot be combined/],
  [{ tail: 1, end: 4 }, /tail and start\/end cannot be combined/],
  [{ start: 5, end: 4 }, /start \(5\) is after end \(4\)/],
  [{ unread: true, start: 1 }, /unread .* start\/end/],
])("refuses %j", (query, message) => expect(queryLogs(logOf(), query)).rejects.toThrow(message));

describe("the read cursor", () => {
  it("moves only with a read without grep that reaches the last line", async () => {
    const log = logOf("a\nb\nc\n");
    for (const query of [{ head: 1 }, { end: 2 }, { start: 9 }, { grep: new LineMatcher("grep", ".") }])
      await read(log, query);
    expect(log.cursor.position).toBe(0);
    await read(log, { tail: 1 });
    print(log, "d\n");
    expect(await read(log, { unread: true })).toEqual(["d"]);
    expect(await read(log, { unread: true })).toEqual([]);
  });

  it("pages through unread lines with head", async () => {
    const log = logOf("a\nb\nc\n");
    expect(await read(log, { unread: true, head: 2 })).toEqual(["a", "b"]);
    expect(await read(log, { unread: true, head: 2 })).toEqual(["c"]);
  });

  it("repeats an unfinished line only when it changes", async () => {
    const log = logOf("> ");
    const after = (text) => (print(log, text), read(log, { unread: true }));
    expect(await after("")).toEqual(["> "]);
    expect(await after("")).toEqual([]);
    expect(await after("2\n> ")).toEqual(["> 2", "> "]);
    expect(await after("\nbye\n")).toEqual(["bye"]);
  });
});

describe("LineMatcher", () => {
  it.each([
    ["[warn]", { literal: true, ignoreCase: true }, [0]],
    ["(?i)ERROR", {}, [1]],
    [".*error|^\\[", {}, [0, 1]],
    ["\\p{Script=Han}", {}, [2]],
  ])("finds %s", (pattern, options, expected) => {
    expect(new LineMatcher("grep", pattern, options).find(["[WARN] disk", "an error", "日本"])).toEqual(expected);
  });

  it("finds in a run of lines what it finds in each", () => {
    const atoms =
      String.raw`a b . .* ^ $ | \b \B \s \S \W \w+ [^a] (?!.) (?!\s) (?<!\n) (?<![\b-z]) (?=b) (?<=a)`.split(" ");
    const pattern = fc.array(fc.constantFrom(...atoms), { minLength: 1, maxLength: 4 }).map((parts) => parts.join(""));
    const line = fc.string({ unit: fc.constantFrom("a", "a", "b", "b", " ", "\u2028"), maxLength: 3 });
    fc.assert(
      fc.property(pattern, fc.array(line, { minLength: 1, maxLength: 3 }), (source, lines) => {
        const matcher = new LineMatcher("grep", source);
        expect(matcher.findInRuns([lines.join("\n")], Infinity)).toEqual(matcher.find(lines));
      }),
      { seed: 1, numRuns: 2000 },
    );
  });

  it("does not take a flood of blank lines for a runaway pattern", () => {
    expect(new LineMatcher("p", "\\s+error").findInRuns(["\n".repeat(65_000)], 1)).toEqual([]);
  });

  it("names what is wrong with a pattern", () => {
    expect(() => new LineMatcher("grep", "(")).toThrow(
      /grep \/\(\/ is an invalid regex: Unterminated group.*grepLiteral/,
    );
    expect(() => new LineMatcher("waitFor", ".**")).toThrow(/waitFor .* invalid regex.*escape/);
    expect(() => new LineMatcher("grep", "a".repeat(10_001))).toThrow(/limit is 10000/);
  });

  it.each([
    ["once for long", [400]],
    ["often", Array(24).fill(50)],
  ])("keeps a sound pattern when a busy machine holds pi up %s", (_how, holdUps) => {
    const matcher = new LineMatcher("grep", "^end ?$");
    const texts = Object.defineProperty(["end"], 1, {
      get: () => (Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, holdUps.pop() ?? 0), "end"),
    });
    while (holdUps.length > 0) expect(matcher.find(texts)).toEqual([0, 1]);
  });

  it("stops a pattern that runs away on one line, or is slow on all", () => {
    expect(() => new LineMatcher("grep", "^(a+)+$").find([`${"a".repeat(50)}!`])).toThrow(/took too long/);
    const slow = new LineMatcher("grep", "^(a+)+$");
    expect(() => Array.from({ length: 5000 }, () => slow.find([`${"a".repeat(20)}!`]))).toThrow(/took too long/);
  });

  it("takes a leading .* on long lines", () => {
    expect(new LineMatcher("grep", ".*error").find(Array(200).fill("x".repeat(8000)))).toEqual([]);
  });
});
