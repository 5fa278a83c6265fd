import { Script, createContext, type Context } from "node:vm";
import { PATTERN_TIME_LIMIT_MS } from "../limits.ts";

/** A sound pattern needs a small part of this, so only a slow one builds up excess time. */
const FAIR_MS_PER_CHAR = 0.0005;
/** The share of the time between searches by which the excess shrinks. */
const RECOVERY_SHARE = 0.1;

const call = new Script("work()");
let context: Context | undefined;

/** Stops a pattern that runs away on one line, or is slow on all of them. */
export class TimeLimit {
  /** Time that earlier searches took beyond their fair share. It counts against the limit. */
  private excessMs = 0;
  private lastSearchAt = 0;

  /** Gives whether `work`, which searches so many characters and may be run twice, ended in time. */
  run(work: () => void, chars: number): boolean {
    this.excessMs = Math.max(0, this.excessMs - (performance.now() - this.lastSearchAt) * RECOVERY_SHARE);
    // The limit goes by the clock, so a search that was mostly kept off the CPU gets a second try.
    const isDone = this.attempt(work) || (this.excessMs < PATTERN_TIME_LIMIT_MS / 2 && this.attempt(work));
    this.lastSearchAt = performance.now();
    this.excessMs -= chars * FAIR_MS_PER_CHAR;
    return isDone;
  }

  /** Waiting for a busy machine adds no excess. */
  private attempt(work: () => void): boolean {
    const cpuBefore = process.cpuUsage();
    let workMs = Infinity;
    // V8 takes a function that is written straight into a property for long-lived, and would keep the texts with it.
    const timedWork = (): void => {
      const began = performance.now();
      work();
      workMs = performance.now() - began;
    };
    context ??= createContext();
    context.work = timedWork;
    try {
      call.runInContext(context, { timeout: Math.max(1, Math.ceil(PATTERN_TIME_LIMIT_MS - this.excessMs)) });
    } catch {
      // The limit can also strike just after the work, so `workMs` decides.
    }
    context.work = undefined;
    const { user, system } = process.cpuUsage(cpuBefore);
    this.excessMs += Math.min(workMs, (user + system) / 1000);
    return workMs < Infinity;
  }
}
