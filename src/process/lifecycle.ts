import { KILL_FORCE_RESOLVE_MS, STOP_POLL_MAX_MS, WATCHER_INTERVAL_MS } from "../limits.ts";
import { nameProcess } from "../os/process-table.ts";
import type { ProcessTree } from "../os/process-tree.ts";
import type { LiveStatus, NamedProcess, ShellExit, Stopper } from "../types.ts";
import { Changes, shared, until } from "../waiting.ts";
import { classify, isAnswerToStop, type Ending } from "./ending.ts";

/** Members that last this long after their shell have a life of their own. */
const OUTLIVE_MS = 300;
const MAX_NAMED_ESCAPEES = 8;

export interface LifeOwner {
  isServer: boolean;
  isReady(): boolean;
  /** Adopts the escaped descendants that listen on a port. */
  adoptListeners(): Promise<void>;
  onStatus(): void;
  /** The shell has ended, and other members live on. */
  onOutlived(): void;
  /** Runs between the end of the tree and `onEnd`. */
  wrapUp(): Promise<void>;
  onEnd(): void;
}

/** Follows a tree from its spawn to its end, and brings that end about. */
export class Lifecycle {
  liveStatus: LiveStatus = "running";
  stoppedBy: Stopper | null = null;
  wasForced = false;
  /** Comes before `ending`, which also waits for the last output. */
  isTreeGone = false;
  ending: (Ending & { runtimeMs: number }) | undefined;
  /** How the shell ended, once other members have outlived it. */
  outlivedShell: ShellExit | null = null;
  leftRunning: NamedProcess[] = [];
  /** Once the shell is gone, no event tells when the rest is: this looks now, and then ever more rarely. */
  readonly check = shared(() => this.look());
  private readonly spawnedAt = performance.now();
  private readonly changes = new Changes();
  private shell: { exit: ShellExit; at: number; mayHaveDaemonized: boolean } | undefined;
  private stopSignal: NodeJS.Signals | undefined;
  private pollMs = 1;
  private poll: NodeJS.Timeout | undefined;
  private readonly tree: ProcessTree;
  private readonly owner: LifeOwner;

  constructor(tree: ProcessTree, owner: LifeOwner) {
    this.tree = tree;
    this.owner = owner;
  }

  get elapsedMs(): number {
    return performance.now() - this.spawnedAt;
  }

  noteShellExit(exit: ShellExit): void {
    const { isServer } = this.owner;
    const mayHaveDaemonized = isServer && exit.code === 0 && !this.owner.isReady() && !this.stoppedBy;
    // It has survived the stop, and now fails for a reason of its own.
    if (this.liveStatus === "terminate_timeout" && !isAnswerToStop(exit)) this.stoppedBy = null;
    this.shell = { exit, at: this.elapsedMs, mayHaveDaemonized };
    this.pollMs = 1;
    void this.check();
  }

  /** Signals the tree and waits. Gives whether it ended in time. */
  async kill(signal: NodeJS.Signals, timeoutMs: number, by: Stopper): Promise<boolean> {
    // A tree that has ended by itself keeps that reason, and gets no signal.
    if (this.shell) await this.check();
    const before = { status: this.liveStatus, stoppedBy: this.stoppedBy, signal: this.stopSignal };
    if (this.beginStop(signal, by)) await this.signal(signal);
    // The group goes first, so that a supervisor can stop its own children.
    if (!(await this.endsWithin(timeoutMs / 2)) && signal === "SIGTERM") await this.tree.signalRest(signal);
    if (!(await this.endsWithin(timeoutMs / 2))) await this.check();
    if (this.isTreeGone) return this.endsWithin(KILL_FORCE_RESOLVE_MS);
    if (this.stopSignal !== signal) return false;
    if (signal === "SIGTERM" || signal === "SIGKILL") return (this.setStatus("terminate_timeout"), false);
    // Other signals, such as SIGHUP, often ask for something else than an end.
    [this.stoppedBy, this.stopSignal] = [before.stoppedBy, before.signal];
    return (this.setStatus(before.status), false);
  }

  /** SIGTERM, then SIGKILL after the grace. Gives whether the tree ended. */
  async stop(graceMs: number, by: Stopper): Promise<boolean> {
    return (await this.kill("SIGTERM", graceMs, by)) || this.kill("SIGKILL", KILL_FORCE_RESOLVE_MS, by);
  }

  killSync(): void {
    if (this.beginStop("SIGKILL", "caller")) this.tree.killSync();
    void this.check();
  }

  private beginStop(signal: NodeJS.Signals, by: Stopper): boolean {
    if (this.isTreeGone) return false;
    this.stoppedBy ??= by;
    this.wasForced ||= signal === "SIGKILL";
    // A second SIGTERM during a stop makes many programs skip their cleanup.
    if (signal !== this.stopSignal || this.liveStatus !== "terminating") this.tree.beginStop();
    this.stopSignal = signal;
    this.pollMs = 1;
    this.setStatus("terminating");
    return true;
  }

  private async signal(signal: NodeJS.Signals): Promise<void> {
    await (signal === "SIGTERM" ? this.tree.signalNext(signal) : this.tree.signalRest(signal));
    void this.check();
  }

  private async endsWithin(timeoutMs: number): Promise<boolean> {
    return (await until(this.changes, () => this.ending && true, { timeoutMs })) === true;
  }

  private async look(): Promise<void> {
    const { shell, tree } = this;
    if (!shell || this.isTreeGone) return;
    if (!(await tree.isAlive())) {
      const escaped = await this.adoptDaemons(
        shell.mayHaveDaemonized && (!this.owner.isReady() || !this.outlivedShell),
      );
      if (escaped) return this.finish(shell.exit, escaped);
    }
    const isStopping = this.liveStatus === "terminating";
    if (isStopping && this.stopSignal) await tree.signalNext(this.stopSignal);
    const outlivedMs = this.elapsedMs - shell.at;
    if (!this.outlivedShell && !this.stoppedBy && outlivedMs > OUTLIVE_MS) {
      this.outlivedShell = shell.exit;
      this.owner.onOutlived();
    }
    this.pollMs = Math.min(this.pollMs * 1.5, isStopping ? STOP_POLL_MAX_MS : WATCHER_INTERVAL_MS);
    clearTimeout(this.poll);
    this.poll = setTimeout(() => void this.check(), this.pollMs).unref();
  }

  /** Gives the pids that have escaped, or undefined if the tree has members after all. */
  private async adoptDaemons(adoptsAll: boolean): Promise<number[] | undefined> {
    const escaped = await this.tree.survey();
    if (escaped.length > 0 && adoptsAll) this.tree.adopt(escaped);
    else if (escaped.length > 0 && this.owner.isServer) await this.owner.adoptListeners();
    return this.tree.members?.length ? undefined : escaped.map(({ pid }) => pid);
  }

  private setStatus(status: LiveStatus): void {
    if (status === this.liveStatus) return;
    this.liveStatus = status;
    this.owner.onStatus();
  }

  private async finish(exit: ShellExit, escaped: number[]): Promise<void> {
    clearTimeout(this.poll);
    this.isTreeGone = true;
    const ending = { ...classify(exit, this.stoppedBy !== null), runtimeMs: this.elapsedMs };
    this.leftRunning = await Promise.all(escaped.slice(0, MAX_NAMED_ESCAPEES).map(nameProcess));
    await this.owner.wrapUp();
    this.ending = ending;
    this.owner.onEnd();
    this.changes.emit();
  }
}
