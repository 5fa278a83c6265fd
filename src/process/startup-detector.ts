import { PORT_WAIT_MS } from "../limits.ts";
import { LOG_START } from "../logs/log-position.ts";
import type { LogLine } from "../types.ts";
import type { Subject } from "./conditions.ts";
import type { Conditions } from "./definition.ts";
import type { Startup } from "./run.ts";

type Condition = "silence" | "pattern" | "port";

/** Decides when a process has started: after a silence, or once its pattern and its port both hold. */
export class StartupDetector implements Startup {
  readyAt: number | undefined;
  maxGapMs = 0;
  match: LogLine | undefined;
  failure: Error | undefined;
  readonly pending = new Set<Condition>();
  private lastOutputAt: number | undefined;
  private timer: NodeJS.Timeout | undefined;
  private isStopped = false;
  private readonly conditions: Conditions;
  private readonly run: Pick<Subject, "log" | "elapsedMs">;
  private readonly onChange: (failure?: Error) => void;

  constructor(conditions: Conditions, run: StartupDetector["run"], onChange: StartupDetector["onChange"]) {
    this.conditions = conditions;
    this.run = run;
    this.onChange = onChange;
    const { readyPattern, readyPort } = conditions;
    if (readyPattern) {
      this.pending.add("pattern");
      run.log.watches.watch({ matcher: readyPattern, since: LOG_START }, (outcome) => this.onPattern(outcome));
    }
    if (readyPort !== undefined) this.pending.add("port");
    if (this.pending.size === 0) this.awaitSilence();
  }

  noteOutput(now: number): void {
    if (this.readyAt !== undefined) return;
    this.maxGapMs = Math.max(this.maxGapMs, now - (this.lastOutputAt ?? now));
    this.lastOutputAt = now;
  }

  meet(condition: Condition): void {
    if (!this.pending.delete(condition) || this.pending.size > 0 || this.isStopped) return;
    clearTimeout(this.timer);
    this.readyAt = this.run.elapsedMs;
    this.onChange();
  }

  stop(): void {
    this.isStopped = true;
    clearTimeout(this.timer);
  }

  private get silenceLeftMs(): number {
    return (this.lastOutputAt ?? 0) + this.conditions.quietMs - this.run.elapsedMs;
  }

  /** Re-arms one timer when it fires, to avoid a timer for each chunk. */
  private awaitSilence(): void {
    this.pending.add("silence");
    this.after(this.silenceLeftMs, () => (this.silenceLeftMs > 0 ? this.awaitSilence() : this.meet("silence")));
  }

  private onPattern(outcome: LogLine | Error): void {
    if (outcome instanceof Error) {
      if (this.conditions.readyPort === undefined) this.awaitSilence();
      this.onChange((this.failure = outcome));
    } else {
      this.match = outcome;
      // Models fill in 0 for a number that they mean to leave out.
      if (this.conditions.readyPort === 0) this.after(PORT_WAIT_MS, () => this.meet("port"));
    }
    this.meet("pattern");
  }

  /** The immediate lets output be read that was waiting while pi was busy. */
  private after(delayMs: number, step: () => void): void {
    if (!this.isStopped) this.timer = setTimeout(() => setImmediate(step), Math.max(0, Math.ceil(delayMs))).unref();
  }
}
