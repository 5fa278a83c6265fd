import { LOG_BATCH_BYTES } from "../limits.ts";
import type { Stream } from "../types.ts";
import { lastAtMost } from "./binary-search.ts";
import type { LogFile } from "./log-file.ts";

/** Lines of one stream that arrived together. */
export interface Arrival {
  index: number;
  stream: Stream;
  time: number;
  firstNumber: number;
  firstOrdinal: number;
  count: number;
  /** Where their bytes lie in the stream. */
  start: number;
  end: number;
  /** Lines that were cut, in all earlier arrivals. */
  cutBefore: number;
}

// The columns of a row. The first three are totals before the arrival, so rows can be searched by them.
const [STDOUT_LINES, STDERR_LINES, CUT_LINES, IS_STDERR, TIME, COUNT, START, END] = [0, 1, 2, 3, 4, 5, 6, 7];
const COLUMNS = 8;
const PAGE_ROWS = 512;
const PAGE_BYTES = PAGE_ROWS * COLUMNS * Float64Array.BYTES_PER_ELEMENT;
/** Enough for the whole log array, even if each of its lines came alone. */
const PAGES_IN_MEMORY = 21;

type Key = (stdoutLines: number, stderrLines: number) => number;

/** Tells the stream, the time and the place in the files of every finished line. Old pages go to a file. */
export class LineIndex {
  readonly linesOf: Record<Stream, number> = { stdout: 0, stderr: 0 };
  length = 0;
  private cutLines = 0;
  private readonly bytesOf: Record<Stream, number> = { stdout: 0, stderr: 0 };
  private readonly pages: { stdoutLines: number; stderrLines: number; rows: Float64Array | undefined }[] = [];
  private readBack: { page: number; rows: Float64Array | undefined } | undefined;
  private newest: Arrival | undefined;
  private readonly getFile: () => LogFile | undefined;

  constructor(getFile: () => LogFile | undefined) {
    this.getFile = getFile;
  }

  /** `end` is the offset in the stream after the last of these lines. */
  add(stream: Stream, count: number, cutLines: number, end: number, exactTime: number): void {
    const time = Math.round(exactTime);
    let arrival = this.newest;
    if (arrival?.stream === stream && arrival.time === time && end - arrival.start <= LOG_BATCH_BYTES) {
      arrival.count += count;
      arrival.end = end;
    } else {
      if (this.length % PAGE_ROWS === 0) this.addPage();
      const { stdout, stderr } = this.linesOf;
      const numbers = { firstNumber: stdout + stderr + 1, firstOrdinal: this.linesOf[stream] + 1, count };
      const place = { start: this.bytesOf[stream], end };
      arrival = this.newest = { index: this.length++, stream, time, ...numbers, ...place, cutBefore: this.cutLines };
    }
    const { firstNumber, firstOrdinal, cutBefore, start } = arrival;
    const [own, other] = [firstOrdinal - 1, firstNumber - firstOrdinal];
    const totals = stream === "stdout" ? [own, other, cutBefore, 0] : [other, own, cutBefore, 1];
    this.pages.at(-1)?.rows?.set([...totals, time, arrival.count, start, end], (arrival.index % PAGE_ROWS) * COLUMNS);
    this.linesOf[stream] += count;
    this.bytesOf[stream] = end;
    this.cutLines += cutLines;
  }

  /** Undefined if its page is lost, as in all that follow. */
  at(index: number): Arrival | undefined {
    const rows = index >= 0 && index < this.length ? this.rowsOf(Math.floor(index / PAGE_ROWS)) : undefined;
    if (!rows) return undefined;
    const cell = (column: number): number => rows[(index % PAGE_ROWS) * COLUMNS + column] as number;
    return {
      index,
      stream: cell(IS_STDERR) ? "stderr" : "stdout",
      time: cell(TIME),
      firstNumber: cell(STDOUT_LINES) + cell(STDERR_LINES) + 1,
      firstOrdinal: cell(cell(IS_STDERR) ? STDERR_LINES : STDOUT_LINES) + 1,
      count: cell(COUNT),
      start: cell(START),
      end: cell(END),
      cutBefore: cell(CUT_LINES),
    };
  }

  byNumber(number: number): Arrival | undefined {
    return this.find(bothStreams, number - 1);
  }

  /** The number of a stream's nth finished line. */
  numberOf(stream: Stream, ordinal: number): number | undefined {
    const arrival = this.find((stdout, stderr) => (stream === "stdout" ? stdout : stderr), ordinal - 1);
    return arrival && arrival.firstNumber + ordinal - arrival.firstOrdinal;
  }

  /** The first and last numbers of the page that holds this one. */
  pageAround(number: number): [number, number] {
    const page = this.pageOf(bothStreams, number - 1);
    const linesBefore = (index: number): number => {
      const { stdoutLines = this.linesOf.stdout, stderrLines = this.linesOf.stderr } = this.pages[index] ?? {};
      return stdoutLines + stderrLines;
    };
    return [linesBefore(page) + 1, linesBefore(page + 1)];
  }

  /** Whether a line in this range, or one that arrived with its ends, was cut. */
  hasCutLines(from: number, to: number): boolean {
    if (this.cutLines === 0 || from > to) return false;
    const next = this.at((this.byNumber(to)?.index ?? this.length) + 1);
    return (next?.cutBefore ?? this.cutLines) > (this.byNumber(from)?.cutBefore ?? 0);
  }

  private find(key: Key, value: number): Arrival | undefined {
    const page = this.pageOf(key, value);
    const rows = this.rowsOf(page);
    if (!rows) return undefined;
    const keyAt = (row: number): number =>
      key(rows[row * COLUMNS + STDOUT_LINES] as number, rows[row * COLUMNS + STDERR_LINES] as number);
    return this.at(page * PAGE_ROWS + lastAtMost(Math.min(PAGE_ROWS, this.length - page * PAGE_ROWS), keyAt, value));
  }

  private pageOf(key: Key, value: number): number {
    const { pages } = this;
    return lastAtMost(pages.length, (at) => key(pages[at]?.stdoutLines ?? 0, pages[at]?.stderrLines ?? 0), value);
  }

  private rowsOf(page: number): Float64Array | undefined {
    const held = this.pages[page]?.rows;
    if (held || page < 0) return held;
    if (this.readBack?.page !== page) {
      const bytes = this.getFile()?.read(page * PAGE_BYTES, (page + 1) * PAGE_BYTES);
      this.readBack = { page, rows: bytes && new Float64Array(new Uint8Array(bytes).buffer) };
    }
    return this.readBack.rows;
  }

  private addPage(): void {
    const { stdout: stdoutLines, stderr: stderrLines } = this.linesOf;
    this.pages.push({ stdoutLines, stderrLines, rows: new Float64Array(PAGE_ROWS * COLUMNS) });
    const old = this.pages.at(-1 - PAGES_IN_MEMORY);
    if (!old?.rows) return;
    this.getFile()?.writeCopy(Buffer.from(old.rows.buffer));
    old.rows = undefined;
  }
}

function bothStreams(stdoutLines: number, stderrLines: number): number {
  return stdoutLines + stderrLines;
}
