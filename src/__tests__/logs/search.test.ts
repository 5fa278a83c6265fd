import { readFileSync, rmSync, truncateSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, it, onTestFinished } from "vitest";
import { LineMatcher } from "../../logs/line-matcher.ts";
import { LogFiles } from "../../logs/log-files.ts";
import { ProcessLog } from "../../logs/process-log.ts";
import { queryLogs } from "../../tools/results/query-logs.ts";
import { scratchFolder } from "../helpers/children.ts";
import { feed, logOf } from "../helpers/engine.ts";

function logWithFiles() {
  const folder = scratchFolder();
  const files = new LogFiles(folder, "proc_1");
  onTestFinished(() => files.remove());
  return { log: new ProcessLog(files), files, folder };
}
const grep = (pattern) => new LineMatcher("grep", pattern);
const facts = ({ number, time, stream, text }) => ({ number, time, stream, text });

it("agrees with a plain array, in memory and through the files", async () => {
  const count = fc.integer({ min: 1, max: 300 });
  const position = fc.oneof(
    fc.record({ head: count }),
    fc.record({ tail: count }),
    fc.tuple(fc.integer({ min: 1, max: 30_000 }), count).map(([start, length]) => ({ start, end: start + length })),
  );
  const burst = fc.record({
    size: fc.integer({ min: 1, max: 9000 }),
    stream: fc.constantFrom("stdout", "stderr"),
    perChunk: fc.constantFrom(1, 7, 9000),
    isFlushed: fc.boolean(),
  });
  const pattern = fc.option(fc.constantFrom("7$", "^1.3", "none", "(?i)LINE 12|line 99"));
  await fc.assert(
    fc.asyncProperty(
      fc.array(burst, { maxLength: 6, size: "max" }),
      position,
      pattern,
      async (bursts, query, source) => {
        const [{ log, files }, all] = [logWithFiles(), []];
        for (const { size, stream, perChunk, isFlushed } of bursts) {
          for (let left = size; left > 0; left -= perChunk) {
            const time = all.length;
            const lines = Array.from({ length: Math.min(left, perChunk) }, (_, index) => all.length + index + 1);
            all.push(...lines.map((number) => ({ number, time, stream, text: `${number} line ${number}` })));
            feed(log, lines.map((number) => `${number} \x1b[1mli\x1b[mne ${number}\r\n`).join(""), stream, time);
          }
          if (isFlushed) await files.flush();
        }
        const { head = Infinity, tail = Infinity, start = 1, end = Infinity } = query;
        const regex = new RegExp(source?.replace("(?i)", "") ?? "", "i");
        const reached = (source || query.start ? all : all.slice(-10_000)).slice(start - 1, end);
        const { lines, missing } = await queryLogs(log, { ...query, grep: source ? grep(source) : undefined });
        const expected = reached.filter(({ text }) => regex.test(text));
        expect([lines.map(facts), missing]).toEqual([expected.slice(0, head).slice(-tail), undefined]);
      },
    ),
    { seed: 2, numRuns: 14 },
  );
});

it("gives each match its context once, and counts only matches for tail", async () => {
  const log = logOf("a\nb\nX\nc\nX\nd\ne\nf\nX\n");
  const numbers = async (query) =>
    (await queryLogs(log, { grep: grep("X"), context: 1, ...query })).lines.map(({ number }) => number);
  expect(await numbers({})).toEqual([2, 3, 4, 5, 6, 8, 9]);
  expect(await numbers({ head: 2 })).toEqual([2, 3, 4, 5, 6]);
  expect(await numbers({ tail: 1 })).toEqual([8, 9]);
});

describe("evicted lines", () => {
  it("keep a quiet stream's tail through the other's flood", () => {
    const { log } = logWithFiles();
    feed(log, "e1\ne2\n", "stderr");
    feed(log, "y\n".repeat(500_000));
    feed(log, "last", "stderr");
    expect(Array.from(log.tailOf("stderr", 100), ({ text }) => text)).toEqual(["last", "e2", "e1"]);
  });

  it("read as they did, when they were cut, redrawn or endless", async () => {
    const { log, files } = logWithFiles();
    feed(log, `${"x".repeat(3_000_000)}\n${"step\r".repeat(500_000)}done\n${"é".repeat(5000)}\nshort\n`);
    const before = log.tail(4);
    feed(log, "y\n".repeat(500_000));
    await files.flush();
    expect((await queryLogs(log, { start: 1, end: 4 })).lines).toEqual(before);
    expect((await queryLogs(log, { grep: grep("none") })).sawCutLines).toBe(true);
    expect((await queryLogs(log, { grep: grep("none"), start: 300_000 })).sawCutLines).toBe(false);
  });

  it("outlast a temp cleaner, and are named when the files have lost them", async () => {
    const { log, files, folder } = logWithFiles();
    feed(log, `needle\n${"y\n".repeat(500_000)}`);
    await files.flush();
    rmSync(`${folder}/proc_1-stderr.log`);
    expect((await queryLogs(log, { grep: grep("needle") })).lines).toHaveLength(1);
    truncateSync(`${folder}/proc_1-stdout.log`);
    const { lines, missing } = await queryLogs(log, { grep: grep("needle") });
    expect([lines, missing[0]]).toEqual([[], 1]);
  });

  it("are searched in one stream's file after the other's has rotated", async () => {
    const { log, files } = logWithFiles();
    feed(log, "early needle\n", "stderr");
    const megabyte = `${"y".repeat(1023)}\n`.repeat(1024);
    for (let count = 0; count < 132; count++) {
      feed(log, megabyte);
      await files.flush();
    }
    const { lines, missing } = await queryLogs(log, { grep: grep("needle") });
    expect([lines.map(({ text }) => text), missing, log.oldest]).toEqual([["early needle"], [2, 65_537], log.first]);
  });
});

it("holds little of a log of long lines in memory, and still gives all 10 000", async () => {
  const { log, files } = logWithFiles();
  const before = process.memoryUsage().arrayBuffers;
  const line = Buffer.from(`${"x".repeat(7999)}\n`);
  for (let count = 0; count < 10_000; count++) {
    feed(log, line);
    await files.open("stdout").congestion;
  }
  globalThis.gc();
  await expect.poll(() => process.memoryUsage().arrayBuffers - before).toBeLessThan(20 * 2 ** 20);
  expect([log.first, log.line(1).text.length]).toEqual([1, 7999]);
});

it("builds the combined file when it is asked for, and keeps it current", async () => {
  const { log, folder } = logWithFiles();
  const path = `${folder}/proc_1-combined.log`;
  feed(log, "out 1\nhalf");
  feed(log, "err 1\n", "stderr");
  feed(log, ` done\n${"y\n".repeat(300_000)}`);
  expect(() => readFileSync(path)).toThrow(/ENOENT/);
  expect(await log.describeFile("combined")).toBe(path);
  const expected = `out 1\nerr 1\nhalf done\n${"y\n".repeat(300_000)}`;
  expect(readFileSync(path, "utf8") === expected).toBe(true);
  feed(log, "err 2\n", "stderr");
  await expect.poll(() => readFileSync(path, "utf8") === `${expected}err 2\n`).toBe(true);
});
