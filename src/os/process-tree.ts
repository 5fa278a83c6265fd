import type { ProcessEntry } from "./process-table.ts";

/** A shell and what it started. */
export interface ProcessTree {
  /** The members that were seen last, or undefined where processes cannot be listed. */
  readonly members: readonly ProcessEntry[] | undefined;
  /** From now on the pid of the session's leader may be given to another process. */
  leaderExited(): void;
  /** Brings `members` up to date, and gives the descendants that have cut their links. */
  survey(): Promise<ProcessEntry[]>;
  /** Makes escaped descendants members. */
  adopt(entries: readonly ProcessEntry[]): void;
  /** Call it once the shell has exited. A scan can miss a process that is just forking, so a `survey` must confirm a no. */
  isAlive(): Promise<boolean>;
  /** Starts a stop: everyone can be signalled anew. */
  beginStop(): void;
  /** Signals the shell's group at first, and later those who have lost their parent, once the earlier ones are gone. */
  signalNext(signal: NodeJS.Signals): Promise<void>;
  /** Signals all who have not been in this stop. */
  signalRest(signal: NodeJS.Signals): Promise<void>;
  killSync(): void;
}

/** Whether the target, a pid or a negated group, exists. */
export function sendSignal(target: number, signal: NodeJS.Signals | 0): boolean {
  // 0 is our own group, 1 is init and -1 is everything.
  if (!(Math.abs(target) > 1)) return false;
  try {
    return process.kill(target, signal);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}
