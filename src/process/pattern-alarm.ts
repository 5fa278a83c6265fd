import type { LineMatcher } from "../logs/line-matcher.ts";
import type { ProcessLog } from "../logs/process-log.ts";
import type { LogLine } from "../types.ts";

/** An alert pattern. It fires once, and again only after the log was read. A runaway pattern stays off. */
export class PatternAlarm {
  /** The line that set it off, until a result covers that line. */
  unreadMatch: LogLine | undefined;
  private state: "armed" | "fired" | "off" = "fired";
  private readonly log: ProcessLog;
  private readonly matcher: LineMatcher;
  private readonly report: (outcome: LogLine | Error) => void;

  constructor(log: ProcessLog, matcher: LineMatcher, report: (outcome: LogLine | Error) => void) {
    this.log = log;
    this.matcher = matcher;
    this.report = report;
    this.arm();
  }

  noteRead(shown: readonly LogLine[]): void {
    const match = this.unreadMatch;
    const isMatch = ({ stream, ordinal }: LogLine): boolean => stream === match?.stream && ordinal === match.ordinal;
    if (match && (this.log.cursor.position >= match.number || shown.some(isMatch))) this.unreadMatch = undefined;
    this.arm();
  }

  private arm(): void {
    if (this.state !== "fired") return;
    this.state = "armed";
    this.log.watch(this.matcher, (outcome) => {
      this.state = outcome instanceof Error ? "off" : "fired";
      if (!(outcome instanceof Error)) this.unreadMatch = outcome;
      this.report(outcome);
    });
  }
}
