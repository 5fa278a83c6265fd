import { existsSync, mkdirSync, readFileSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { Block } from "../../logs/block.ts";
import { LogFile } from "../../logs/log-file.ts";
import { scratchFolder } from "../helpers/children.ts";

function write(file, text) {
  const block = Block.take();
  file.write(block.add(Buffer.from(text)));
  block.release();
}

it("rotates between writes, keeps one predecessor, and removes both", async () => {
  const folder = scratchFolder();
  const file = new LogFile(join(folder, "log"), 10);
  for (const line of ["first\n", "second\n", "third\n"]) write(file, line);
  await file.flush();
  expect([file.path, file.predecessor].map((path) => readFileSync(path, "utf8"))).toEqual(["third\n", "second\n"]);
  expect(statSync(file.path).mode & 0o777).toBe(0o600);
  expect([file.read(0, 6), String(file.read(6, 19))]).toEqual([undefined, "second\nthird\n"]);
  file.remove();
  expect(readdirSync(folder)).toEqual([]);
});

it("asks the reader to wait while writes are queued", async () => {
  const file = new LogFile(join(scratchFolder(), "log"));
  const texts = [..."abcdef"].map((letter) => letter.repeat(300_001));
  for (const text of texts) write(file, text);
  expect(file.congestion).toBeInstanceOf(Promise);
  expect(String(file.read(300_000, 300_003))).toBe("abb");
  await file.flush();
  expect(file.congestion).toBeUndefined();
  expect(readFileSync(file.path, "utf8") === texts.join("")).toBe(true);
});

it("keeps the reason when it cannot open or rotate, and takes no more", async () => {
  const folder = scratchFolder();
  const unopened = new LogFile(join(folder, "missing/log"));
  write(unopened, "lost");
  await unopened.flush();
  expect([unopened.failure, existsSync(unopened.path)]).toEqual([expect.stringMatching(/ENOENT/), false]);

  const file = new LogFile(join(folder, "log"), 4);
  mkdirSync(`${file.path}.1`);
  for (const line of ["one\n", "two\n", "six\n"]) write(file, line);
  await file.flush();
  expect([file.failure, readFileSync(file.path, "utf8")]).toEqual([expect.stringMatching(/EISDIR/), "one\n"]);
});
