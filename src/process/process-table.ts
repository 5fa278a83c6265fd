import { closeSync, openSync, readSync, readdirSync } from "node:fs";
import { WorkSlice, shared } from "../waiting.ts";
import { runSystem, runSystemSync } from "./system.ts";

/** A live process of this machine. Zombies are left out. */
export interface ProcessEntry {
  pid: number;
  ppid: number;
  pgid: number;
  /** Its start time, which tells it from a later process with the same pid. */
  born: string;
}

/** The reads give undefined where the system cannot be asked. */
export interface ProcessTable {
  read(): Promise<ProcessEntry[] | undefined>;
  readSync(): ProcessEntry[] | undefined;
  /** One process, where that is much cheaper than all. */
  readOne?(pid: number): ProcessEntry | undefined;
}

const statBuffer = Buffer.alloc(1024);

function readStat(pid: number): ProcessEntry | undefined {
  let fd: number | undefined;
  try {
    fd = openSync(`/proc/${pid}/stat`, "r");
    const stat = statBuffer.toString("latin1", 0, readSync(fd, statBuffer, 0, statBuffer.length, 0));
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ", 20);
    // A zombie's other threads may still run, and hold its ports.
    const isDead = (fields[0] === "Z" || fields[0] === "X") && Number(fields[17]) <= 1;
    return isDead ? undefined : { pid, ppid: Number(fields[1]), pgid: Number(fields[2]), born: fields[19] ?? "" };
  } catch {
    return undefined;
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}

function listPids(): number[] | undefined {
  try {
    return readdirSync("/proc").map(Number).filter(Boolean);
  } catch {
    return undefined;
  }
}

export const procTable: ProcessTable = {
  read: shared(async () => {
    const pids = listPids();
    if (!pids?.length) return undefined;
    const entries: ProcessEntry[] = [];
    const slice = new WorkSlice();
    for (const pid of pids) {
      const entry = readStat(pid);
      if (entry) entries.push(entry);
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
  ...["pid", "ppid", "pgid", "stat", "lstart"].flatMap((key) => ["-o", `${key}=`]),
];

function parsePs(output: string | undefined): ProcessEntry[] | undefined {
  if (!output) return undefined;
  return output.split("\n").flatMap((row) => {
    const [pid, ppid, pgid, state, ...born] = row.trim().split(/\s+/);
    if (!state || state.startsWith("Z")) return [];
    return { pid: Number(pid), ppid: Number(ppid), pgid: Number(pgid), born: born.join("") };
  });
}

export const psTable: ProcessTable = {
  read: shared(async () => parsePs(await runSystem("ps", PS_ARGS))),
  readSync: () => parsePs(runSystemSync("ps", PS_ARGS)),
};

export const systemTable = process.platform === "linux" ? procTable : psTable;
