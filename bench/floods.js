// What output of many kinds costs pi. Each is 100 MB unless it says otherwise.
import { SHAPES, inputFile } from "./inputs.js";
import { gated, underLoad, withPi } from "./meter.js";

const cat = (shape, megabytes) => `cat ${inputFile(shape, megabytes)}`;
const ARMED = { alertOnPattern: "panic: \\w+|FATAL" };

const flood = (row, producer, more) => (note) =>
  withPi(async (pi) => {
    await pi.call("process", { action: "start", name: "load", command: gated(producer()), ...more });
    for (const [column, value] of Object.entries(await underLoad(pi))) note(row, column, value);
  });

const FLOODS = [
  ...Object.keys(SHAPES).map((shape) => [shape, () => cat(shape)]),
  ["no newline", () => "head -c 100M /dev/zero"],
  ["both streams", () => `${cat("server log", 50)} >&2 & ${cat("server log", 50)}; wait`],
  ...Object.keys(SHAPES).map((shape) => [`${shape}, pattern armed`, () => cat(shape), ARMED]),
  ["server log, pattern with no word", () => cat("server log"), { alertOnPattern: " [45]\\d\\d \\d{4}" }],
  ["server log, (?i) pattern", () => cat("server log"), { alertOnPattern: "(?i)fatal|exception" }],
  ...Object.keys(SHAPES).map((shape) => [`${shape}, 20 MB on a terminal`, () => cat(shape, 20), { tty: true }]),
  ["1 GB", () => `for i in 0 1 2 3 4 5 6 7 8 9; do ${cat("server log")}; done`],
];

export const measures = Object.fromEntries(FLOODS.map((each) => [each[0], flood(...each)]));
