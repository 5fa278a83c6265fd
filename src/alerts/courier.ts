import type { ExtensionAPI, ExtensionContext, MessageEndEvent, TurnEndEvent } from "@earendil-works/pi-coding-agent";
import { isOldHost, isSessionOver } from "../host.ts";
import { ALERT_MERGE_MS, COMPACTION_HOLD_MS, MESSAGE_TYPE_PROCESS_UPDATE, PROMPT_HOLD_MS } from "../limits.ts";
import { joinAlerts } from "./alert-text.ts";
import type { Alert, Outbox } from "./outbox.ts";

export interface AlertMessage {
  customType: string;
  content: string;
  display: true;
  details: { isBad: boolean };
}

/**
 * Picks the moment for the outbox's alerts. pi cannot withdraw a message and charges a model request for each that
 * it queues, so they go as one: with a request that is being made anyway, or when the agent is idle.
 */
export class Courier {
  private readonly pi: ExtensionAPI;
  private readonly ctx: ExtensionContext;
  private readonly outbox: Outbox;
  private readonly openToolCalls = new Set<string>();
  /** In pi's steering queue, which Esc empties without a word. */
  private steered: readonly Alert[] = [];
  private wasAborted = false;
  private holdUntil = 0;
  private timer: NodeJS.Timeout | undefined;

  constructor(pi: ExtensionAPI, ctx: ExtensionContext, outbox: Outbox) {
    this.pi = pi;
    this.ctx = ctx;
    this.outbox = outbox;
  }

  get isIdle(): boolean {
    return this.ctx.isIdle() && performance.now() >= this.holdUntil;
  }

  /** Call after posting. It polls, as no one event marks every way in which pi becomes idle. */
  schedule(): void {
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      if (isSessionOver(this.ctx)) return;
      if (this.isIdle) this.deliverWhileIdle();
      else if (this.outbox.due.length + this.steered.length > 0) this.schedule();
    }, ALERT_MERGE_MS).unref();
  }

  /** Stops delivering, and gives what was not delivered. */
  close(): readonly Alert[] {
    clearTimeout(this.timer);
    this.timer = undefined;
    return [...this.steered, ...this.outbox.take()];
  }

  /** Puts text into the context now, with no turn. */
  inform(headline: string): void {
    this.pi.sendMessage(toMessage([{ headline, wakes: false }]), { triggerTurn: false });
  }

  onUserPrompt(): void {
    this.outbox.noteUserPrompt();
    if (this.ctx.isIdle()) this.holdUntil = performance.now() + PROMPT_HOLD_MS;
  }

  /** What is due rides on the run that is about to start. */
  takeForRun(): AlertMessage | undefined {
    const alerts = this.outbox.take();
    return alerts.length > 0 ? toMessage(alerts) : undefined;
  }

  onRunStart(signal: AbortSignal | undefined): void {
    this.holdUntil = 0;
    this.wasAborted = false;
    signal?.addEventListener("abort", () => this.onEscape());
  }

  onEscape(): void {
    this.wasAborted = true;
    this.outbox.mute();
  }

  /** A compaction or a branch summary begins. A message sent during it would be lost. */
  onRewriteStart(signal: AbortSignal): void {
    if (isOldHost(this.ctx)) this.holdUntil = performance.now() + COMPACTION_HOLD_MS;
    signal.addEventListener("abort", () => {
      this.onEscape();
      this.onRewriteEnd();
    });
  }

  onRewriteEnd(): void {
    this.holdUntil = 0;
  }

  onMessageEnd({ message }: MessageEndEvent): void {
    if (message.role === "custom" && message.customType === MESSAGE_TYPE_PROCESS_UPDATE) this.steered = [];
    if (message.role !== "assistant") return;
    this.openToolCalls.clear();
    for (const part of message.content) if (part.type === "toolCall") this.openToolCalls.add(part.id);
  }

  /** After the last tool of a batch a request follows anyway, and no result can make an alert stale before it. */
  onToolDone(toolCallId: string): void {
    if (!this.openToolCalls.delete(toolCallId) || this.openToolCalls.size > 0) return;
    if (!isOldHost(this.ctx)) this.send({ triggerTurn: false });
    else if (this.canSteer) this.steered = this.send({ triggerTurn: false });
  }

  /** An alert that is due as the agent finishes continues the run, so `pi -p` does not exit on it. */
  onTurnEnd({ message, toolResults }: TurnEndEvent): void {
    const isFinal = toolResults.length === 0 && message.role === "assistant" && message.stopReason === "stop";
    if (isFinal && !isOldHost(this.ctx) && this.canSteer && this.shouldWake)
      this.steered = this.send({ triggerTurn: true });
  }

  /** Behind a message of the user's, ours would cost a request of its own. */
  private get canSteer(): boolean {
    return !this.ctx.isIdle() && !this.ctx.signal?.aborted && !this.ctx.hasPendingMessages();
  }

  private get shouldWake(): boolean {
    return this.outbox.due.some((alert) => alert.wakes);
  }

  private deliverWhileIdle(): void {
    if (this.wasAborted) this.outbox.post(...this.steered.map((alert) => ({ ...alert, wakes: false })));
    this.steered = [];
    this.send({ triggerTurn: this.shouldWake });
  }

  private send(options: { triggerTurn: boolean }): readonly Alert[] {
    const alerts = this.outbox.take();
    if (alerts.length === 0) return alerts;
    if (options.triggerTurn) this.outbox.noteWake(alerts);
    this.pi.sendMessage(toMessage(alerts), options);
    this.schedule();
    return alerts;
  }
}

function toMessage(alerts: readonly Alert[]): AlertMessage {
  const details = { isBad: alerts.some((alert) => alert.isBad) };
  return { customType: MESSAGE_TYPE_PROCESS_UPDATE, content: joinAlerts(alerts), display: true, details };
}
