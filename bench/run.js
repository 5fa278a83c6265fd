// Usage: npm run bench -- [--rounds 3] [SUITE | SUITE/MEASURE]...   The method is in docs/performance.md.
import { cpus, release, totalmem } from "node:os";
import { parseArgs } from "node:util";
import { HOST } from "../src/__tests__/helpers/host.js";

const SUITES = ["peers", "floods", "calls", "backlog", "dialog", "endurance"];

/** The median of a cell's rounds, but the worst of a stall or a count of survivors: one leak in three is a leak. */
function summarize(list, label) {
  const sorted = list.toSorted((a, b) => a - b);
  return Number(sorted.at(/worst|left running/.test(label) ? -1 : sorted.length >> 1).toPrecision(3));
}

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
  const samples = {};
  const note = (row, column, value) => ((samples[row] ??= {})[column] ??= []).push(value);
  for (let round = 0; round < rounds; round++) {
    for (const measure of only ? [measures[only]] : Object.values(measures)) await measure(note);
  }
  console.log(`\n${suite}`);
  const mapValues = (object, change) =>
    Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));
  console.table(
    mapValues(samples, (cells, row) => mapValues(cells, (list, column) => summarize(list, `${row} ${column}`))),
  );
}
