import { expect, it } from "vitest";
import { print } from "../helpers/engine.ts";
import { KEY, numbers, withLines } from "./open-dialog.ts";

it("filters as the reader types, live, and drops a filter that found nothing", async () => {
  const { run, lines, press, screen, close } = await withLines(30);
  press("/", "3");
  expect(screen()).toContain("Searching");
  await expect.poll(lines).toEqual(["3", "13", "23", "30"]);
  press("\r");
  print(run, "x3 X\nother\n");
  await expect.poll(lines).toEqual(["3", "13", "23", "30", "x3 X"]);
  press("/", "q");
  await expect.poll(screen).toMatch(/No line matches.*Filter: 3q/s);
  press(KEY.escape);
  expect([lines().at(-1), close.mock.calls]).toEqual(["other", []]);
});

it("leaves the hit in mid-screen at Esc, jumps with n and N, and closes at the next Esc", async () => {
  const { lines, press, screen, painted, cursorLine, close } = await withLines(400);
  press("/", "7", "7", "\r");
  await expect.poll(lines).toEqual(["77", "177", "277", "377"]);
  press(KEY.up, KEY.escape);
  expect(lines()).toEqual(numbers(273, 282));
  expect(screen()).toContain("/77: 3 of 4 found");
  expect(painted()).toContain("2\x1b[7m77\x1b[27m");
  const visited = ["n", "n", "N", KEY.up, "n", KEY.down, "N"].map((key) => (press(key), cursorLine()));
  expect(visited).toEqual(["377", "77", "377", "376", "377", "378", "377"]);
  expect(close).not.toHaveBeenCalled();
  press(KEY.escape);
  expect(close).toHaveBeenCalled();
});

it.each([
  ["error|warn", ["ERROR a.b", "warn [vite] axb"]],
  ["^\\d$", ["1"]],
  ["[vite]", ["warn [vite] axb"]],
  ["a.b", ["ERROR a.b"]],
  ["a.b\x12", ["ERROR a.b", "warn [vite] axb"]],
  ["c:\\dir", ["C:\\dir (x|"]],
  ["(x|", ["C:\\dir (x|"]],
])("takes %j as a regex only if it looks like one, or after Ctrl+R", async (typed, found) => {
  const { run, lines, press } = await withLines(1);
  print(run, "ERROR a.b\nwarn [vite] axb\nC:\\dir (x|\n");
  press("/", ...typed);
  await expect.poll(lines).toEqual(found);
});

it("gives up a regex that runs away", async () => {
  const { run, press, screen } = await withLines(1);
  print(run, `${"a".repeat(60)}!\n`);
  press("/", "\x1b[200~(a+)+$\x1b[201~");
  await expect.poll(screen).toContain("too slow");
});

it("searches the files too, and keeps only the newest matches", async () => {
  const { press, screen, lines } = await withLines(300_000);
  press("/", "1");
  await expect.poll(screen).toContain("10000+ found");
  press(..."23$", KEY.home, "^");
  await expect.poll(lines).toEqual(["123"]);
});

it("forgets a match on an unfinished line that has changed", async () => {
  const { run, press, lines } = await withLines(1);
  print(run, "building");
  press("/", ..."build");
  await expect.poll(lines).toEqual(["building"]);
  print(run, "\rfinished\n");
  await expect.poll(lines).toEqual([]);
});
