import { DEFAULT_MAX_OUTPUT_LINES, LOG_BATCH_BYTES, MAX_LOG_ENTRIES } from "../limits.ts";
import type { LogLine, Stream } from "../types.ts";
import { Block, type Span } from "./block.ts";
import { countLines } from "./count-lines.ts";
import { plainRun, plainText } from "./terminal-text.ts";

/** Lines of one stream that arrived together, still as bytes. */
interface Batch extends Span {
  stream: Stream;
  time: number;
  firstNumber: number;
  firstOrdinal: number;
  count: number;
  /** The lines as printed, once one was read, and as plain text, once they were searched. */
  raws?: string[];
  texts?: string[];
}

const LINE_FEED = 0x0a;
/** Longer lines are decoded again at each read, or a search would double the memory of a full log. */
const MAX_CACHED_LINE_BYTES = 512;

/** The finished lines of a process under absolute numbers. It shifts by whole batches, and decodes only what is read. */
export class LogArray {
  /** Lines ever appended. */
  count = 0;
  readonly countOf: Record<Stream, number> = { stdout: 0, stderr: 0 };
  private readonly batches: Batch[] = [];
  private heldBytes = 0;
  /** A stream's last evicted lines, so that a flood on one stream does not empty the other's tail. */
  private readonly evictedTail: Record<Stream, string[]> = { stdout: [], stderr: [] };

  /** Copies whole lines in, and says where they are. */
  append(stream: Stream, lines: Buffer, time: number): Span {
    const newest = this.batches.at(-1)?.block;
    const stored = (newest && newest.free >= lines.length ? newest : Block.take()).add(lines);
    const { block } = stored;
    for (let start = stored.start, end; start < stored.end; start = end) {
      end =
        stored.end - start > LOG_BATCH_BYTES ? block.bytes.indexOf(LINE_FEED, start + LOG_BATCH_BYTES) + 1 : stored.end;
      const count = countLines({ block, start, end });
      const [firstNumber, firstOrdinal] = [this.count + 1, this.countOf[stream] + 1];
      this.batches.push({ block, start, end, stream, time, firstNumber, firstOrdinal, count });
      this.count += count;
      this.countOf[stream] += count;
    }
    this.heldBytes += lines.length;
    return stored;
  }

  /** Drops the batches that lie wholly before the newest MAX_LOG_ENTRIES lines. */
  shift(): void {
    for (let next; (next = this.batches[1]) && this.count - next.firstNumber + 1 >= MAX_LOG_ENTRIES;) {
      const oldest = this.batches.shift() as Batch;
      this.keepTail(oldest);
      this.heldBytes -= oldest.end - oldest.start;
      if (oldest.block !== next.block) oldest.block.release();
    }
  }

  get meanLineBytes(): number {
    const oldest = this.batches[0];
    return oldest ? this.heldBytes / (this.count - oldest.firstNumber + 1) : 1;
  }

  line(number: number): LogLine {
    const batch = this.batches[this.indexOf(number)] as Batch;
    const offset = number - batch.firstNumber;
    const raw = rawLine(batch, offset);
    return {
      number,
      ordinal: batch.firstOrdinal + offset,
      time: batch.time,
      stream: batch.stream,
      text: batch.texts?.[offset] ?? plainText(raw),
      raw,
      unfinished: false,
    };
  }

  /** The plain text of a range. It is cached, as a search is likely to be repeated. */
  texts(from: number, to: number): string[] {
    const found: string[] = [];
    for (let index = this.indexOf(from), number = from; number <= to; index++) {
      const batch = this.batches[index] as Batch;
      const texts = batch.texts ?? plainRun(decode(batch)).split("\n");
      if (hasShortLines(batch)) batch.texts = texts;
      const stop = Math.min(to + 1, batch.firstNumber + batch.count);
      for (; number < stop; number++) found.push(texts[number - batch.firstNumber] as string);
    }
    return found;
  }

  /** The plain text of what was appended when `count` had this value, and since: a run of lines for each batch. */
  runsAfter(count: number): string[] {
    return count < this.count
      ? this.batches.slice(this.indexOf(count + 1)).map((batch) => plainRun(decode(batch)))
      : [];
  }

  /** The plain text of one stream's lines, newest first. */
  *newestOf(stream: Stream): Generator<string> {
    for (const batch of this.batches.toReversed()) {
      if (batch.stream !== stream) continue;
      for (let offset = batch.count - 1; offset >= 0; offset--) yield plainText(rawLine(batch, offset));
    }
    for (const raw of this.evictedTail[stream].toReversed()) yield plainText(raw);
  }

  private keepTail({ stream, block, start, end, firstOrdinal, count }: Batch): void {
    const tail = this.evictedTail[stream];
    const wanted = DEFAULT_MAX_OUTPUT_LINES - (this.countOf[stream] - (firstOrdinal + count - 1));
    if (wanted <= count) tail.length = 0;
    if (wanted <= 0) return;
    let from = start;
    if (wanted < count) {
      from = end;
      for (let taken = 0; taken < wanted; taken++) from = block.bytes.lastIndexOf(LINE_FEED, from - 2) + 1;
    }
    tail.push(...decode({ block, start: from, end }).split("\n"));
    tail.splice(0, tail.length - wanted);
  }

  private indexOf(number: number): number {
    let low = 0;
    for (let high = this.batches.length - 1; low < high;) {
      const middle = (low + high + 1) >> 1;
      if ((this.batches[middle] as Batch).firstNumber <= number) low = middle;
      else high = middle - 1;
    }
    return low;
  }
}

function rawLine(batch: Batch, offset: number): string {
  if (hasShortLines(batch)) return (batch.raws ??= decode(batch).split("\n"))[offset] as string;
  const { block } = batch;
  let { start } = batch;
  for (let skipped = 0; skipped < offset; skipped++) start = block.bytes.indexOf(LINE_FEED, start) + 1;
  return decode({ block, start, end: block.bytes.indexOf(LINE_FEED, start) + 1 });
}

function hasShortLines({ start, end, count }: Batch): boolean {
  return end - start <= count * MAX_CACHED_LINE_BYTES;
}

function decode({ block, start, end }: Span): string {
  return block.bytes.toString("utf8", start, end - 1);
}
