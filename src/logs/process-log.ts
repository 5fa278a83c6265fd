import { MAX_LOG_ENTRIES, MAX_LOG_LINE_BYTES } from "../limits.ts";
import type { LogLine, Stream } from "../types.ts";
import { LINE_FEED } from "./batch.ts";
import type { Span } from "./block.ts";
import { CombinedFile } from "./combined-file.ts";
import { capText } from "./line-splitter.ts";
import { LineStore } from "./line-store.ts";
import { LineWatches } from "./line-watches.ts";
import type { LogFiles, LogKind } from "./log-files.ts";
import type { LogPosition } from "./log-position.ts";
import { search, type Search, type SearchOutcome } from "./search.ts";
import { plainText } from "./terminal-text.ts";

const STREAMS: readonly Stream[] = ["stdout", "stderr"];

/** The lines that are still on a terminal's screen. Indexes count among them. */
export interface ScreenLines {
  lines: string[];
  fullScreenFrom: number | undefined;
  cursorLine: number;
}

/** The part of a log that anyone may use. */
export type LogReader = Pick<
  ProcessLog,
  | "first"
  | "oldest"
  | "last"
  | "finished"
  | "unfinished"
  | "fullScreenFrom"
  | "position"
  | "countOf"
  | "line"
  | "lastTexts"
  | "tail"
  | "tailOf"
  | "search"
  | "saidOn"
  | "describeFile"
  | "fileFailure"
>;

/**
 * Everything one process printed, as numbered lines: the finished ones, then the unfinished ones. Those are the open
 * line of each pipe, or what is on a terminal's screen.
 */
export class ProcessLog {
  /** When output last came, in milliseconds since the spawn. */
  lastOutputAt: number | undefined;
  readonly watches: LineWatches;
  private readonly files: LogFiles;
  private readonly store: LineStore;
  private readonly arrivedAt: Record<Stream, number> = { stdout: 0, stderr: 0 };
  private readScreen: (() => ScreenLines) | undefined;
  private combined: CombinedFile | undefined;
  private open: { lines: LogLine[]; screen?: ScreenLines } = { lines: [] };
  private isOpenCurrent = true;

  constructor(files: LogFiles, readScreen?: () => ScreenLines) {
    this.files = files;
    this.store = new LineStore(files);
    this.watches = new LineWatches(this.store, () => this.unfinished);
    this.readScreen = readScreen;
    this.setDraft("stdout");
  }

  write(stream: Stream, span: Span, time: number): void {
    const from = this.finished + 1;
    const rest = this.readScreen ? this.commitScreenLines(span) : span;
    this.store.write(stream, rest, time);
    this.noteOutput(stream, time);
    // Before the shift, so that a flood cannot carry a line past a pattern. A screen follows with `watchScreen`.
    this.watches.check(from, () => (this.readScreen ? [] : this.unfinished));
    this.store.shift();
  }

  noteOutput(stream: Stream, time: number): void {
    this.arrivedAt[stream] = this.lastOutputAt = time;
    this.isOpenCurrent = false;
    this.combined?.updateSoon();
  }

  /** Looks at a terminal's screen after it has changed, which is too dear to do for each chunk. */
  watchScreen(): void {
    this.files.open("stdout")?.flushSoon();
    const { unfinished } = this;
    this.watches.check(this.finished + 1, () => unfinished);
  }

  /** Input is about to be sent, of which a terminal will echo this. */
  noteInput(echoed: string): void {
    const { unfinished, cursorLine } = this;
    const screen = this.fullScreenFrom === undefined ? this.open.screen : undefined;
    const blank = screen && { stream: "stdout" as const, ordinal: this.finished + screen.cursorLine + 1, text: "" };
    const prompt = cursorLine ?? blank;
    this.watches.answers.add(this.readScreen ? (prompt ? [prompt] : []) : unfinished, echoed);
  }

  /** Finishes the unfinished lines, and completes the files. */
  async end(): Promise<void> {
    for (const stream of this.streamsByArrival()) this.store.end(stream, this.arrivedAt[stream]);
    this.isOpenCurrent = false;
    await this.files.flush(this.combined?.update());
    this.readScreen = undefined;
    this.setDraft("stdout");
    if (this.combined) this.setDraft("combined");
  }

  /** The number of the oldest line of the log array. */
  get first(): number {
    return Math.max(1, this.last - MAX_LOG_ENTRIES + 1);
  }

  /** The number from which on every line can be read. */
  get oldest(): number {
    return !this.files.failure && STREAMS.every((stream) => this.files.open(stream)?.holds(0)) ? 1 : this.first;
  }

  get last(): number {
    return this.finished + this.unfinished.length;
  }

  get finished(): number {
    return this.store.count;
  }

  get unfinished(): readonly LogLine[] {
    if (!this.isOpenCurrent) this.open = this.readScreen ? this.screenLines(this.readScreen()) : this.pipeLines();
    this.isOpenCurrent = true;
    return this.open.lines;
  }

  /** The line on which typed text would appear, unless it is empty. */
  get cursorLine(): LogLine | undefined {
    const line = this.unfinished.at(this.open.screen?.cursorLine ?? -1);
    return line?.text.trim() ? line : undefined;
  }

  /** While a full-screen program shows, the number of its first row. */
  get fullScreenFrom(): number | undefined {
    const index = this.unfinished.length > 0 ? this.open.screen?.fullScreenFrom : undefined;
    return index === undefined ? undefined : this.finished + index + 1;
  }

  get position(): LogPosition {
    return { finished: this.finished, unfinished: this.unfinished };
  }

  get fileFailure(): string | undefined {
    return this.files.failure;
  }

  countOf(stream: Stream): number {
    return this.store.index.linesOf[stream] + this.unfinished.filter((line) => line.stream === stream).length;
  }

  /** `number` must lie between 1 and `last`. */
  line(number: number): LogLine {
    return number > this.finished ? (this.unfinished[number - this.finished - 1] as LogLine) : this.store.line(number);
  }

  /** The texts of a range's last lines, as far back as they come to this size. */
  lastTexts(from: number, to: number, maxChars: number): string[] {
    const pieces = [this.unfinished.flatMap(({ number, text }) => (number >= from && number <= to ? text : []))];
    for (let last = Math.min(to, this.finished), chars = 0; last >= from && chars < maxChars;) {
      const batch = this.store.batchAt(last);
      const first = Math.max(from, batch.firstNumber);
      pieces.push(batch.texts(first, last));
      chars += batch.slice(first, last)?.length ?? 0;
      last = first - 1;
    }
    return ([] as string[]).concat(...pieces.reverse());
  }

  tail(count: number): LogLine[] {
    const from = Math.max(this.first, this.last - count + 1);
    return Array.from({ length: this.last - from + 1 }, (_, offset) => this.line(from + offset));
  }

  /** One stream's lines, newest first, however far the other stream has pushed them back. */
  *tailOf(stream: Stream, count: number): Generator<LogLine> {
    const open = this.unfinished.filter((line) => line.stream === stream).slice(-count);
    yield* open.reverse();
    const { index } = this.store;
    const newest = index.linesOf[stream];
    for (
      let ordinal = newest;
      ordinal > Math.max(0, newest + open.length - Math.min(count, MAX_LOG_ENTRIES));
      ordinal--
    ) {
      const number = index.numberOf(stream, ordinal);
      if (number === undefined || !this.store.batchAt(number).bytes) return;
      yield this.store.line(number);
    }
  }

  search(query: Search, visit: (line: LogLine) => boolean): Promise<SearchOutcome> {
    return search(this.store, () => this.unfinished, query, visit);
  }

  /** A line's text without the prompt that a write answered and without the echo, or undefined if nothing is left. */
  saidOn(line: LogLine): string | undefined {
    return this.watches.answers.saidOn(line);
  }

  /** Names a file for a result, once it is up to date. */
  async describeFile(kind: LogKind): Promise<string> {
    if (kind === "combined") await this.files.flush(this.openCombined()?.update());
    return this.files.flushAndDescribe(kind);
  }

  /** Builds the combined file at once. */
  combinedPath(): string | undefined {
    if (!this.combined) this.openCombined()?.buildSync();
    if (this.readScreen) this.combined?.updateSoon();
    return this.files.open("combined")?.path;
  }

  private openCombined(): CombinedFile | undefined {
    const file = this.files.open("combined");
    this.setDraft("combined");
    return (this.combined ??= file && new CombinedFile(file, this.store));
  }

  /** A draft keeps the whole run in memory for as long as its file is kept, so it goes with the screen. */
  private setDraft(kind: LogKind): void {
    const file = this.files.open(kind);
    if (file) file.draft = this.readScreen && ((): string => this.unfinished.map(({ raw }) => `${raw}\n`).join(""));
  }

  /** Lines that were seen on the screen keep the time at which they appeared there. Gives the bytes that remain. */
  private commitScreenLines({ block, start, end }: Span): Span {
    for (const { time } of this.open.lines.filter(({ number }) => number > this.finished)) {
      const lineEnd = start + block.bytes.subarray(start, end).indexOf(LINE_FEED) + 1;
      if (lineEnd === start) break;
      this.store.write("stdout", { block, start, end: (start = lineEnd) }, time);
    }
    return { block, start, end };
  }

  private screenLines(screen: ScreenLines): typeof this.open {
    const before = new Map(this.open.lines.map((line) => [line.number, line]));
    const lines = screen.lines.map((whole, index): LogLine => {
      const number = this.finished + index + 1;
      const raw = whole.length > MAX_LOG_LINE_BYTES / 3 ? capText(whole) : whole;
      const old = before.get(number);
      if (old?.raw === raw) return old;
      const time = this.arrivedAt.stdout;
      return { number, ordinal: number, time, stream: "stdout", text: plainText(raw), raw, unfinished: true };
    });
    return { lines, screen };
  }

  private pipeLines(): typeof this.open {
    const lines: LogLine[] = [];
    for (const stream of this.streamsByArrival()) {
      const raw = this.store.splitters[stream].unfinished();
      const text = plainText(raw);
      if (text === "") continue;
      const [number, ordinal] = [this.finished + lines.length + 1, this.store.index.linesOf[stream] + 1];
      lines.push({ number, ordinal, time: Math.round(this.arrivedAt[stream]), stream, text, raw, unfinished: true });
    }
    return { lines };
  }

  private streamsByArrival(): readonly Stream[] {
    return this.arrivedAt.stderr < this.arrivedAt.stdout ? STREAMS.toReversed() : STREAMS;
  }
}
