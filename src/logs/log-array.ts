import { DEFAULT_MAX_OUTPUT_LINES, LOG_BATCH_BYTES, MAX_LOG_ENTRIES } from "../limits.ts";
import type { LogLine, Stream } from "../types.ts";
import { Block, type Span } from "./block.ts";
import { countLines } from "./count-lines.ts";
import { isPlain, plainText } from "./terminal-text.ts";

/** Lines of one stream that arrived together, still as bytes. */
interface Batch extends Span {
  stream: Stream;
  time: number;
  firstNumber: number;
  firstOrdinal: number;
  count: number;
  decoded: Decoded | undefined;
}

interface Decoded {
  raws: string[];
  texts: string[];
}

/** Longer lines are decoded again at each read, or a search would double the memory of a full log. */
const MAX_CACHED_LINE_BYTES = 512;

/** The finished lines of a process under absolute numbers. It shifts by whole batches, and decodes only what is read. */
export class LogArray {
  /** Lines ever appended. */
  count = 0;
  readonly countOf: Record<Stream, number> = { stdout: 0, stderr: 0 };
  private readonly batches: Batch[] = [];
  private heldBytes = 0;
  private lastDecoded: Batch | undefined;
  /** A stream's last evicted lines, so that a flood on one stream does not empty the other's tail. */
  private readonly evictedTail: Record<Stream, string[]> = { stdout: [], stderr: [] };

  /** Copies whole lines in, and says where they are. */
  append(stream: Stream, lines: Buffer, time: number): Span {
    const newest = this.batches.at(-1)?.block;
    const stored = (newest && newest.free >= lines.length ? newest : Block.take()).add(lines);
    const { block } = stored;
    for (let start = stored.start, end; start < stored.end; start = end) {
      end = stored.end - start > LOG_BATCH_BYTES ? block.bytes.indexOf(0x0a, start + LOG_BATCH_BYTES) + 1 : stored.end;
      const count = countLines({ block, start, end });
      const [firstNumber, firstOrdinal] = [this.count + 1, this.countOf[stream] + 1];
      this.batches.push({ block, start, end, stream, time, firstNumber, firstOrdinal, count, decoded: undefined });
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
    const { raws, texts } = this.decode(batch, false);
    const offset = number - batch.firstNumber;
    return {
      number,
      ordinal: batch.firstOrdinal + offset,
      time: batch.time,
      stream: batch.stream,
      text: texts[offset] as string,
      raw: raws[offset] as string,
      unfinished: false,
    };
  }

  /** The plain text of a range. `keep` caches it, for a search that is likely to be repeated. */
  texts(from: number, to: number, keep: boolean): string[] {
    const found: string[] = [];
    for (let index = this.indexOf(from), number = from; number <= to; index++) {
      const batch = this.batches[index] as Batch;
      const { texts } = this.decode(batch, keep);
      const stop = Math.min(to + 1, batch.firstNumber + batch.count);
      for (; number < stop; number++) found.push(texts[number - batch.firstNumber] as string);
    }
    return found;
  }

  /** The plain text of one stream's lines, newest first. */
  *newestOf(stream: Stream): Generator<string> {
    for (const batch of this.batches.toReversed()) {
      if (batch.stream === stream) yield* this.decode(batch, false).texts.toReversed();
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
      for (let taken = 0; taken < wanted; taken++) from = block.bytes.lastIndexOf("\n", from - 2) + 1;
    }
    tail.push(...block.bytes.toString("utf8", from, end - 1).split("\n"));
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

  /** Unless it is kept, a batch stays decoded only until the next one is. */
  private decode(batch: Batch, keep: boolean): Decoded {
    if (batch.decoded) return batch.decoded;
    const text = batch.block.bytes.toString("utf8", batch.start, batch.end - 1);
    const raws = text.split("\n");
    if (!keep || batch.end - batch.start > batch.count * MAX_CACHED_LINE_BYTES) {
      if (this.lastDecoded) this.lastDecoded.decoded = undefined;
      this.lastDecoded = batch;
    }
    return (batch.decoded = { raws, texts: isPlain(text) ? raws : raws.map(plainText) });
  }
}
