import type { Theme } from "@earendil-works/pi-coding-agent";
import type { Run } from "../process/run.ts";

/** What a component needs of pi's terminal. */
export interface Surface {
  theme: Theme;
  rows: () => number;
  requestRender: () => void;
}

/** Listens to a changing set of runs. */
export class RunWatcher {
  private readonly watched = new Map<Run, () => void>();
  private readonly listener: () => void;

  constructor(listener: () => void) {
    this.listener = listener;
  }

  watchOnly(runs: readonly Run[]): void {
    for (const [run, unsubscribe] of this.watched) {
      if (!runs.includes(run) && this.watched.delete(run)) unsubscribe();
    }
    for (const run of runs) if (!this.watched.has(run)) this.watched.set(run, run.onChange(this.listener));
  }
}

/** A context throws at every access once its session is over, and a throw in a timer would crash pi. */
export function unlessStale(work: () => void): void {
  try {
    work();
  } catch {
    // Its screen is gone too.
  }
}
