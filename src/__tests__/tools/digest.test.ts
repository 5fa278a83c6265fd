import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { digest, type Digest, type DigestOptions } from "../../tools/results/digest/digest.ts";

const RUNS = { seed: 1, numRuns: 60 };
const GAP = /^\[(\d+) (?:similar lines?|lines? cut)(?:, \d+ with errors)?: (?:read )?(\d+)-(\d+)\]$/;
const REPEATS = /^\[\d+ like this, the last at \d+\]$/;

const run = (texts: readonly string[], options: Partial<DigestOptions> = {}): Digest =>
  digest(texts, { firstNumber: 1, readCall: (from, to) => `read ${from}-${to}`, ...options });
const textOf = (texts: readonly string[], options?: Partial<DigestOptions>): string =>
  run(texts, options).rows.join("\n");
const times = (count: number, line: (i: number) => string): string[] =>
  Array.from({ length: count }, (_, i) => line(i));
const clock = (i: number): string => new Date(i * 1000).toISOString().slice(11, 19);
/** A different word of letters for each number. */
const name = (i: number): string => `n${String(i * 7919).replace(/\d/g, (digit) => "ghijklmnop"[Number(digit)]!)}`;
const request = (i: number, { level = "INFO", status = 200, ms = i % 83 } = {}): string =>
  `${clock(i)} ${level} GET /api/items/${(i * 7919) % 9973} ${status} ${ms}ms`;
const fixture = (file: string): string[] =>
  readFileSync(new URL(`../fixtures/digest/${file}.txt`, import.meta.url), "utf8")
    .trimEnd()
    .split("\n");

describe("folding", () => {
  it("leaves an example, the error with its neighbours, and the last lines", () => {
    const requests = times(300, (i) => `10:00:00 INFO GET /api/items/${i + 1} 200 3ms`);
    expect(run(requests.toSpliced(150, 0, "KeyError: price")).rows).toEqual([
      requests[0],
      "[148 similar lines: read 2-149]",
      requests[149],
      "KeyError: price",
      requests[150],
      "[146 similar lines: 153-298]",
      ...requests.slice(-3),
    ]);
  });

  it("keeps a trace and one 500 among 3000 requests", () => {
    const trace = ["Traceback (most recent call last):", '  File "cart.py", line 12, in total', "KeyError: price"];
    const texts = times(3000, (i) => request(i, { status: i === 2100 ? 500 : 200 })).toSpliced(701, 0, ...trace);
    const text = textOf(texts);
    expect(text).toContain(trace.join("\n"));
    expect(text).toContain(" 500 ");
    expect(text.length).toBeLessThan(700);
  });

  it("counts a status that is unusual but not rare", () => {
    const texts = times(1000, (i) => request(i, { status: i % 50 === 10 ? 503 : 200 }));
    expect(textOf(texts)).toContain(`${texts[10]}\n[20 like this, the last at 961]`);
  });

  it("folds combinations of known words, but not a new word", () => {
    const texts = times(3000, (i) => `${name(i % 7)} asked for ${name(10 + (i % 11))} from ${name(30 + (i % 13))}`);
    const text = textOf(texts.with(2000, `root asked for ${name(10)} from ${name(30)}`));
    expect(text).toContain("root asked");
    expect(text.length).toBeLessThan(2000);
  });

  it("does not fold errors that differ only in their place", () => {
    const errors = times(30, (i) => `src/cart.ts(${i + 1},5): error TS2322: Type 'string' is not assignable.`);
    const { rows } = run(errors.flatMap((error, i) => [error, ...times(20, (j) => `checked unit ${i * 20 + j}`)]));
    expect(rows).toEqual(expect.arrayContaining(errors));
  });

  it("does not take sentences of one length for repeats", () => {
    const texts = times(200, (i) => `${name(i)} ${name(i + 200)} ${name(i + 400)} ${name(i + 600)}`);
    expect(run(texts, { maxBytes: 45_000 }).rows).toEqual(texts);
  });
});

describe("cutting", () => {
  const prose = times(2000, (i) => `${name(i)} ${name(i + 2000)} ${name(i + 4000)}`);

  it("keeps both ends, and an error with its neighbours", () => {
    const { shown } = run(prose.with(999, "fatal: out of disk"));
    expect(shown).toEqual(expect.arrayContaining([1, 2, 20, 999, 1000, 1001, 1980, 2000]));
  });

  it("shows the lines to keep and those after them", () => {
    const { shown } = run(prose, { firstNumber: 501, keep: [1500, 7], maxBytes: 2048 });
    expect(shown).toEqual(expect.arrayContaining([1500, 1501, 1505]));
  });

  it("prefers a different error to more of the same, and counts those that it cuts", () => {
    const texts = times(900, (i) => `src/a.ts(${i + 1},5): error TS2322: Type 'string' is not assignable.`);
    const text = textOf(texts.with(450, "src/b.ts(1,1): error TS2304: Cannot find name 'nope'."));
    expect(text).toContain("nope");
    expect(text).toMatch(/\[(\d+) lines cut, \1 with errors: /);
  });

  it("keeps a rare value among lines that name their source and so do not fold", () => {
    expect(textOf(times(2000, (i) => `main.go:42: request ${i} status ${i === 999 ? 500 : 200}`))).toContain(
      "status 500",
    );
  });

  it("clips a long line around its unusual value", () => {
    const filler = "x".repeat(3000);
    const text = textOf(times(100, (i) => `${filler} status=${i === 50 ? 500 : 200} ${filler}`));
    expect(text).toMatch(/chars clipped\]x* status=500 x*\[\d+ chars clipped\]/);
  });

  it("never splits an emoji", () => {
    expect(textOf(times(9, (i) => "a".repeat(i) + "😀😁".repeat(1000)))).not.toMatch(/\p{Surrogate}/u);
  });

  it("stays within 1900 rows", () => {
    expect(run(times(3000, () => "")).rows.length).toBeLessThanOrEqual(1900);
    expect(run(prose, { maxBytes: 1_000_000 }).rows.length).toBeLessThanOrEqual(1900);
  });
});

describe("real output", () => {
  it.each<[string, number, string[]]>([
    ["python-server", 3000, ["KeyError: 'price'\n[5 like this", '/orders/77 HTTP/1.1" 500', "favicon.ico"]],
    ["node-traces", 1500, ["TypeError: Cannot read", "SyntaxError", "at JSON.parse", "901.033 ms"]],
    ["java-traces", 2500, ["pool empty", "[21 like this", "order 77", "NumberFormatException: For input"]],
    ["gcc", 6144, ["a.c:32:41: error", "a.c:51:41: error", "-Wreturn-type", "-Wunused-variable"]],
    ["vitest", 5000, [7, 67, 127, 187, 247].map((i) => `AssertionError: expected ${i} to be ${i + 1}`)],
    ["cargo-test", 2500, ["sorts_row_twice ... FAILED", "keeps_page_once ... ignored", "left: 1\n right: 2"]],
  ])("%s", (file, maxChars, needles) => {
    const text = textOf(fixture(file));
    for (const needle of needles) expect(text).toContain(needle);
    expect(text.length).toBeLessThanOrEqual(maxChars);
  });
});

describe("properties", () => {
  const index = fc.nat(5000);
  const block = fc.oneof(
    fc.array(fc.string({ unit: "grapheme", maxLength: 60 }), { maxLength: 40, size: "max" }),
    fc.array(fc.string({ unit: fc.constantFrom(..."019af.-: \t") }), { maxLength: 200, size: "max" }),
    fc.nat(400).map((count) => times(count, (i) => request(i))),
    fc.nat(200).map((count) => times(count, (i) => `${name(i)} ${name(i + 500)}`)),
    index.map((i) => [`Error: ${name(i % 9)}`, ...times(i % 20, (j) => `    at run (app.js:${j}:1)`)]),
    index.map((i) => ["日志 ".repeat(i % 1100)]),
  );
  const log = fc.array(block, { minLength: 1, maxLength: 12 }).map((blocks) => blocks.flat());
  const maxBytes = fc.integer({ min: 1024, max: 46_000 });

  it("a short log is whole", () => {
    fc.assert(
      fc.property(fc.array(fc.string({ maxLength: 30 }), { maxLength: 130, size: "max" }), (texts) => {
        expect(run(texts)).toEqual({ rows: texts, shown: texts.map((_, i) => i + 1) });
      }),
      RUNS,
    );
  });

  it("every line is shown or inside a named range, and the last is shown", () => {
    fc.assert(
      fc.property(log, maxBytes, index, (texts, maxBytes, firstNumber) => {
        const { rows, shown } = run(texts, { maxBytes, firstNumber });
        const carried: number[] = [];
        let next = firstNumber;
        for (const row of rows.filter((row) => !REPEATS.test(row))) {
          const [count, from, to] = GAP.exec(row)?.slice(1).map(Number) ?? [];
          if (count) expect([from, to]).toEqual([next, (next += count) - 1]);
          else {
            if (!row.includes(" chars clipped]")) expect(row).toBe(texts[next - firstNumber]);
            carried.push(next++);
          }
        }
        expect(next).toBe(firstNumber + texts.length);
        expect(shown).toEqual(carried);
        expect(rows.find((row) => GAP.test(row)) ?? "read ").toContain("read ");
        if (texts.length > 0) expect(shown.at(-1)).toBe(next - 1);
      }),
      RUNS,
    );
  });

  it("the rows fit any size", () => {
    fc.assert(
      fc.property(log, fc.oneof(fc.nat(1000), maxBytes), (texts, maxBytes) => {
        expect(Buffer.byteLength(textOf(texts, { maxBytes }))).toBeLessThanOrEqual(maxBytes);
      }),
      RUNS,
    );
  });

  const json = (i: number, level: number): string =>
    JSON.stringify({ level, time: 1.8e12 + i * 7, id: (i * 2654435761 + 2 ** 44).toString(16), user: name(i % 9) });
  it.each<[string, (i: number, isRare: boolean) => string]>([
    ["line", (i, isRare) => (isRare ? "cache was flushed" : request(i))],
    ["status", (i, isRare) => request(i, { status: isRare ? 500 : [200, 200, 304][i % 3] })],
    ["level", (i, isRare) => request(i, { level: isRare ? "NOTICE" : "INFO" })],
    ["slow time", (i, isRare) => request(i, isRare ? { ms: 9000 } : {})],
    ["slow fraction", (i, isRare) => `query ${i} took ${isRare ? 0.9 : (1 + (i % 40)) / 1000}s`],
    ["empty reply", (i, isRare) => `sent ${isRare ? 0 : 4000 + ((i * 37) % 3000)} bytes to client ${i}`],
    ["verdict", (i, isRare) => `test ${name(i)} ... ${isRare ? "skipped" : "ok"}`],
    ["user among many", (i, isRare) => `${clock(i)} login by ${isRare ? "root" : name(i % 30)}`],
    ["JSON value", (i, isRare) => json(i, isRare ? 40 : 30)],
    ["value in Chinese", (i, isRare) => `处理请求${i}状态${isRare ? 502 : 200}耗时${i % 40}毫秒`],
    ["word in Russian", (i, isRare) => `Заказ ${i} ${isRare ? "отменён" : "оплачен"}`],
  ])("a planted rare %s is always shown, and the rest folds", (_, line) => {
    const planted = fc.uniqueArray(index, { minLength: 1, maxLength: 3 });
    fc.assert(
      fc.property(fc.integer({ min: 300, max: 2000 }), planted, (count, planted) => {
        const places = planted.map((place) => place % count);
        const { rows, shown } = run(times(count, (i) => line(i, places.includes(i))));
        for (const place of places) expect(shown).toContain(place + 1);
        expect(rows.length).toBeLessThan(60);
      }),
      { ...RUNS, numRuns: 25 },
    );
  });
});
