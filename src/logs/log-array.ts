import { LOG_BATCH_BYTES, MAX_LOG_ENTRIES } from "../limits.ts";
import { Batch, LINE_FEED } from "./batch.ts";
import { lastAtMost } from "./binary-search.ts";
import { Block, bytesOf, type Span } from "./block.ts";
import { countLines } from "./count-lines.ts";

/** The newest finished lines of a process under absolute numbers. It shifts by whole batches. */
export class LogArray {
  /** Lines ever appended. */
  count = 0;
  private readonly entries: { batch: Batch; span: Span }[] = [];
  private heldBytes = 0;

  /** Copies whole lines in. */
  append(lines: Buffer): void {
    const newest = this.entries.at(-1)?.span.block;
    const stored = (newest && newest.free >= lines.length ? newest : Block.take()).add(lines);
    const { block } = stored;
    for (let start = stored.start, end; start < stored.end; start = end) {
      const isLarge = stored.end - start > LOG_BATCH_BYTES;
      end = isLarge ? block.bytes.indexOf(LINE_FEED, start + LOG_BATCH_BYTES) + 1 : stored.end;
      this.addSpan({ block, start, end });
    }
    this.heldBytes += lines.length;
  }

  /** Drops the batches that lie wholly before the newest MAX_LOG_ENTRIES lines, or beyond `maxBytes`. */
  shift(maxBytes: number): void {
    for (let next; (next = this.entries[1]);) {
      if (this.count - next.batch.firstNumber + 1 < MAX_LOG_ENTRIES && this.heldBytes <= maxBytes) return;
      const { span } = this.entries.shift() as { span: Span };
      this.heldBytes -= span.end - span.start;
      if (span.block !== next.span.block) span.block.release();
    }
  }

  /** Undefined for a line that was evicted. */
  batchAt(number: number): Batch | undefined {
    const { entries } = this;
    return entries[lastAtMost(entries.length, (index) => entries[index]?.batch.firstNumber as number, number)]?.batch;
  }

  private addSpan(span: Span): void {
    const count = countLines(span);
    const last = this.entries.at(-1);
    if (last?.span.block === span.block && span.end - last.span.start <= LOG_BATCH_BYTES) {
      last.span.end = span.end;
      last.batch.bytes = bytesOf(last.span);
      last.batch.count += count;
    } else {
      this.entries.push({ batch: new Batch(this.count + 1, count, bytesOf(span)), span });
    }
    this.count += count;
  }
}
