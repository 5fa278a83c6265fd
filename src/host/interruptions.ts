import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Outbox } from "../agent/outbox.ts";
import { formatLabel } from "../format.ts";
import { ALERT_MERGE_MS } from "../limits.ts";
import { isSessionOver } from "./versions.ts";

/** Ends the model's waits when there is news for it: an alert that would wake it, or a message of the user's. */
export class Interruptions {
  private readonly waits = new Set<AbortController>();
  private timer: NodeJS.Timeout | undefined;
  /** A follow-up stays queued until the run ends, and must end only the first wait. */
  private hasActedOnMessage = false;
  private readonly ctx: ExtensionContext;
  private readonly outbox: Outbox;

  constructor(ctx: ExtensionContext, outbox: Outbox) {
    this.ctx = ctx;
    this.outbox = outbox;
  }

  noteUserMessage(): void {
    this.hasActedOnMessage = false;
  }

  /** It polls, because pi has no event for a message that is queued over RPC. */
  readonly during = async <T>(wait: (signal: AbortSignal) => Promise<T>): Promise<T> => {
    const controller = new AbortController();
    this.waits.add(controller);
    this.timer ??= setInterval(() => this.check(), ALERT_MERGE_MS).unref();
    try {
      return await wait(controller.signal);
    } finally {
      this.waits.delete(controller);
      if (this.waits.size === 0) this.timer = void clearInterval(this.timer);
    }
  };

  interrupt(reason: string): void {
    for (const controller of this.waits) controller.abort(reason);
  }

  private check(): void {
    if (isSessionOver(this.ctx)) return;
    const hasMessage = this.ctx.hasPendingMessages();
    // A younger alert may be about to be stated by one of these very waits.
    const alert = this.outbox.due.find(({ wakes, postedAt }) => wakes && performance.now() - postedAt > ALERT_MERGE_MS);
    let reason = alert && `there is news of ${formatLabel(alert.info)}`;
    if (hasMessage && !this.hasActedOnMessage) reason = "the user has sent a message";
    this.hasActedOnMessage = hasMessage;
    if (reason) this.interrupt(reason);
  }
}
