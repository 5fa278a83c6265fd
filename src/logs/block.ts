import { LOG_BLOCK_BYTES, MAX_SPARE_BLOCKS } from "../limits.ts";

const spares: Block[] = [];

/** A reusable buffer that is filled from the front. Reuse keeps a flood from churning the heap. */
export class Block {
  readonly bytes: Buffer = Buffer.allocUnsafeSlow(LOG_BLOCK_BYTES);
  private readonly words = new Int32Array(this.bytes.buffer);
  used = 0;

  static take(): Block {
    return spares.pop() ?? new Block();
  }

  /** The caller must be done with its bytes. */
  release(): void {
    this.used = 0;
    if (spares.length < MAX_SPARE_BLOCKS) spares.push(this);
  }

  fits(data: Buffer): boolean {
    return this.used + data.length <= LOG_BLOCK_BYTES;
  }

  add(data: Buffer): void {
    this.bytes.set(data, this.used);
    this.used += data.length;
  }

  /** Adds whole lines, padded to a word, and counts them. */
  addLines(lines: Buffer): number {
    const firstWord = this.used >> 2;
    this.add(lines);
    while (this.used & 3) this.bytes[this.used++] = 0;
    return countLineFeeds(this.words, firstWord, this.used >> 2);
  }
}

/** Looks at four bytes a step, which costs the same for short lines as for long ones. */
function countLineFeeds(words: Int32Array, from: number, to: number): number {
  let count = 0;
  for (let at = from; at < to;) {
    // One counter in each byte of `lanes`, emptied before it can overflow.
    let lanes = 0;
    for (const stop = Math.min(to, at + 255); at < stop; at++) {
      const zeroed = (words[at] as number) ^ 0x0a0a0a0a;
      lanes = (lanes + ((~(((zeroed & 0x7f7f7f7f) + 0x7f7f7f7f) | zeroed) >>> 7) & 0x01010101)) | 0;
    }
    count += (lanes & 0xff) + ((lanes >>> 8) & 0xff) + ((lanes >>> 16) & 0xff) + (lanes >>> 24);
  }
  return count;
}
