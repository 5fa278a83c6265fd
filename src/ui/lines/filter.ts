import { countBelow } from "../../logs/binary-search.ts";
import { LineMatcher } from "../../logs/line-matcher.ts";
import { needsUnicodeFlag } from "../../logs/pattern-parts.ts";
import { TimeLimit } from "../../logs/time-limit.ts";
import { escapeRegex } from "../../logs/word-finder.ts";
import type { Run } from "../../process/run.ts";
import { shared, WorkSlice } from "../../waiting.ts";
import type { Span } from "./colours.ts";
import { linesOf, type Entry, type Lines } from "./run-lines.ts";

/** Of each process, the newest so many matches are kept. */
export const MAX_MATCHES = 10_000;
const MAX_SPANS = 50;
/** What is hardly ever meant as text. `[vite]`, `app.js` and `main()` are. */
const REGEX_SIGNS = /[|\\]|^\^|\$$|[.\])][*+]|\[\^|\[\w-\w|\{\d+,?\d*\}|\(\?/;

export function looksLikeRegex(text: string): boolean {
  return REGEX_SIGNS.test(text);
}

/** What the person searches for, ignoring case, and the lines that were found. */
export class Filter {
  readonly text: string;
  /** False too for a regex that is not valid, as most are while they are typed. */
  readonly isRegex: boolean;
  /** Set when the regex ran into the time limit, which ends the search. */
  isTooSlow = false;
  /** Catches up with the logs. It never rejects. */
  readonly update: () => Promise<void>;
  private readonly matcher: LineMatcher;
  private readonly regex: RegExp;
  private readonly limit = new TimeLimit();
  private readonly found = new WeakMap<Run, Matches>();
  private readonly dropped = new AbortController();

  constructor(text: string, wantsRegex: boolean, runs: () => Run[]) {
    const literal = escapeRegex(text);
    this.text = text;
    this.isRegex = wantsRegex && isValid(text);
    // A regex also finds its own text, so that a wrong guess hides no line.
    const source = this.isRegex ? `${text}|${literal}` : literal;
    this.matcher = new LineMatcher("filter", source, { ignoreCase: true });
    this.regex = new RegExp(source, `g${flagsFor(source)}`);
    this.update = shared(() => this.search(runs()));
  }

  matchesOf(run: Run): Matches {
    const matches = this.found.get(run) ?? new Matches(run);
    this.found.set(run, matches);
    return matches;
  }

  /** Where it matches in a line that it has found. */
  spansIn(text: string): Span[] {
    const spans: Span[] = [];
    const work = (): void => {
      // The time limit may try twice.
      spans.length = 0;
      for (const { index, 0: hit } of text.matchAll(this.regex)) {
        if (hit && spans.push([index, index + hit.length]) >= MAX_SPANS) break;
      }
    };
    if (!this.isRegex) work();
    else if (!this.isTooSlow) this.isTooSlow = !this.limit.run(work, text.length);
    return spans;
  }

  dispose(): void {
    this.dropped.abort();
  }

  private async search(runs: Run[]): Promise<void> {
    const { signal } = this.dropped;
    const slice = new WorkSlice();
    try {
      for (const run of runs) {
        if (slice.isSpent) await slice.next();
        if (!this.isTooSlow && !signal.aborted) await this.matchesOf(run).update(this.matcher, signal);
      }
    } catch {
      this.isTooSlow = !signal.aborted;
    }
  }
}

/** The lines of one run that a filter has found. */
class Matches implements Lines {
  private numbers: number[] = [];
  private scannedTo: number | undefined;
  private readonly run: Run;

  constructor(run: Run) {
    this.run = run;
  }

  get isSearched(): boolean {
    return this.scannedTo !== undefined;
  }

  get count(): number {
    return countBelow(this.numbers, this.run.log.last + 1) - this.evicted;
  }

  at(index: number): Entry {
    return linesOf(this.run).entry(this.numbers[this.evicted + index] as number);
  }

  indexOf({ number }: Entry): number {
    return Math.min(Math.max(0, countBelow(this.numbers, number) - this.evicted), this.count);
  }

  has({ number, kind }: Entry): boolean {
    return kind !== "note" && this.numbers[countBelow(this.numbers, number)] === number;
  }

  /** Searches the lines that came since the last time, and the unfinished ones again. */
  async update(matcher: LineMatcher, signal: AbortSignal): Promise<void> {
    const { log, previous } = this.run;
    const { finished, last, oldest } = log;
    const { scannedTo = 0 } = this;
    const newest: number[] = [];
    const range = { from: Math.max(oldest, scannedTo + 1), to: last, forward: false, matcher, signal };
    await log.search(range, ({ number }) => newest.push(number) < MAX_MATCHES);
    const texts = this.isSearched ? [] : (previous?.lastLines.map(({ text }) => text) ?? []);
    const older = matcher.find(texts).map((index) => index - texts.length);
    this.numbers = older
      .concat(this.numbers.slice(0, countBelow(this.numbers, scannedTo + 1)), newest.reverse())
      .slice(-MAX_MATCHES);
    this.scannedTo = finished;
  }

  private get evicted(): number {
    const { oldest } = this.run.log;
    return oldest > 1 ? countBelow(this.numbers, oldest) : 0;
  }
}

function flagsFor(source: string): string {
  return needsUnicodeFlag(source) ? "isu" : "is";
}

function isValid(source: string): boolean {
  try {
    RegExp(source, flagsFor(source));
    return true;
  } catch {
    return false;
  }
}
