import { randomUUID } from "node:crypto";
import type { ExtensionAPI, ExtensionContext, MessageEndEvent, TurnEndEvent } from "@earendil-works/pi-coding-agent";
import type { Knowledge } from "../agent/knowledge.ts";
import type { Alert, Outbox } from "../agent/outbox.ts";
import { ALERT_MERGE_MS, COMPACTION_HOLD_MS, MESSAGE_TYPE_PROCESS_UPDATE, PROMPT_HOLD_MS } from "../limits.ts";
import { describeAlerts } from "../tools/results/alert-text.ts";
import type { AlertItem } from "../types.ts";
import { isOldHost, isSessionOver } from "./versions.ts";

export interface AlertMessage {
  customType: string;
  content: string;
  display: true;
  details: { id: string; isBad: boolean; items: AlertItem[] };
}

/** Alerts made into a message. They count as told once it is sure to reach the model. */
interface Parcel {
  alerts: readonly Alert[];
  message: AlertMessage;
  recordAsTold(): void;
}

/**
 * Picks the moment for the outbox's alerts. pi cannot withdraw a message and charges a model request for each that
 * it queues, so they go as one: with a request that is being made anyway, or when the agent is idle.
 */
export class Courier {
  private readonly pi: ExtensionAPI;
  private readonly ctx: ExtensionContext;
  private readonly outbox: Outbox;
  private readonly knowledge: Knowledge;
  private readonly unsubscribe: () => void;
  private readonly openToolCalls = new Set<string>();
  /** In pi's steering queue, which Esc empties without a word. */
  private steered: Parcel[] = [];
  private wasAborted = false;
  private holdUntil = 0;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    pi: ExtensionAPI,
    ctx: ExtensionContext,
    outbox: Outbox,
    knowledge: Knowledge,
    lastMessage?: MessageEndEvent,
  ) {
    this.pi = pi;
    this.ctx = ctx;
    this.outbox = outbox;
    this.knowledge = knowledge;
    this.unsubscribe = outbox.onChange(() => this.schedule());
    this.schedule();
    // The engine may load in the middle of a run, whose start and first message it has missed.
    this.onRunStart(ctx.signal);
    if (lastMessage) this.onMessageEnd(lastMessage);
  }

  get isIdle(): boolean {
    return this.ctx.isIdle() && performance.now() >= this.holdUntil;
  }

  /** Stops delivering. What was not delivered is in the outbox again. */
  close(): void {
    this.unsubscribe();
    clearTimeout(this.timer);
    this.outbox.putBack(this.steered.flatMap(({ alerts }) => alerts));
  }

  /** Puts text into the context now, with no turn. */
  inform(content: string): void {
    this.pi.sendMessage({ customType: MESSAGE_TYPE_PROCESS_UPDATE, content, display: true }, { triggerTurn: false });
  }

  /** Continues the run that is about to end, if an alert is worth that. */
  continueRun(): void {
    if (!isOldHost(this.ctx) && this.outbox.shouldWake) this.send({ triggerTurn: true }, { isSteered: true });
  }

  onUserPrompt(): void {
    this.outbox.noteUserPrompt();
    if (this.ctx.isIdle()) this.holdUntil = performance.now() + PROMPT_HOLD_MS;
  }

  /** What is due rides on the run that is about to start. */
  takeForRun(): AlertMessage | undefined {
    const parcel = this.pack();
    parcel?.recordAsTold();
    return parcel?.message;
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
    const id = message.role === "custom" ? (message.details as { id?: unknown } | undefined)?.id : undefined;
    const delivered = this.steered.find((parcel) => parcel.message.details.id === id);
    delivered?.recordAsTold();
    this.steered = this.steered.filter((parcel) => parcel !== delivered);
    if (message.role !== "assistant") return;
    this.openToolCalls.clear();
    for (const part of message.content) if (part.type === "toolCall") this.openToolCalls.add(part.id);
  }

  /** After the last tool of a batch a request follows anyway, and no result can make an alert stale before it. */
  onToolDone(toolCallId: string): void {
    if (!this.openToolCalls.delete(toolCallId) || this.openToolCalls.size > 0) return;
    if (!isOldHost(this.ctx)) this.send({ triggerTurn: false });
    else if (this.canSteer) this.send({ triggerTurn: false }, { isSteered: true });
  }

  /** An alert that is due as the agent finishes continues the run, so `pi -p` does not exit on it. */
  onTurnEnd({ message, toolResults }: TurnEndEvent): void {
    const isFinal = toolResults.length === 0 && message.role === "assistant" && message.stopReason === "stop";
    if (isFinal && this.canSteer) this.continueRun();
  }

  /** Behind a message of the user's, ours would cost a request of its own. */
  private get canSteer(): boolean {
    return !this.ctx.isIdle() && !this.ctx.signal?.aborted && !this.ctx.hasPendingMessages();
  }

  /** It polls, as no one event marks every way in which pi becomes idle. */
  private schedule(): void {
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      if (isSessionOver(this.ctx)) return;
      if (this.isIdle) this.deliverWhileIdle();
      else if (this.outbox.due.length + this.steered.length > 0) this.schedule();
    }, ALERT_MERGE_MS).unref();
  }

  private deliverWhileIdle(): void {
    for (const parcel of this.steered.splice(0)) {
      if (this.wasAborted) this.outbox.putBack(parcel.alerts.map((alert) => ({ ...alert, wakes: false })));
      else parcel.recordAsTold();
    }
    const triggerTurn = this.outbox.shouldWake;
    this.send({ triggerTurn }, { hasRequest: triggerTurn });
  }

  private send(options: { triggerTurn: boolean }, { isSteered = false, hasRequest = true } = {}): void {
    const parcel = this.pack(hasRequest);
    if (!parcel) return;
    if (options.triggerTurn) this.outbox.noteWake(parcel.alerts);
    if (isSteered) this.steered.push(parcel);
    else parcel.recordAsTold();
    this.pi.sendMessage(parcel.message, options);
    this.schedule();
  }

  private pack(hasRequest = true): Parcel | undefined {
    const alerts = this.outbox.take(hasRequest);
    if (alerts.length === 0) return undefined;
    const { content, items, told } = describeAlerts(alerts, this.knowledge);
    const details = { id: randomUUID(), isBad: items.some(({ isBad }) => isBad), items };
    const message: AlertMessage = { customType: MESSAGE_TYPE_PROCESS_UPDATE, content, display: true, details };
    return { alerts, message, recordAsTold: () => this.knowledge.record({ id: details.id }, told) };
  }
}
