import { randomInt } from "node:crypto";
import { readProc } from "./proc-files.ts";
import type { ProcessEntry } from "./process-table.ts";
import { runSystem } from "./system.ts";

// A mark is a random number that proves descent after a daemon has cut its links. On Linux it is inherited as a
// resource limit that the kernel no longer uses, because programs such as Redis overwrite their environment.

const VARIABLE = "PI_PROCESS_MARK_";
const IN_TEXT = new RegExp(`(?<=${VARIABLE})\\d+(?==)|(?<=Max file locks {1,20})\\d+`, "g");

/** Gives, for each process, text that holds its marks. */
export type MarkSource = (pids: number[]) => Promise<string[]>;

export function newMark(): number {
  return randomInt(2 ** 30, 2 ** 31);
}

/** Shell code that marks the shell. bash and dash have different letters for the limit. The quotes keep this code from reading as a mark in `ps`. */
export function markCommand(mark: number, platform: string = process.platform): string {
  return platform === "linux"
    ? `{ ulimit -S -x ${mark} || ulimit -S -w ${mark}; } 2>/dev/null`
    : `export "${VARIABLE}${mark}"=1`;
}

export const procMarks: MarkSource = (pids) => Promise.resolve(pids.map((pid) => readProc(`${pid}/limits`) ?? ""));

export const psMarks: MarkSource = async (pids) => {
  const output = await runSystem("ps", ["eww", "-o", "pid=", "-o", "command=", "-p", pids.join()]);
  const rows = new Map(output?.split("\n").map((row) => [parseInt(row), row]));
  return pids.map((pid) => rows.get(pid) ?? "");
};

/** The marks of the machine's processes. Each process is read once. */
export class Marks {
  private known = new Map<string, Promise<number[]>>();
  private readonly byScan = new WeakMap<ProcessEntry[], Promise<number[][]>>();
  private readonly source: MarkSource;

  constructor(source: MarkSource) {
    this.source = source;
  }

  /** Those of a scan's entries that bear the mark. All trees that share the scan share the work. */
  async bearers(mark: number, scan: ProcessEntry[]): Promise<ProcessEntry[]> {
    if (!this.byScan.has(scan)) this.byScan.set(scan, this.read(scan));
    const marks = await this.byScan.get(scan);
    return scan.filter((_, index) => marks?.[index]?.includes(mark));
  }

  private read(scan: ProcessEntry[]): Promise<number[][]> {
    const keyOf = ({ pid, born }: ProcessEntry): string => `${pid}:${born}`;
    const unread = scan.filter((entry) => !this.known.has(keyOf(entry)));
    const texts = unread.length > 0 ? this.source(unread.map(({ pid }) => pid)) : Promise.resolve([]);
    const marksOf = async (entry: ProcessEntry): Promise<number[]> =>
      (await texts)[unread.indexOf(entry)]?.match(IN_TEXT)?.map(Number) ?? [];
    this.known = new Map(scan.map((entry) => [keyOf(entry), this.known.get(keyOf(entry)) ?? marksOf(entry)]));
    return Promise.all(this.known.values());
  }
}

export const systemMarks = new Marks(process.platform === "linux" ? procMarks : psMarks);
