import { LOG_BLOCK_BYTES, MAX_SPARE_BLOCKS } from "../limits.ts";

const spares: Block[] = [];

/** Bytes in a block. They stay valid for whoever holds the block. */
export interface Span {
  block: Block;
  start: number;
  end: number;
}

/**
 * A buffer that is filled from the front, and reused once its last holder lets go.
 * So a flood is written to its files without a copy, and leaves nothing for the garbage collector.
 */
export class Block {
  readonly bytes: Buffer = Buffer.allocUnsafeSlow(LOG_BLOCK_BYTES);
  used = 0;
  private holders = 0;

  /** An empty block, held by the caller. */
  static take(): Block {
    const block = spares.pop() ?? new Block();
    block.hold();
    return block;
  }

  get free(): number {
    return this.bytes.length - this.used;
  }

  hold(): void {
    this.holders++;
  }

  release(): void {
    if (--this.holders > 0) return;
    this.used = 0;
    if (spares.length < MAX_SPARE_BLOCKS) spares.push(this);
  }

  add(data: Buffer): Span {
    const start = this.used;
    this.bytes.set(data, start);
    return { block: this, start, end: (this.used += data.length) };
  }
}

export function bytesOf({ block, start, end }: Span): Buffer {
  return block.bytes.subarray(start, end);
}
