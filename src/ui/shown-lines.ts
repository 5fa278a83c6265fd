import { LineMatcher } from "../logs/line-matcher.ts";
import type { ProcessLog } from "../logs/process-log.ts";
import { scanLog } from "../logs/query-logs.ts";
import { shared } from "../waiting.ts";

/** The lines of a log that the dialog shows, by index: all of them, or those that contain the filter's text. */
export class ShownLines {
  readonly filter: string;
  /** Catches up with the log. */
  readonly update = shared(() => this.search());
  private readonly log: ProcessLog;
  private readonly matcher: LineMatcher | undefined;
  private matches: number[] = [];
  private scannedTo = 0;

  constructor(log: ProcessLog, filter: string) {
    this.log = log;
    this.filter = filter;
    this.matcher = filter ? new LineMatcher("filter", filter, { literal: true, ignoreCase: true }) : undefined;
  }

  get isBehind(): boolean {
    return this.matcher !== undefined && this.scannedTo < this.log.finished;
  }

  get count(): number {
    return this.indexOf(Infinity);
  }

  numberAt(index: number): number {
    return this.matcher ? (this.matches[this.countBelow(this.log.first) + index] as number) : this.log.first + index;
  }

  /** The index of the first shown line at or after this number. */
  indexOf(number: number): number {
    const { first, last } = this.log;
    const held = Math.min(Math.max(number, first), last + 1);
    return this.matcher ? this.countBelow(held) - this.countBelow(first) : held - first;
  }

  /** Searches the lines that came since the last time, and the unfinished ones again. */
  private async search(): Promise<void> {
    const { log, matcher, scannedTo } = this;
    if (!matcher) return;
    const { finished, last } = log;
    this.matches = this.matches.slice(this.countBelow(log.first), this.countBelow(scannedTo + 1));
    const scan = { from: scannedTo + 1, to: last, forward: true, matcher };
    await scanLog(log, scan, (number) => this.matches.push(number) > 0);
    this.scannedTo = finished;
  }

  private countBelow(number: number): number {
    let low = 0;
    for (let high = this.matches.length; low < high;) {
      const middle = (low + high) >> 1;
      if ((this.matches[middle] as number) < number) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
