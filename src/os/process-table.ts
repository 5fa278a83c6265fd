import { readFile } from "node:fs/promises";
import { basename } from "node:path";
import type { NamedProcess } from "../types.ts";
import { WorkSlice, shared } from "../waiting.ts";
import { listProc, readProc } from "./proc-files.ts";
import { runSystem, runSystemSync } from "./system.ts";

/** A live process of this machine. Zombies are left out. */
export interface ProcessEntry {
  pid: number;
  ppid: number;
  pgid: number;
  /** Its session, or 0 on macOS, whose `ps` does not tell. */
  sid: number;
  /** Its start time, which tells it from a later process with the same pid. */
  born: string;
  program: string;
  /** CPU time so far, in seconds. */
  cpu: number;
  /** Known only from `ps`. */
  uid?: number;
}

/** The reads give undefined where the system cannot be asked. They may leave out processes that are older than pi. */
export interface ProcessTable {
  read(): Promise<ProcessEntry[] | undefined>;
  readSync(): ProcessEntry[] | undefined;
  /** One process, where that is much cheaper than all. */
  readOne?(pid: number): ProcessEntry | undefined;
}

const TICKS_PER_SECOND = 100;
/** Too short a time for a pid to be freed and given out again. */
const OLD_PIDS_VALID_MS = 1000;

function readStat(pid: number): ProcessEntry | undefined {
  const stat = readProc(`${pid}/stat`);
  if (!stat) return undefined;
  const nameEnd = stat.lastIndexOf(")");
  const fields = stat.slice(nameEnd + 2).split(" ", 20);
  const field = (index: number): number => Number(fields[index]);
  // A zombie's other threads may still run, and hold its ports.
  if ((fields[0] === "Z" || fields[0] === "X") && field(17) <= 1) return undefined;
  const program = stat.slice(stat.indexOf("(") + 1, nameEnd);
  const cpu = (field(11) + field(12) + field(13) + field(14)) / TICKS_PER_SECOND;
  return { pid, ppid: field(1), pgid: field(2), sid: field(3), born: fields[19] ?? "", program, cpu };
}

export function listPids(): number[] | undefined {
  return listProc("")?.map(Number).filter(Boolean);
}

/** Processes that are older than pi cannot be ours, so a quick succession of scans reads them only once. */
let older = { pids: new Set<number>(), readAt: -Infinity, ownBirth: 0 };

export const procTable: ProcessTable = {
  read: shared(async () => {
    const pids = listPids();
    if (!pids?.length) return undefined;
    if (performance.now() - older.readAt > OLD_PIDS_VALID_MS) {
      older = { pids: new Set(), readAt: performance.now(), ownBirth: Number(readStat(process.pid)?.born) };
    }
    const entries: ProcessEntry[] = [];
    const slice = new WorkSlice();
    for (const pid of pids) {
      const entry = older.pids.has(pid) ? undefined : readStat(pid);
      if (!entry) continue;
      if (Number(entry.born) < older.ownBirth) older.pids.add(pid);
      else entries.push(entry);
      if (slice.isSpent) await slice.next();
    }
    return entries;
  }),
  readSync: () => listPids()?.flatMap((pid) => readStat(pid) ?? []),
  readOne: readStat,
};

/** One `-o` a column: in the BSDs an `=` takes the rest of its argument as the heading. */
export const PS_ARGS: string[] = [
  "-A",
  ...["pid", "ppid", "pgid", "sess", "stat", "uid", "time", "lstart", "ucomm"].flatMap((key) => ["-o", `${key}=`]),
];

function parsePs(output: string | undefined): ProcessEntry[] | undefined {
  if (!output) return undefined;
  return output.split("\n").flatMap((row) => {
    const [pid, ppid, pgid, sid, state, uid, time = "", ...rest] = row.trim().split(/\s+/);
    if (!state || state.startsWith("Z")) return [];
    const ids = { pid: Number(pid), ppid: Number(ppid), pgid: Number(pgid), sid: Number(sid), uid: Number(uid) };
    const cpu = time.split(/[:-]/).reduce((sum, part) => sum * 60 + Number(part), 0);
    return { ...ids, born: rest.slice(0, 5).join(""), program: basename(rest.slice(5).join(" ")), cpu };
  });
}

export const psTable: ProcessTable = {
  read: shared(async () => parsePs(await runSystem("ps", PS_ARGS))),
  readSync: () => parsePs(runSystemSync("ps", PS_ARGS)),
};

export const systemTable = process.platform === "linux" ? procTable : psTable;

export async function nameProcess(pid: number): Promise<NamedProcess> {
  const command =
    process.platform === "linux"
      ? await readFile(`/proc/${pid}/cmdline`, "utf8").catch(() => "")
      : await runSystem("ps", ["-o", "command=", "-p", String(pid)]);
  return { pid, command: (command ?? "").replaceAll("\0", " ").trim() };
}
