import { LOG_BATCH_BYTES, LOG_BLOCK_BYTES, MAX_LOG_LINE_BYTES, MAX_LOG_MEMORY_BYTES } from "../limits.ts";
import type { LogLine, Stream } from "../types.ts";
import { Batch, LINE_FEED, type DecodedLine } from "./batch.ts";
import { bytesOf, type Span } from "./block.ts";
import { LineIndex, type Arrival } from "./line-index.ts";
import { LineSplitter } from "./line-splitter.ts";
import { LogArray } from "./log-array.ts";
import type { LogFiles } from "./log-files.ts";

/** An arrival that is larger begins with an endless line, of which only both ends can show. */
const MAX_ARRIVAL_BYTES = 2 * LOG_BLOCK_BYTES;
const MAX_ARRIVALS_READ = 256;
const LOST_ARRIVAL = { stream: "stdout", time: 0, firstNumber: 0, firstOrdinal: 0, count: 0 } as const;

/** The finished lines of one process: the newest in the log array, and the others read back from its stream files. */
export class LineStore {
  readonly index: LineIndex;
  readonly splitters: Record<Stream, LineSplitter>;
  private readonly array = new LogArray();
  private readonly received: Record<Stream, number> = { stdout: 0, stderr: 0 };
  private readonly files: LogFiles;
  private readBack: Batch | undefined;

  constructor(files: LogFiles) {
    this.files = files;
    this.index = new LineIndex(() => files.open("index"));
    const splitter = (): LineSplitter => new LineSplitter((lines) => this.array.append(lines));
    this.splitters = { stdout: splitter(), stderr: splitter() };
  }

  get count(): number {
    return this.array.count;
  }

  write(stream: Stream, span: Span, time: number): void {
    const bytes = bytesOf(span);
    this.files.open(stream)?.write(span);
    const offset = this.received[stream];
    this.received[stream] += bytes.length;
    this.split(stream, time, offset + bytes.lastIndexOf(LINE_FEED) + 1, (splitter) => splitter.push(bytes));
  }

  /** Finishes a stream's unfinished line. */
  end(stream: Stream, time: number): void {
    this.split(stream, time, this.received[stream], (splitter) => splitter.end());
  }

  shift(): void {
    this.array.shift(this.files.failure ? Infinity : MAX_LOG_MEMORY_BYTES);
  }

  /** `number` must be that of a finished line, here and in `line`. */
  batchAt(number: number): Batch {
    const { readBack } = this;
    const isReadBack = readBack && number >= readBack.firstNumber && number <= readBack.lastNumber;
    return this.array.batchAt(number) ?? (isReadBack ? readBack : (this.readBack = this.readAround(number)));
  }

  line(number: number): LogLine {
    return this.complete(this.batchAt(number).decode(number, number))[0] as LogLine;
  }

  /** Adds what the index knows to lines in ascending order. */
  complete(lines: DecodedLine[]): LogLine[] {
    let arrival: Arrival | typeof LOST_ARRIVAL = LOST_ARRIVAL;
    return lines.map(({ number, raw, text }) => {
      if (number >= arrival.firstNumber + arrival.count) arrival = this.index.byNumber(number) ?? LOST_ARRIVAL;
      const ordinal = arrival.firstOrdinal + number - arrival.firstNumber;
      return { number, ordinal, time: arrival.time, stream: arrival.stream, text, raw, unfinished: false };
    });
  }

  private split(stream: Stream, time: number, end: number, work: (splitter: LineSplitter) => void): void {
    const splitter = this.splitters[stream];
    const [count, cutLines] = [this.count, splitter.cutLines];
    work(splitter);
    if (this.count > count) this.index.add(stream, this.count - count, splitter.cutLines - cutLines, end, time);
  }

  /** Reads the arrival of this line, with neighbours on both sides, because readers go both ways. */
  private readAround(number: number): Batch {
    const middle = this.index.byNumber(number);
    if (!middle) {
      const [first, last] = this.index.pageAround(number);
      return new Batch(first, last - first + 1, undefined);
    }
    const isHeld = ({ stream, start }: Arrival): boolean => this.files.open(stream)?.holds(start) ?? false;
    const neighbours = (step: number): Arrival[] => {
      const found: Arrival[] = [];
      for (let bytes = 0, next; found.length < MAX_ARRIVALS_READ; found.push(next)) {
        next = this.index.at(middle.index + step * (found.length + 1));
        if (!next || isHeld(next) !== isHeld(middle) || (bytes += next.end - next.start) > LOG_BATCH_BYTES) break;
      }
      return found;
    };
    const together = this.read([...neighbours(-1).reverse(), middle, ...neighbours(1)]);
    return together.bytes || !isHeld(middle) ? together : this.read([middle]);
  }

  private read(arrivals: Arrival[]): Batch {
    const pieces: Buffer[] = [];
    const splitter = new LineSplitter((lines) => pieces.push(lines));
    const stretches: Pick<Arrival, "stream" | "start" | "end">[] = [];
    for (const { stream, start, end } of arrivals) {
      const last = stretches.at(-1);
      if (last?.stream === stream) last.end = end;
      else stretches.push({ stream, start, end });
    }
    const isWhole = stretches.every(({ stream, start, end }) => {
      const file = this.files.open(stream);
      const parts =
        end - start > MAX_ARRIVAL_BYTES
          ? [
              file?.read(start, start + 2 * MAX_LOG_LINE_BYTES),
              file?.read(end - LOG_BLOCK_BYTES - 2 * LOG_BATCH_BYTES, end),
            ]
          : [file?.read(start, end)];
      for (const part of parts) if (part) splitter.push(part);
      splitter.end();
      return !parts.includes(undefined);
    });
    const count = arrivals.reduce((sum, arrival) => sum + arrival.count, 0);
    const bytes = pieces.length === 1 ? pieces[0] : Buffer.concat(pieces);
    return new Batch(arrivals[0]?.firstNumber ?? 1, count, isWhole ? bytes : undefined);
  }
}
