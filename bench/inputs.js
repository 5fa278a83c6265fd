import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Inputs and peers are kept here between runs. */
export const CACHE = join(tmpdir(), `pi-processes-bench-${process.getuid()}`);
mkdirSync(CACHE, { recursive: true, mode: 0o700 });

/** The line with this index, for each kind of output. */
export const SHAPES = {
  "server log": (i) =>
    i % 97 === 0
      ? `\x1b[31mERROR\x1b[0m db: connect ECONNREFUSED 127.0.0.1:5432 (attempt ${i}) ✗\n`
      : `2027-01-02T10:00:${i % 60}.${i % 1000}Z INFO http GET /api/items/${(i * 7919) % 100_000} 200 ${i % 83}ms ${"x".repeat(i % 41)}\n`,
  "2-byte lines": (i) => `${i % 10}\n`,
  "8 KB lines": (i) => `${`{"item":${i},"state":"done"}, `.repeat(400).slice(0, 8000)}\n`,
  colours: (i) =>
    `\x1b[2m${i}\x1b[22m \x1b[1;36m[vite]\x1b[0m \x1b[32mhmr update\x1b[39m \x1b[2m/src/${i}.tsx\x1b[0m\r\n`,
  CJK: (i) => `${i} ${"ビルドが完了しました。构建完成 🎉 ".repeat(1 + (i % 9))}\n`,
  redraws: (i) => `\r\x1b[K[${"#".repeat(i % 40).padEnd(40)}] ${i % 100}%${i % 5000 === 4999 ? "\n" : ""}`,
};

/** A file of at least so many megabytes of one shape. */
export function inputFile(shape, megabytes = 100) {
  const file = join(CACHE, `${shape.replaceAll(" ", "-")}-${megabytes}.log`);
  if (existsSync(file)) return file;
  const lines = Array.from({ length: shape === "8 KB lines" ? 131 : 10_000 }, (_, i) => SHAPES[shape](i)).join("");
  writeFileSync(file, lines.repeat(Math.ceil((megabytes * 2 ** 20) / Buffer.byteLength(lines))));
  return file;
}
