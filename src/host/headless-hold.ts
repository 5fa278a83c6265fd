import type { AgentEndEvent, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Outbox } from "../agent/outbox.ts";
import { hasFailedShell } from "../format.ts";
import { HEADLESS_HOLD_MS } from "../limits.ts";
import type { ProcessManager } from "../process-manager.ts";
import type { Run } from "../process/run.ts";
import type { AlertReach } from "../tools/tool-call.ts";
import { until, type Observable } from "../waiting.ts";
import { isOldHost } from "./versions.ts";

/** With no UI, pi exits when the run ends. 1.x waits for `agent_end` handlers first, and 0.74 does not. */
export function alertReach(ctx: ExtensionContext): AlertReach {
  if (ctx.hasUI) return "wakes";
  return isOldHost(ctx) ? "run only" : "held run";
}

/** Keeps a run with no UI from ending while the agent counts on a job's alert. */
export class HeadlessHold {
  /** Jobs that the agent has been asked about once. */
  private readonly released = new WeakSet<Run>();
  private readonly manager: ProcessManager;
  private readonly outbox: Outbox;
  private readonly holdMs: number;

  constructor(manager: ProcessManager, outbox: Outbox, holdMs: number = HEADLESS_HOLD_MS) {
    this.manager = manager;
    this.outbox = outbox;
    this.holdMs = holdMs;
  }

  /** `agent_end` also comes before a retry, which must not wait. Gives whether the run may go on. */
  async hold({ messages }: AgentEndEvent, ctx: ExtensionContext, sessionEnd: AbortSignal): Promise<boolean> {
    const last = messages.findLast((message) => message.role === "assistant");
    if (alertReach(ctx) !== "held run" || last?.stopReason !== "stop") return false;
    const events: Observable = { onChange: (listener) => this.manager.onEvent(listener, { ref: false }) };
    const signal = AbortSignal.any([sessionEnd, ctx.signal ?? sessionEnd]);
    const isOver = (): true | undefined => this.outbox.shouldWake || this.awaited().length === 0 || undefined;
    const outcome = await until(events, isOver, { timeoutMs: this.holdMs, signal });
    for (const run of outcome === "timeout" ? this.awaited() : []) {
      this.released.add(run);
      this.outbox.post({ type: "held_too_long", info: run.info() }, run, true);
    }
    return !signal.aborted;
  }

  private awaited(): Run[] {
    const isAwaited = (run: Run): boolean => run.definition.kind === "job" && run.definition.alertOnSuccess === true;
    // A shell that has failed has had its wake, and no other will come.
    return this.manager
      .runs()
      .filter((run) => run.isLive && isAwaited(run) && !this.released.has(run) && !hasFailedShell(run.info()));
  }
}
