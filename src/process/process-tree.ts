import { join } from "node:path";
import { systemTable, type ProcessEntry, type ProcessTable } from "./process-table.ts";
import { runSystem, runSystemSync } from "./system.ts";

/** Bounds the chase of a program that forks faster than we freeze, or that we may not signal. */
const MAX_FREEZE_ROUNDS = 8;

/** A shell and what it started. */
export interface ProcessTree {
  /** What the watchdog must end: "-pgid", and "pid:born" for each stray. */
  readonly targets: string[];
  /** From now on the shell's pid may be given to another process. */
  shellExited(): void;
  /** While `stopping`, descendants outside the group are adopted as they are found. */
  isAlive(stopping: boolean): Promise<boolean>;
  /** The live members and their descendants, or undefined where they cannot be listed. */
  pids(): Promise<number[] | undefined>;
  signal(signal: NodeJS.Signals): Promise<void>;
  killSync(): void;
}

/** `onChange` is called when the targets change. */
export function createTree(pid: number, onChange: () => void): ProcessTree {
  return process.platform === "win32" ? new WindowsTree(pid) : new GroupTree(pid, onChange);
}

/** A process group, and the strays: its descendants in other groups that a stop has found. */
export class GroupTree implements ProcessTree {
  /** Undefined once the group was seen to end, after which its number may be anyone's. */
  private pgid: number | undefined;
  private hasShell = true;
  private member: ProcessEntry | undefined;
  private strays = new Map<number, string>();
  private readonly onChange: () => void;
  private readonly table: ProcessTable;

  constructor(pgid: number, onChange: () => void, table: ProcessTable = systemTable) {
    this.pgid = pgid;
    this.onChange = onChange;
    this.table = table;
  }

  get targets(): string[] {
    const strays = [...this.strays].map(([pid, born]) => `${pid}:${born}`);
    return this.pgid ? [`-${this.pgid}`, ...strays] : strays;
  }

  shellExited(): void {
    this.hasShell = false;
  }

  async isAlive(stopping: boolean): Promise<boolean> {
    if (this.hasShell) return true;
    if (!stopping && this.hasKnownMember()) return true;
    // A member that forks and exits during a scan hides its child from that scan, but not from the next.
    for (let scans = 0; scans < 2; scans++) {
      if (!this.signalGroup(0)) this.pgid = undefined;
      if (!this.pgid && this.strays.size === 0) return false;
      const found = await this.find();
      if (!found) return this.pgid !== undefined;
      if (stopping) this.adopt(found);
      this.member = found.find(({ pgid }) => pgid === this.pgid);
      if (found.length > 0) return true;
    }
    this.pgid = undefined;
    return false;
  }

  async pids(): Promise<number[] | undefined> {
    return (await this.find())?.map(({ pid }) => pid);
  }

  /** Freezes the tree while it is listed, so that nothing forks out of reach, and thaws it with the signal pending. */
  async signal(signal: NodeJS.Signals): Promise<void> {
    this.signalGroup("SIGSTOP");
    const frozen = new Set<number>();
    for (let round = 0, before = -1; round < MAX_FREEZE_ROUNDS && frozen.size > before; round++) {
      before = frozen.size;
      const found = await this.find();
      if (!found) break;
      this.adopt(found);
      for (const pid of this.strays.keys()) if (send(pid, "SIGSTOP")) frozen.add(pid);
    }
    this.signalAll(frozen, signal);
    if (signal !== "SIGSTOP" && signal !== "SIGKILL") this.signalAll(frozen, "SIGCONT");
  }

  killSync(): void {
    if (this.hasShell) this.signalGroup("SIGSTOP");
    this.adopt(this.select(this.table.readSync() ?? [], this.hasShell));
    this.signalAll(this.strays.keys(), "SIGKILL");
  }

  private hasKnownMember(): boolean {
    const now = this.member && this.table.readOne?.(this.member.pid);
    return now !== undefined && now.born === this.member?.born && now.pgid === this.pgid;
  }

  private async find(): Promise<ProcessEntry[] | undefined> {
    const { hasShell } = this;
    const entries = await this.table.read();
    return entries && this.select(entries, hasShell);
  }

  private select(entries: ProcessEntry[], hadShell: boolean): ProcessEntry[] {
    // A pid is not given out while a group bears it, so a new process with the shell's pid means that ours has ended.
    if (!hadShell && entries.some(({ pid }) => pid === this.pgid)) this.pgid = undefined;
    const found = new Set<ProcessEntry>();
    const childrenOf = new Map<number, ProcessEntry[]>();
    for (const entry of entries) {
      if (entry.pgid === this.pgid || this.strays.get(entry.pid) === entry.born) found.add(entry);
      else if (!childrenOf.get(entry.ppid)?.push(entry)) childrenOf.set(entry.ppid, [entry]);
    }
    for (const { pid } of found) for (const child of childrenOf.get(pid) ?? []) found.add(child);
    return [...found];
  }

  private adopt(found: ProcessEntry[]): void {
    const before = this.targets.join();
    this.strays = new Map(found.filter(({ pgid }) => pgid !== this.pgid).map(({ pid, born }) => [pid, born]));
    if (this.targets.join() !== before) this.onChange();
  }

  private signalAll(strays: Iterable<number>, signal: NodeJS.Signals): void {
    for (const pid of strays) send(pid, signal);
    this.signalGroup(signal);
  }

  private signalGroup(signal: NodeJS.Signals | 0): boolean {
    return this.pgid !== undefined && send(-this.pgid, signal);
  }
}

/** Whether the target exists. */
function send(target: number, signal: NodeJS.Signals | 0): boolean {
  // 0 is our own group, 1 is init and -1 is everything.
  if (!(Math.abs(target) > 1)) return false;
  try {
    return process.kill(target, signal);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

/** Windows has no groups and no polite signal for console programs: taskkill ends the tree while its shell lives. */
class WindowsTree implements ProcessTree {
  readonly targets: string[] = [];
  private hasShell = true;
  private readonly taskkill: [string, string[]];

  constructor(pid: number) {
    const program = join(process.env.SystemRoot ?? "C:\\Windows", "System32", "taskkill.exe");
    this.taskkill = [program, ["/PID", String(pid), "/T", "/F"]];
  }

  shellExited(): void {
    this.hasShell = false;
  }

  isAlive(): Promise<boolean> {
    return Promise.resolve(this.hasShell);
  }

  pids(): Promise<undefined> {
    return Promise.resolve(undefined);
  }

  async signal(): Promise<void> {
    if (this.hasShell) await runSystem(...this.taskkill);
  }

  killSync(): void {
    if (this.hasShell) runSystemSync(...this.taskkill);
  }
}
