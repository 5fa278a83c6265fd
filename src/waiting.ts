import { setImmediate as nextTurn } from "node:timers/promises";
import { WORK_SLICE_MS } from "./limits.ts";
import type { WaitOptions } from "./types.ts";

export type Interruption = "timeout" | "aborted";

/** The longest delay that a timer takes. */
export const MAX_TIMER_MS = 2 ** 31 - 1;

/** Something that can be waited on. `onChange` returns a function that unsubscribes. */
export interface Observable {
  onChange(listener: () => void): () => void;
}

/** A list of listeners. */
export class Changes implements Observable {
  private readonly listeners = new Set<() => void>();

  readonly onChange = (listener: () => void): (() => void) => {
    const own = (): void => listener();
    this.listeners.add(own);
    return () => void this.listeners.delete(own);
  };

  readonly emit = (): void => {
    for (const listener of [...this.listeners]) listener();
  };
}

/** Settles as `work` does, unless time runs out or the caller aborts first. Its timer keeps Node running meanwhile. */
export function within<T>(work: Promise<T>, { timeoutMs, signal }: WaitOptions): Promise<T | Interruption> {
  let release: (() => void) | undefined;
  const interrupted = new Promise<Interruption>((resolve) => {
    const abort = (): void => resolve("aborted");
    // After pi was suspended, timers fire before waiting output is read. The immediate comes after that read.
    const timer = timeoutMs < Infinity ? setTimeout(() => setImmediate(resolve, "timeout"), timeoutMs) : undefined;
    if (signal?.aborted) abort();
    signal?.addEventListener("abort", abort);
    release = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
    };
  });
  return Promise.race([work, interrupted]).finally(release);
}

/** Waits for `work`, or until the caller aborts. The work goes on. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T | Interruption> {
  return within(work, { timeoutMs: MAX_TIMER_MS, signal });
}

/** Waits until `probe` gives a value. It is asked now and at each change. */
export function until<T>(
  source: Observable,
  probe: () => T | undefined,
  options: WaitOptions,
): Promise<T | Interruption> {
  let release: (() => void) | undefined;
  const found = new Promise<T>((resolve) => {
    const check = (): void => {
      const value = probe();
      if (value !== undefined) resolve(value);
    };
    release = source.onChange(check);
    check();
  });
  return within(found, options).finally(release);
}

/** Lets concurrent callers share one run of `work`. Each gets a run that began after its call, so none sees stale facts. */
export function shared<T>(work: () => Promise<T>): () => Promise<T> {
  let running: Promise<unknown> = Promise.resolve();
  let waiting: Promise<T> | undefined;
  const begin = (): Promise<T> => {
    waiting = undefined;
    return work();
  };
  return () => (running = waiting ??= running.then(begin, begin));
}

/** Splits long work into slices, between which pi gets its thread back. */
export class WorkSlice {
  private began = performance.now();

  get isSpent(): boolean {
    return performance.now() - this.began > WORK_SLICE_MS;
  }

  async next(): Promise<void> {
    await nextTurn();
    this.began = performance.now();
  }
}

/** Runs `work` soon after each request, but at most once an interval. There is no timer between requests. */
export class Throttle {
  private timer: NodeJS.Timeout | undefined;
  private ranAt: number;
  private readonly work: () => void;
  private readonly intervalMs: number;

  constructor(work: () => void, intervalMs: number, ranAt = -Infinity) {
    this.ranAt = ranAt;
    this.work = work;
    this.intervalMs = intervalMs;
  }

  readonly request = (): void => {
    this.timer ??= setTimeout(
      this.flush,
      Math.max(0, Math.ceil(this.ranAt + this.intervalMs - performance.now())),
    ).unref();
  };

  /** Runs a requested piece of work now. */
  readonly flush = (): void => {
    if (!this.timer) return;
    this.cancel();
    this.ranAt = performance.now();
    this.work();
  };

  cancel(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
  }
}
