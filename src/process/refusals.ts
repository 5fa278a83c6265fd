import { describeEnding, describeProcess, formatLabel, oneLine } from "../format.ts";
import { MAX_PROCESSES } from "../limits.ts";
import type { NamedProcess } from "../types.ts";
import type { Run } from "./run.ts";

// The manager's errors. Each names the cause and the next step.

export function unknownProcess(id: string, records: Run[]): Error {
  const known = records.map(formatLabel).join(", ");
  return new Error(
    `Process "${oneLine(id)}" not found. ${known ? `Use one of: ${known}.` : "There are no processes."}`,
  );
}

export function nameTaken(holder: Run): Error {
  return new Error(
    `A process named ${formatLabel(holder)} is already running (PID ${holder.info().pid}). ` +
      "Restart it, kill it first, or choose another name.",
  );
}

export function tooManyProcesses(records: Run[]): Error {
  const finished = records.filter((record) => !record.isLive).map(formatLabel);
  const advice = finished.length
    ? `Remove the finished ones with process action=clear: ${finished.join(", ")}.`
    : "All are running: kill one first.";
  return new Error(`The limit of ${MAX_PROCESSES} processes is reached. ${advice}`);
}

export function portTaken(port: number, holder: Run | NamedProcess | undefined): Error {
  let who = "another program";
  if (holder) who = "pid" in holder ? `${who}, ${describeProcess(holder)}` : `process ${formatLabel(holder)}`;
  return new Error(`Port ${port} is already in use by ${who}, so nothing was started. Stop that, or use another port.`);
}

export function survivedKill(record: Run): Error {
  return new Error(
    `Process ${formatLabel(record)} is still alive after SIGKILL (PID ${record.info().pid}). ` +
      "It may belong to another user or be stuck on a device. It stays listed; tell the user.",
  );
}

export function shuttingDown(): Error {
  return new Error("The processes are being shut down, so nothing was started.");
}

export function cannotWrite(run: Run, problem: string): Error {
  return new Error(`Cannot write to ${formatLabel(run)}: ${problem}.`);
}

export function hasEnded(run: Run): Error {
  return cannotWrite(run, `it ${describeEnding(run.info())}. Start it again`);
}

export function interrupted(): Error {
  return new Error("The call was interrupted, so nothing was started.");
}

export function isDormant(name: string): Error {
  return new Error(`Process "${oneLine(name)}" was stopped with an earlier session, and has no log. Restart it.`);
}
