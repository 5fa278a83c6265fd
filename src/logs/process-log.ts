import { MAX_LOG_ENTRIES, SEARCH_WINDOW_BYTES } from "../limits.ts";
import type { LogLine, Stream } from "../types.ts";
import type { Span } from "./block.ts";
import type { LineMatcher } from "./line-matcher.ts";
import { LineSplitter } from "./line-splitter.ts";
import { LogArray } from "./log-array.ts";
import { ReadCursor } from "./read-cursor.ts";
import { plainText } from "./terminal-text.ts";

const STREAMS: readonly Stream[] = ["stdout", "stderr"];

interface Watch {
  matcher: LineMatcher;
  settle: (outcome: LogLine | Error) => void;
}

/** Everything one process printed, as numbered lines: the finished ones, then each stream's unfinished one. */
export class ProcessLog {
  readonly cursor = new ReadCursor();
  /** Grows with every chunk, so a viewer can tell that nothing changed. */
  version = 0;
  private readonly array = new LogArray();
  private readonly splitters: Record<Stream, LineSplitter>;
  private readonly arrivedAt: Record<Stream, number> = { stdout: 0, stderr: 0 };
  private readonly watches = new Set<Watch>();
  private unfinishedLines: LogLine[] | undefined;

  /** `onLines` gets each run of whole lines. */
  constructor(onLines?: (lines: Span) => void) {
    const splitterFor = (stream: Stream): LineSplitter =>
      new LineSplitter((lines) => {
        const stored = this.array.append(stream, lines, this.arrivedAt[stream]);
        onLines?.(stored);
      });
    this.splitters = { stdout: splitterFor("stdout"), stderr: splitterFor("stderr") };
  }

  write(stream: Stream, chunk: Buffer, time: number): void {
    const from = this.finished + 1;
    this.arrivedAt[stream] = time;
    this.splitters[stream].push(chunk);
    this.changed();
    // Before the shift, so that a flood cannot carry a line past a pattern.
    if (this.isWatched) this.runWatches(stream, from);
    this.array.shift();
  }

  /** Finishes the unfinished lines. */
  end(): void {
    for (const stream of this.streamsByArrival()) this.splitters[stream].end();
    this.watches.clear();
    this.changed();
  }

  get isWatched(): boolean {
    return this.watches.size > 0;
  }

  /** The number of the oldest line that can be read. */
  get first(): number {
    return Math.max(1, this.last - MAX_LOG_ENTRIES + 1);
  }

  get last(): number {
    return this.finished + this.unfinished.length;
  }

  get finished(): number {
    return this.array.count;
  }

  get unfinished(): readonly LogLine[] {
    if (this.unfinishedLines) return this.unfinishedLines;
    const lines: LogLine[] = [];
    for (const stream of this.streamsByArrival()) {
      const raw = this.splitters[stream].unfinished();
      const text = plainText(raw);
      if (text === "") continue;
      const [number, ordinal] = [this.finished + lines.length + 1, this.array.countOf[stream] + 1];
      lines.push({ number, ordinal, time: this.arrivedAt[stream], stream, text, raw, unfinished: true });
    }
    return (this.unfinishedLines = lines);
  }

  /** How many lines make a piece of work that is small enough to search in one go. */
  get searchWindow(): number {
    return Math.ceil(SEARCH_WINDOW_BYTES / this.array.meanLineBytes);
  }

  countOf(stream: Stream): number {
    return this.array.countOf[stream] + this.unfinished.filter((line) => line.stream === stream).length;
  }

  /** `number` must lie between `first` and `last`, here and in `texts`. */
  line(number: number): LogLine {
    return number > this.finished ? (this.unfinished[number - this.finished - 1] as LogLine) : this.array.line(number);
  }

  texts(from: number, to: number): string[] {
    const texts = this.array.texts(from, Math.min(to, this.finished));
    for (const { number, text } of this.unfinished) if (number >= from && number <= to) texts.push(text);
    return texts;
  }

  tail(count: number): LogLine[] {
    const from = Math.max(this.first, this.last - count + 1);
    return Array.from({ length: this.last - from + 1 }, (_, offset) => this.line(from + offset));
  }

  tailOf(stream: Stream, count: number): string[] {
    const newestFirst = this.unfinished.filter((line) => line.stream === stream).map((line) => line.text);
    for (const text of this.array.newestOf(stream)) {
      if (newestFirst.length >= count) break;
      newestFirst.push(text);
    }
    return newestFirst.slice(0, count).reverse();
  }

  markAllRead(): void {
    this.cursor.advance(this.finished, this.unfinished);
  }

  /** Calls `settle` once, with the next unread line that matches or the error of a runaway pattern. Returns a cancel. */
  watch(matcher: LineMatcher, settle: Watch["settle"]): () => void {
    const watch = { matcher, settle };
    this.watches.add(watch);
    return () => void this.watches.delete(watch);
  }

  private runWatches(stream: Stream, from: number): void {
    const runs = this.array.runsAfter(from - 1);
    const open = this.unfinished.find((line) => line.stream === stream);
    if (open) runs.push(open.text);
    const lineAt = (index: number): LogLine => (open && from + index > this.finished ? open : this.line(from + index));
    for (const watch of [...this.watches]) {
      let outcome: LogLine | Error | undefined;
      try {
        // Only the first can have been read, while it was unfinished.
        outcome = watch.matcher
          .findInRuns(runs, 2)
          .map(lineAt)
          .find((line) => this.cursor.isUnread(line));
      } catch (error) {
        outcome = error as Error;
      }
      if (outcome && this.watches.delete(watch)) watch.settle(outcome);
    }
  }

  private streamsByArrival(): readonly Stream[] {
    return this.arrivedAt.stderr < this.arrivedAt.stdout ? STREAMS.toReversed() : STREAMS;
  }

  private changed(): void {
    this.version++;
    this.unfinishedLines = undefined;
  }
}
