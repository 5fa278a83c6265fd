// Milliseconds that each tool call takes inside pi.
import { setTimeout as sleep } from "node:timers/promises";
import { inputFile } from "./inputs.js";
import { callMs, median, timed, withPi } from "./meter.js";

const name = "p0";
const act = (action, more) => ["process", { action, ...more }];
const logs = (query) => ["process_logs", { name, ...query }];
const QUICK = { command: "echo up; exec sleep 120", ready_pattern: "up" };

const READS = {
  list_processes: ["list_processes"],
  "process_logs, all": logs(),
  "process_logs, tail 100": logs({ tail: 100 }),
  "process_logs, grep with no match": logs({ grep: "panic: \\w+" }),
  "process_logs, grep with context": logs({ grep: "END", context: 3, tail: 1 }),
  "process_logs, the first 100 lines": logs({ start: 1, end: 100 }),
  "process_logs, nothing unread": logs({ unread: true }),
  "process alert": act("alert", { id: name, alertOnSuccess: true }),
  "process list": act("list"),
  "process output": act("output", { id: name }),
  "process logs": act("logs", { id: name }),
  "process write": act("write", { id: name, input: "hello\n" }),
};
/** Leaves the list as it found it. */
const CYCLE = {
  start_process: ["start_process", { name: "extra", ...QUICK }],
  restart_process: ["restart_process", { name: "extra" }],
  kill_process: ["kill_process", { name: "extra" }],
  "process start": act("start", { name: "extra", command: QUICK.command }),
  "process kill": act("kill", { id: "extra" }),
  "process wait, ended": act("wait", { id: "extra" }),
  "process clear": act("clear"),
  "start_process, tty": ["start_process", { name: "extra", ...QUICK, tty: true }],
  "kill_process, tty": ["kill_process", { name: "extra" }],
};

/** `count` includes the process that CYCLE adds. */
const calls = (column, count, producer) => (note) =>
  withPi(async (pi) => {
    const command = `${producer()}; echo END; exec cat >/dev/null`;
    for (let index = 0; index < count - 1; index++) {
      await pi.call("start_process", { name: `p${index}`, command, ready_pattern: "^END" });
    }
    const rows = { ...READS, ...CYCLE };
    const samples = Object.fromEntries(Object.keys(rows).map((row) => [row, []]));
    for (let turn = 0; turn < 7; turn++) {
      for (const [row, call] of Object.entries(rows)) {
        // A model takes far longer than this between two calls.
        if (row in CYCLE) await sleep(150);
        samples[row].push(await callMs(pi.call(...call)));
      }
    }
    for (const row in rows) note(row, column, await median(7, (turn) => samples[row][turn]));
    note("/reload", column, await median(3, () => timed(() => pi.prompt("/again"))));
    note("pi's exit", column, await timed(pi.quit));
  });

export const measures = {
  empty: calls("empty log", 2, () => "true"),
  full: calls("full log", 2, () => `cat ${inputFile("server log", 2)}`),
  wide: calls("8 KB lines", 2, () => `cat ${inputFile("8 KB lines")}`),
  many: calls("50 full logs", 50, () => `cat ${inputFile("server log", 2)}`),
};
