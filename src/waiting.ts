import { setImmediate as nextTurn } from "node:timers/promises";
import { MAX_SECONDS, WORK_SLICE_MS } from "./limits.ts";
import type { WaitOptions } from "./types.ts";

export type Interruption = "timeout" | "aborted";

/** Settles as `work` does, unless time runs out or the caller aborts first. Its timer keeps Node running meanwhile. */
export function within<T>(work: Promise<T>, { timeoutMs, signal }: WaitOptions): Promise<T | Interruption> {
  let release: (() => void) | undefined;
  const interrupted = new Promise<Interruption>((resolve) => {
    const abort = (): void => resolve("aborted");
    const timer = setTimeout(resolve, timeoutMs, "timeout");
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
  return within(work, { timeoutMs: 2 * MAX_SECONDS * 1000, signal });
}

/** Waits until `probe` gives a value. It is asked now and at each "change" event. */
export function until<T>(
  source: Record<"on" | "off", (event: "change", listener: () => void) => unknown>,
  probe: () => T | undefined,
  options: WaitOptions,
): Promise<T | Interruption> {
  let release: (() => void) | undefined;
  const found = new Promise<T>((resolve) => {
    const check = (): void => {
      const value = probe();
      if (value !== undefined) resolve(value);
    };
    source.on("change", check);
    release = (): void => void source.off("change", check);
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
  private ranAt = -Infinity;
  private readonly work: () => void;
  private readonly intervalMs: number;

  constructor(work: () => void, intervalMs: number) {
    this.work = work;
    this.intervalMs = intervalMs;
  }

  readonly request = (): void => {
    this.timer ??= setTimeout(
      () => {
        this.timer = undefined;
        this.ranAt = performance.now();
        this.work();
      },
      Math.max(0, Math.ceil(this.ranAt + this.intervalMs - performance.now())),
    ).unref();
  };

  cancel(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
  }
}
