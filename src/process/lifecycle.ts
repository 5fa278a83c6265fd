import { EventEmitter } from "node:events";
import { constants } from "node:os";
import { KILL_FORCE_RESOLVE_MS, STOP_POLL_MAX_MS, WATCHER_INTERVAL_MS } from "../limits.ts";
import type { LiveStatus, Stopper } from "../types.ts";
import { until } from "../waiting.ts";
import type { ProcessTree } from "./process-tree.ts";

const CRASH_SIGNALS: ReadonlySet<string> = new Set(["SIGSEGV", "SIGABRT", "SIGBUS", "SIGFPE", "SIGILL"]);

interface ShellExit {
  code: number | null;
  signal: NodeJS.Signals | null;
}

export interface Ending {
  status: "exited" | "killed";
  exitCode: number | null;
  signal: string | null;
  runtimeMs: number;
}

/** Follows a tree from its spawn to its end, and brings that end about. */
export class Lifecycle extends EventEmitter<{ change: []; end: [] }> {
  liveStatus: LiveStatus = "running";
  stoppedBy: Stopper | null = null;
  /** Whether a stop took SIGKILL. */
  forced = false;
  /** Comes before `ending`, which also waits for the last output. */
  isTreeGone = false;
  ending: Ending | undefined;
  private readonly spawnedAt = performance.now();
  private shellExit: ShellExit | undefined;
  private poll: NodeJS.Timeout | undefined;
  private readonly tree: ProcessTree;
  private readonly wrapUp: () => Promise<void>;

  /** `wrapUp` runs between the end of the tree and the "end" event. */
  constructor(tree: ProcessTree, wrapUp: () => Promise<void>) {
    super();
    this.setMaxListeners(0);
    this.tree = tree;
    this.wrapUp = wrapUp;
  }

  get runtimeMs(): number {
    return this.ending?.runtimeMs ?? performance.now() - this.spawnedAt;
  }

  noteShellExit(exit: ShellExit): void {
    this.shellExit = exit;
    this.tree.shellExited();
    void this.check();
  }

  /** Once the shell is gone, no event tells when the rest is: look now, and then ever more rarely. */
  async check(delayMs: number = 1): Promise<void> {
    if (!this.shellExit || this.isTreeGone) return;
    const isAlive = await this.tree.isAlive(this.stoppedBy !== null);
    clearTimeout(this.poll);
    if (!isAlive) return void this.finish(this.shellExit);
    const maxDelayMs = this.liveStatus === "terminating" ? STOP_POLL_MAX_MS : WATCHER_INTERVAL_MS;
    this.poll = setTimeout(() => void this.check(Math.min(delayMs * 1.5, maxDelayMs)), delayMs).unref();
  }

  /** Signals the tree and waits. Gives whether it ended in time; if not, the status is `terminate_timeout`. */
  async kill(signal: NodeJS.Signals, timeoutMs: number, by: Stopper): Promise<boolean> {
    // A tree that has ended by itself keeps that reason, and gets no signal.
    if (this.shellExit) await this.check();
    if (this.beginStop(signal, by)) await this.tree.signal(signal);
    void this.check();
    await until(this, () => this.ending, { timeoutMs });
    await this.check();
    if (this.isTreeGone) await until(this, () => this.ending, { timeoutMs: KILL_FORCE_RESOLVE_MS });
    else this.setStatus("terminate_timeout");
    return this.ending !== undefined;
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
    this.forced ||= signal === "SIGKILL";
    this.setStatus("terminating");
    return true;
  }

  private setStatus(status: LiveStatus): void {
    if (status === this.liveStatus) return;
    this.liveStatus = status;
    this.emit("change");
  }

  private async finish(exit: ShellExit): Promise<void> {
    if (this.isTreeGone) return;
    this.isTreeGone = true;
    const ending = classify(exit, this.stoppedBy !== null, this.runtimeMs);
    await this.wrapUp();
    this.ending = ending;
    this.emit("end");
    this.emit("change");
  }
}

/** A stop is a kill, whatever the code. A crash is a failure, with the code that a shell would give it. */
function classify({ code, signal }: ShellExit, wasStopped: boolean, runtimeMs: number): Ending {
  if (!wasStopped && signal && CRASH_SIGNALS.has(signal)) {
    return { status: "exited", exitCode: 128 + constants.signals[signal], signal, runtimeMs };
  }
  return { status: wasStopped || signal ? "killed" : "exited", exitCode: code, signal, runtimeMs };
}
