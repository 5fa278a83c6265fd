import type { LineMatcher } from "../logs/line-matcher.ts";
import type { LogLine } from "../types.ts";
import { waitFor, type Subject } from "./conditions.ts";

/** An alert pattern. It fires once, and again only after it is re-armed. A runaway pattern stays off. */
export class PatternAlarm {
  match: LogLine | undefined;
  private matcher: LineMatcher | undefined;
  private armed: AbortController | undefined;
  private readonly run: Subject;
  private readonly report: (outcome: LogLine | Error) => void;

  constructor(run: Subject, report: (outcome: LogLine | Error) => void) {
    this.run = run;
    this.report = report;
  }

  set(matcher: LineMatcher | undefined): void {
    this.armed?.abort();
    this.armed = undefined;
    this.matcher = matcher;
    this.arm();
  }

  arm(): void {
    const { matcher, run } = this;
    if (!matcher || this.armed || !run.isLive) return;
    const { signal } = (this.armed = new AbortController());
    const onMatch = (line: LogLine): void => {
      this.match = line;
      this.armed = undefined;
    };
    waitFor(run, { line: { matcher, since: run.log.position } }, { timeoutMs: Infinity, signal }, onMatch).then(
      ({ match }) => match && this.report(match),
      (error: unknown) => this.report(error as Error),
    );
  }
}
