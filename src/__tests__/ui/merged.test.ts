import fc from "fast-check";
import { expect, it, vi } from "vitest";
import { Viewport } from "../../ui/dialog/viewport.ts";
import { MergedLines } from "../../ui/lines/merged-lines.ts";
import { HOLD } from "../helpers/children.ts";
import { makeEngine } from "../helpers/engine.ts";
import { KEY, numbers, openDialog, printAt } from "./open-dialog.ts";

/** Two processes that have printed the numbers in turn. */
async function inTurn(count) {
  const engine = makeEngine();
  for (const name of ["web", "api"]) await engine.spawn(name, HOLD);
  const [runs, began] = [engine.core.runs(), Date.now()];
  const print = (number) => printAt(runs[number % 2], began + Number(number), `${number}\n`);
  numbers(1, count).forEach(print);
  const dialog = openDialog(engine);
  dialog.press("m");
  return { ...dialog, runs, print };
}

it("merges the logs by time at m, and holds its place while more comes", async () => {
  const { press, lines, screen, print } = await inTurn(100);
  expect(lines()).toEqual(numbers(91, 100));
  expect(screen()).toMatch(/\d\d:\d\d:\d\d\.\d{3} api │ 99 .*\n.* web │ 100 /);
  press(KEY.pageUp);
  print(101);
  expect(lines()).toEqual(numbers(81, 90));
  press(KEY.home, KEY.pageDown);
  expect(lines()).toEqual(numbers(11, 20));
  press(KEY.end);
  print(102);
  expect(lines()).toEqual(numbers(93, 102));
});

it("follows a search across processes, and unmerges on the cursor's line", async () => {
  const { press, lines, screen, cursorLine } = await inTurn(100);
  press("/", ..."^5[01]", "\r");
  await expect.poll(lines).toEqual(["50", "51"]);
  press(KEY.escape);
  expect(lines()).toEqual(numbers(47, 56));
  press("N");
  expect(cursorLine()).toBe("50");
  press("n", "m");
  expect([cursorLine(), screen()]).toEqual(["51", expect.stringContaining("[◐ api]")]);
});

it("names the process of each inserted line", async () => {
  const { press, inserted } = await inTurn(4);
  press(KEY.shiftUp, "\r");
  expect(inserted()).toEqual({ heading: "Output of the processes (merged lines):", text: "api | 3\nweb | 4" });
});

it("reads little more than the rows in sight", async () => {
  const { press, runs, screen } = await inTurn(2000);
  const reads = runs.map(({ log }) => vi.spyOn(log, "line"));
  press(KEY.pageUp, KEY.home, KEY.end);
  screen();
  for (const { mock } of reads) expect(mock.calls.length).toBeLessThan(150);
});

const logs = fc.array(fc.array(fc.nat(20), { minLength: 1 }), { minLength: 1, maxLength: 6 });

function sourcesOf(times) {
  const entries = times.map((log, run) => log.map((time, number) => ({ run, number, time })));
  const sources = entries.map((log) => ({ count: log.length, at: (at) => log[at], indexOf: ({ number }) => number }));
  return { entries: entries.flat(), sources };
}

it("gives the order of a stable sort, from wherever it is asked", () => {
  const check = (times, picks) => {
    const { entries, sources } = sourcesOf(times.map((log) => log.toSorted((a, b) => a - b)));
    const sorted = entries.sort((a, b) => a.time - b.time);
    const merged = new MergedLines(sources);
    for (const index of picks.map((pick) => pick % sorted.length)) {
      if (index % 2) expect(merged.indexOf(sorted[index])).toBe(index);
      expect(merged.at(index)).toBe(sorted[index]);
    }
  };
  fc.assert(fc.property(logs, fc.array(fc.nat()), check), { seed: 7, numRuns: 300 });
});

it("lets the reader reach both ends a line at a time, however the times are out of order", () => {
  const check = (times, height) => {
    const { entries, sources } = sourcesOf(times);
    const page = () => ({ lines: new MergedLines(sources), height, rowsOf: () => 1 });
    const viewport = new Viewport();
    const press = (step) => (viewport.moveLines(page(), step, false), viewport.layout(page()));
    for (let presses = 0; presses < 3 * entries.length; presses++) press(-1);
    expect(viewport.locate(page()).cursor.index).toBe(0);
    for (let presses = 0; presses < 3 * entries.length; presses++) press(1);
    expect(viewport.isFollowing).toBe(true);
  };
  fc.assert(fc.property(logs, fc.integer({ min: 1, max: 12 }), check), { seed: 8, numRuns: 300 });
});
