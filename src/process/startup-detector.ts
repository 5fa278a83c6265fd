import { PORT_POLL_MS, WATCHER_INTERVAL_MS } from "../limits.ts";
import type { ProcessLog } from "../logs/process-log.ts";
import type { LaunchPlan } from "./launch-plan.ts";

/** The process, as its detector sees it. */
export interface Starter {
  log: ProcessLog;
  /** Milliseconds since the spawn. */
  now(): number;
  listensOn(port: number): Promise<boolean>;
  onReady(): void;
  onRunaway(error: Error): void;
}

/** Decides when a process has started: after a silence, or once its pattern and its port both hold. */
export class StartupDetector {
  /** Milliseconds from the spawn to the moment it was ready. */
  readyAt: number | undefined;
  /** The longest gap between two outputs before then. */
  maxGapMs = 0;
  readonly pending = new Set<"silence" | "pattern" | "port">();
  private lastOutputAt: number | undefined;
  private waiters = 0;
  private timer: NodeJS.Timeout | undefined;
  private isStopped = false;
  private readonly plan: LaunchPlan;
  private readonly starter: Starter;

  constructor(plan: LaunchPlan, starter: Starter) {
    this.plan = plan;
    this.starter = starter;
    const { readyPattern, readyPort } = plan;
    if (readyPattern) {
      this.pending.add("pattern");
      starter.log.watch(readyPattern, (outcome) => {
        if (outcome instanceof Error) this.dropPattern(outcome);
        else this.meet("pattern");
      });
    }
    if (readyPort !== undefined) this.awaitPort(readyPort, PORT_POLL_MS);
    if (this.pending.size === 0) this.awaitSilence();
  }

  noteOutput(now: number): void {
    if (this.readyAt !== undefined) return;
    this.maxGapMs = Math.max(this.maxGapMs, now - (this.lastOutputAt ?? now));
    this.lastOutputAt = now;
  }

  /** The port is polled quickly only while someone waits. */
  async whileWaiting<T>(wait: Promise<T>): Promise<T> {
    this.waiters++;
    try {
      return await wait;
    } finally {
      this.waiters--;
    }
  }

  stop(): void {
    this.isStopped = true;
    clearTimeout(this.timer);
  }

  private get silenceLeftMs(): number {
    return (this.lastOutputAt ?? 0) + this.plan.quietMs - this.starter.now();
  }

  /** One timer for each silence that might have been, not one for each chunk. */
  private awaitSilence(): void {
    this.pending.add("silence");
    // The immediate lets output be read that was waiting while pi was busy.
    this.after(this.silenceLeftMs, () =>
      setImmediate(() => (this.silenceLeftMs > 0 ? this.awaitSilence() : this.meet("silence"))),
    );
  }

  private awaitPort(port: number, delayMs: number): void {
    this.pending.add("port");
    const poll = async (): Promise<void> => {
      if (await this.starter.listensOn(port)) this.meet("port");
      else if (this.waiters > 0) this.awaitPort(port, PORT_POLL_MS);
      else this.awaitPort(port, Math.min(delayMs * 2, WATCHER_INTERVAL_MS));
    };
    this.after(delayMs, () => void poll());
  }

  private dropPattern(error: Error): void {
    this.pending.delete("pattern");
    if (this.plan.readyPort === undefined) this.awaitSilence();
    this.starter.onRunaway(error);
    this.meet("pattern");
  }

  private meet(condition: "silence" | "pattern" | "port"): void {
    this.pending.delete(condition);
    if (this.pending.size > 0 || this.isStopped) return;
    this.readyAt = this.starter.now();
    this.starter.onReady();
  }

  private after(delayMs: number, step: () => void): void {
    if (!this.isStopped) this.timer = setTimeout(step, Math.max(0, Math.ceil(delayMs))).unref();
  }
}
