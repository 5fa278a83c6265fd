import { formatLabel, oneLine } from "../format.ts";
import { MAX_PROCESSES } from "../limits.ts";
import type { ProcessRecord } from "./process-record.ts";

// The manager's errors. Each names the cause and the next step.

export function unknownProcess(id: string, records: ProcessRecord[]): Error {
  const known = records.map(formatLabel).join(", ");
  return new Error(
    `Process "${oneLine(id)}" not found. ${known ? `Use one of: ${known}.` : "There are no processes."}`,
  );
}

export function nameTaken(holder: ProcessRecord): Error {
  return new Error(
    `A process named ${formatLabel(holder)} is already running (PID ${holder.pid}). ` +
      "Restart it, kill it first, or choose another name.",
  );
}

export function tooManyProcesses(records: ProcessRecord[]): Error {
  const finished = records.filter((record) => !record.isLive).map(formatLabel);
  const advice = finished.length
    ? `Remove the finished ones with process action=clear: ${finished.join(", ")}.`
    : "All are running: kill one first.";
  return new Error(`The limit of ${MAX_PROCESSES} processes is reached. ${advice}`);
}

export function portTaken(port: number, holder: ProcessRecord | undefined): Error {
  const who = holder ? `process ${formatLabel(holder)}` : "another program";
  return new Error(`Port ${port} is already in use by ${who}, so nothing was started. Stop that, or use another port.`);
}

export function survivedKill(record: ProcessRecord): Error {
  return new Error(
    `Process ${formatLabel(record)} is still alive after SIGKILL (PID ${record.pid}). ` +
      "It may belong to another user or be stuck on a device. It stays listed; tell the user.",
  );
}

export function shuttingDown(): Error {
  return new Error("The processes are being shut down, so nothing was started.");
}
