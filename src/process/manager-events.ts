import type { ManagerEvent } from "../types.ts";
import { MAX_TIMER_MS } from "../waiting.ts";
import type { Run } from "./run.ts";

/** `run` is missing when processes were removed. */
export type ManagerListener = (event: ManagerEvent, run?: Run) => void;

export interface SubscribeOptions {
  /** Whether Node keeps running for this listener while a process is alive. The default is true. */
  ref?: boolean;
}

interface Subscription {
  listener: ManagerListener;
  ref: boolean;
}

/** A manager's listeners. Children never keep Node running by themselves; someone who listens for their end does. */
export class ManagerEvents {
  private readonly subscriptions = new Set<Subscription>();
  private keepAlive: NodeJS.Timeout | undefined;
  private readonly isAnyAlive: () => boolean;

  constructor(isAnyAlive: () => boolean) {
    this.isAnyAlive = isAnyAlive;
  }

  subscribe(listener: ManagerListener, { ref = true }: SubscribeOptions = {}): () => void {
    const subscription = { listener, ref };
    this.subscriptions.add(subscription);
    this.updateKeepAlive();
    return () => {
      this.subscriptions.delete(subscription);
      this.updateKeepAlive();
    };
  }

  readonly emit = (event: ManagerEvent, run?: Run): void => {
    for (const { listener } of [...this.subscriptions]) {
      try {
        listener(event, run);
      } catch (error) {
        // A listener's fault must not leave a start or a stop half done.
        process.emitWarning(error as Error);
      }
    }
    this.updateKeepAlive();
  };

  private updateKeepAlive(): void {
    clearInterval(this.keepAlive);
    const isWanted = [...this.subscriptions].some(({ ref }) => ref) && this.isAnyAlive();
    this.keepAlive = isWanted ? setInterval(() => undefined, MAX_TIMER_MS) : undefined;
  }
}
