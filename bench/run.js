// Usage: npm run bench -- [--rounds 3] [SUITE | SUITE/MEASURE]...   The method is in docs/performance.md.
import { cpus, release, totalmem } from "node:os";
import { parseArgs } from "node:util";
import { HOST } from "../src/__tests__/helpers/host.js";

const SUITES = ["peers", "floods", "calls", "dialog", "endurance"];

if (HOST.isOld || process.platform !== "linux") {
  console.error("The benchmark reads /proc and runs the current pi. Run it on Linux with Node 22.19 or later.");
  process.exit(1);
}
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { rounds: { type: "string", default: "3" } },
});
const choices = (positionals.length > 0 ? positionals : SUITES).map((choice) => choice.split("/"));

const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
console.log(`${cpus().length} × ${cpus()[0].model}, ${memory}, Linux ${release()}`);
console.log(`Node ${process.version}, pi ${HOST.version}`);

for (const [suite, only] of choices) {
  if (!SUITES.includes(suite)) throw new Error(`No suite is named ${suite}. Use one of: ${SUITES.join(", ")}.`);
  const { measures, rounds = Number(values.rounds) } = await import(`./${suite}.js`);
  if (only && !measures[only]) throw new Error(`${suite} has only: ${Object.keys(measures).join(", ")}.`);
  const table = {};
  /** A cell is the best of its rounds, because a noisy machine only ever adds. */
  function note(row, column, value) {
    const cells = (table[row] ??= {});
    cells[column] = Math.min(cells[column] ?? Infinity, Number(value.toPrecision(3)));
  }
  for (let round = 0; round < rounds; round++) {
    for (const measure of only ? [measures[only]] : Object.values(measures)) await measure(note);
  }
  console.log(`\n${suite}`);
  console.table(table);
}
