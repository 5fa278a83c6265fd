import { ALERT_TAIL_LINES, MAX_PATTERN_WAKES } from "../limits.ts";
import type { ProcessRecord } from "../process/process-record.ts";
import type { ManagerEvent, ProcessInfo } from "../types.ts";
import { endingHeadline, matchHeadline, runawayHeadline, type AlertText } from "./alert-text.ts";

export interface Alert extends AlertText {
  /** Whether it is worth a model request of its own. Otherwise it only reaches the context. */
  wakes: boolean;
  isBad?: boolean;
  /** Whether a tool result has said the same since. */
  isTold?: () => boolean;
  /** The name of the process whose pattern matched. */
  patternOf?: string;
}

/** Decides which events the agent hears of, and holds them until they can be delivered. */
export class Outbox {
  private alerts: Alert[] = [];
  /** By process name, since the user's last prompt. */
  private readonly patternWakes = new Map<string, number>();

  note(event: Extract<ManagerEvent, { info: ProcessInfo }>, record: ProcessRecord): void {
    const { info } = event;
    const { told, alarm } = record;
    if (event.type === "process_ended") {
      const wakes = wantsWake(info);
      this.post({
        headline: endingHeadline(info),
        output: wakes ? record.log.tail(ALERT_TAIL_LINES) : [],
        wakes,
        isBad: !info.success && !info.stoppedBy,
        isTold: () => told.has("ending"),
      });
    } else if (event.type === "pattern_matched") {
      this.post({
        headline: matchHeadline(info, event.line),
        output: [event.line],
        wakes: (this.patternWakes.get(info.name) ?? 0) < MAX_PATTERN_WAKES,
        isTold: () => alarm?.unreadMatch !== event.line,
        patternOf: info.name,
      });
    } else if (event.type === "pattern_failed") {
      // It wakes because the agent may be counting on that pattern.
      const isTold = (): boolean => told.has(event.error);
      this.post({ headline: runawayHeadline(info, event.error), wakes: true, isBad: true, isTold });
    }
  }

  post(...alerts: Alert[]): void {
    this.alerts.push(...alerts);
  }

  /** The alerts that still tell something new. */
  get due(): readonly Alert[] {
    return (this.alerts = this.alerts.filter((alert) => !alert.isTold?.()));
  }

  take(): readonly Alert[] {
    const { due } = this;
    this.alerts = [];
    return due;
  }

  /** What is due now will inform without waking. */
  mute(): void {
    for (const alert of this.alerts) alert.wakes = false;
  }

  /** These alerts have cost a model request. */
  noteWake(alerts: readonly Alert[]): void {
    for (const { patternOf, wakes } of alerts) {
      if (patternOf && wakes) this.patternWakes.set(patternOf, (this.patternWakes.get(patternOf) ?? 0) + 1);
    }
  }

  noteUserPrompt(): void {
    this.patternWakes.clear();
  }
}

function wantsWake(info: ProcessInfo): boolean {
  if (info.stoppedBy) return false;
  if (info.status === "killed") return info.alertOnKill;
  return info.success ? info.alertOnSuccess : info.alertOnFailure;
}
