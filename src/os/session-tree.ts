import { systemMarks, type Marks } from "./marks.ts";
import { systemTable, type ProcessEntry, type ProcessTable } from "./process-table.ts";
import { sendSignal, type ProcessTree } from "./process-tree.ts";

/** Bounds the chase of a program that forks faster than we freeze, or that we may not signal. */
const MAX_FREEZE_ROUNDS = 8;
export const SHELL_PROGRAM = /^-?(?:ba|da|a|z|k|fi|t?c)?sh$/;

export interface TreeRoot {
  /** The pid of the session's leader, which is also the session's and the first group's number. */
  sid: number;
  /** On a terminal the leader is a helper of ours, and no member. */
  isTerminal: boolean;
  mark: number | undefined;
  /** Gets "pid:born" for each member that only we know of. */
  onOwnedChange: (owned: string[]) => void;
}

/** The members of a session, the daemons that it adopted, and all that their parent links and groups reach. */
export class SessionTree implements ProcessTree {
  members: ProcessEntry[] | undefined = [];
  /** Undefined once the session was seen to end, after which its number may be anyone's. */
  private sid: number | undefined;
  private hasLeader = true;
  private wasEmpty = false;
  /** Start times by pid. During a stop it takes every member, because their parents are about to go. */
  private owned = new Map<number, string>();
  /** The groups that the present stop has signalled. */
  private signalled: Set<number> | undefined;
  private readonly root: TreeRoot;
  private readonly table: ProcessTable;
  private readonly marks: Marks;

  constructor(root: TreeRoot, table: ProcessTable = systemTable, marks: Marks = systemMarks) {
    this.root = root;
    this.sid = root.sid;
    this.table = table;
    this.marks = marks;
  }

  leaderExited(): void {
    this.hasLeader = false;
  }

  async survey(): Promise<ProcessEntry[]> {
    const entries = await this.scan();
    const { mark, sid } = this.root;
    if (!entries || mark === undefined) return [];
    const members = new Set(this.members);
    const isOutside = (entry: ProcessEntry): boolean =>
      !members.has(entry) && ![1, sid, process.pid].includes(entry.pid);
    const bearers = (await this.marks.bearers(mark, entries)).filter(isOutside);
    if (bearers.length === 0) return [];
    // A server that was there before, such as pm2, may hand a client's environment to a child of its own.
    const strangers = entries.filter((entry) => isOutside(entry) && !bearers.includes(entry));
    const theirs = withRelatives(strangers, bearers);
    return bearers.filter((entry) => !theirs.has(entry));
  }

  adopt(entries: readonly ProcessEntry[]): void {
    this.members = [...(this.members ?? []), ...entries];
    this.own([...this.members.filter(({ pid }) => this.owned.has(pid)), ...entries]);
  }

  async isAlive(): Promise<boolean> {
    if (!this.signalled && this.members?.some((member) => this.isStillMember(member))) return true;
    await this.scan();
    return this.members ? this.members.length > 0 : this.sid !== undefined && sendSignal(-this.sid, 0);
  }

  beginStop(): void {
    this.signalled = new Set();
  }

  async signalNext(signal: NodeJS.Signals): Promise<void> {
    const { sid, signalled } = this;
    if (sid !== undefined && !signalled?.has(sid)) await this.signalGroups(signal, () => [sid]);
    const members = this.members ?? [];
    if (members.some(({ pgid }) => signalled?.has(pgid))) return;
    const pids = new Set(members.map(({ pid }) => pid));
    const orphans = members.filter(({ ppid }) => !pids.has(ppid)).map(({ pgid }) => pgid);
    await this.signalGroups(signal, () => orphans);
  }

  async signalRest(signal: NodeJS.Signals): Promise<void> {
    await this.scan();
    await this.signalGroups(signal, () => this.groups);
  }

  killSync(): void {
    if (this.sid && this.hasLeader) sendSignal(-this.sid, "SIGSTOP");
    this.beginStop();
    this.select(this.table.readSync(), this.hasLeader);
    for (const pgid of this.groups) sendSignal(-pgid, "SIGKILL");
  }

  private get groups(): number[] {
    return [...(this.sid === undefined ? [] : [this.sid]), ...(this.members ?? []).map(({ pgid }) => pgid)];
  }

  /** Freezes the groups while the tree is listed, so that nothing forks out of reach, and thaws them with the signal pending. */
  private async signalGroups(signal: NodeJS.Signals, wanted: () => number[]): Promise<void> {
    const signalled = (this.signalled ??= new Set());
    const frozen: number[] = [];
    for (let round = 0; round < MAX_FREEZE_ROUNDS; round++) {
      const fresh = [...new Set(wanted())].filter((pgid) => !signalled.has(pgid));
      if (fresh.length === 0) break;
      for (const pgid of fresh) {
        signalled.add(pgid);
        if (sendSignal(-pgid, "SIGSTOP")) frozen.push(pgid);
      }
      await this.scan();
    }
    for (const pgid of frozen) {
      sendSignal(-pgid, signal === "SIGTERM" && this.isInteractiveShell(pgid) ? "SIGHUP" : signal);
      if (signal !== "SIGSTOP" && signal !== "SIGKILL") sendSignal(-pgid, "SIGCONT");
    }
  }

  /** Such a shell ignores SIGTERM, and ends as it would when its window is closed. */
  private isInteractiveShell(pgid: number): boolean {
    const leader = this.members?.find(({ pid }) => pid === pgid);
    return this.root.isTerminal && leader !== undefined && leader.sid !== pgid && SHELL_PROGRAM.test(leader.program);
  }

  private isStillMember({ pid, born }: ProcessEntry): boolean {
    const now = this.table.readOne?.(pid);
    return now?.born === born && this.isRoot(now);
  }

  private isHelper({ pid }: ProcessEntry): boolean {
    return this.root.isTerminal && pid === this.root.sid;
  }

  private isRoot({ pid, pgid, sid, born }: ProcessEntry): boolean {
    return sid === this.sid || pgid === this.sid || this.owned.get(pid) === born;
  }

  private async scan(): Promise<ProcessEntry[] | undefined> {
    const { hasLeader } = this;
    const entries = await this.table.read();
    this.select(entries, hasLeader);
    return entries;
  }

  private select(entries: ProcessEntry[] | undefined, hadLeader: boolean): void {
    if (!entries) return (this.members = undefined);
    // A pid is not given out while a session bears it, so a new process with the leader's pid means that ours has ended.
    if (!hadLeader && entries.some(({ pid }) => pid === this.sid)) this.sid = undefined;
    const roots = entries.filter((entry) => this.isRoot(entry));
    // A member that forks and exits during a scan hides its child from that scan, but not from the next.
    const isEmpty = !hadLeader && !roots.some(({ sid, pgid }) => sid === this.sid || pgid === this.sid);
    if (isEmpty && this.wasEmpty) this.sid = undefined;
    this.wasEmpty = isEmpty;
    this.members = [...withRelatives(roots, entries)].filter((entry) => !this.isHelper(entry));
    // A daemon's children are kept too, so that they stay known if it dies.
    const isOutside = ({ sid, pgid }: ProcessEntry): boolean => sid !== this.sid && pgid !== this.sid;
    if (this.signalled || this.owned.size > 0) this.own(this.members.filter(isOutside));
  }

  private own(entries: ProcessEntry[]): void {
    const list = (): string[] => [...this.owned].map(([pid, born]) => `${pid}:${born}`);
    const before = list().join();
    this.owned = new Map(entries.map(({ pid, born }) => [pid, born]));
    if (list().join() !== before) this.root.onOwnedChange(list());
  }
}

/** For each list, its processes under their parent's pid and under the negated number of their group. */
const relativesIn = new WeakMap<ProcessEntry[], Map<number, ProcessEntry[]>>();

/** The roots, and those of `entries` that their children and their groups lead to. */
function withRelatives(roots: ProcessEntry[], entries: ProcessEntry[]): Set<ProcessEntry> {
  let relatives = relativesIn.get(entries);
  if (!relatives) {
    relativesIn.set(entries, (relatives = new Map<number, ProcessEntry[]>()));
    for (const entry of entries) {
      for (const key of [entry.ppid, -entry.pgid]) if (!relatives.get(key)?.push(entry)) relatives.set(key, [entry]);
    }
  }
  const found = new Set(roots);
  const keys = new Set(roots.flatMap(({ pid, pgid }) => [pid, -pgid]));
  for (const key of keys) {
    for (const entry of relatives.get(key) ?? []) {
      found.add(entry);
      keys.add(entry.pid).add(-entry.pgid);
    }
  }
  return found;
}
