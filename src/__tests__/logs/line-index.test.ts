import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { LineIndex } from "../../logs/line-index.ts";
import { LogFile } from "../../logs/log-file.ts";
import { scratchFolder } from "../helpers/children.ts";

const PAIRS = 10_000;

/** Two lines of stdout and one of stderr by turns, in more arrivals than memory holds. */
function filledIndex(file?) {
  const index = new LineIndex(() => file);
  for (let pair = 1; pair <= PAIRS; pair++) {
    index.add("stdout", 2, pair === 5 ? 1 : 0, pair * 20, pair);
    index.add("stderr", 1, 0, pair * 7, pair);
  }
  return index;
}

it("reads old pages back from its file", () => {
  const file = new LogFile(join(scratchFolder(), "index"));
  onTestFinished(() => file.remove());
  const index = filledIndex(file);
  for (const pair of [1, 2, 256, 257, 3000, PAIRS]) {
    expect(index.byNumber(pair * 3)).toMatchObject({
      stream: "stderr",
      time: pair,
      start: pair * 7 - 7,
      end: pair * 7,
    });
    expect([index.numberOf("stdout", pair * 2), index.numberOf("stderr", pair)]).toEqual([pair * 3 - 1, pair * 3]);
  }
  const ranges = [
    [1, 12],
    [13, 14],
    [15, PAIRS * 3],
  ];
  expect(ranges.map(([from, to]) => index.hasCutLines(from, to))).toEqual([false, true, false]);
});

it("names the lines of a page that is lost, and keeps the recent ones", () => {
  const index = filledIndex();
  expect([index.byNumber(1), index.numberOf("stderr", 1), index.pageAround(1)]).toEqual([
    undefined,
    undefined,
    [1, 768],
  ]);
  expect([index.byNumber(PAIRS * 3)?.time, index.pageAround(PAIRS * 3)[1]]).toEqual([PAIRS, PAIRS * 3]);
});
