import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { makeEngine } from "../helpers/engine.ts";

const ARROW_MODE = String.raw`stty raw; printf '\033[?1h'`;
const PASTE_MODE = String.raw`stty raw; printf '\033[?2004h'`;
const LONG_LINE = `${"é".repeat(5000)}\n`;

it.each([
  ["arrows", "stty raw", { keys: ["Up", "Escape", "a"] }, "\x1b[A\x1ba"],
  ["arrows in application mode", ARROW_MODE, { keys: ["Up", "Tab"] }, "\x1bOA\t"],
  ["flat lines in paste mode", PASTE_MODE, { input: "a\nb\n" }, "a\rb\r"],
  ["indented lines in paste mode", PASTE_MODE, { input: "if a:\n  b\n" }, "\x1b[200~if a:\r  b\x1b[201~\r"],
  ["a line longer than the kernel's buffer", "true", { input: LONG_LINE }, LONG_LINE],
  ["half a line and the end", "true", { input: "half", end: true }, "half"],
])("types %s as the program expects", async (_what, setUp, typed, received) => {
  const { start, act, cwd } = makeEngine();
  await start({ name: "a", command: `${setUp}; echo up; cat >got`, tty: true, ready_pattern: "up" });
  await act({ action: "write", id: "a", timeout: 0, ...typed });
  const got = join(cwd, "got");
  await expect.poll(() => existsSync(got) && readFileSync(got, "utf8")).toBe(received);
});
