import { GATHER_MS, PIPE_BYTES } from "../limits.ts";
import { Block, type Span } from "../logs/block.ts";
import type { Stream } from "../types.ts";

export interface IntakeSink {
  capture(stream: Stream, span: Span): void;
  /** False while a pattern is matched on arrival, which should happen in small pieces. */
  mayGather(): boolean;
}

/**
 * The memory that a child's output is read into. A pipe gives at most 64 KiB a read, so during a flood the reads are
 * gathered and handed on a block at a time.
 */
export class Intake {
  private readonly blocks: Record<Stream, Block> = { stdout: Block.take(), stderr: Block.take() };
  private gathered: { stream: Stream; start: number } | undefined;
  private timer: NodeJS.Timeout | undefined;
  private readonly sink: IntakeSink;

  constructor(sink: IntakeSink) {
    this.sink = sink;
  }

  /** Where the next read goes. It is larger than a pipe, so the read comes back short and libuv lets pi run. */
  space(stream: Stream): Buffer {
    const { bytes, used } = this.blocks[stream];
    return bytes.subarray(used);
  }

  /** So many bytes were read into the space. */
  fill(stream: Stream, length: number): void {
    if (this.gathered && this.gathered.stream !== stream) this.flush();
    const block = this.blocks[stream];
    this.gathered ??= { stream, start: block.used };
    block.used += length;
    if (block.free <= PIPE_BYTES) {
      this.flush();
      block.release();
      this.blocks[stream] = Block.take();
    } else if (length >= PIPE_BYTES / 2 && this.sink.mayGather()) {
      this.timer ??= setTimeout(() => this.flush(), GATHER_MS).unref();
    } else {
      this.flush();
    }
  }

  flush(): void {
    if (!this.gathered) return;
    const { stream, start } = this.gathered;
    const block = this.blocks[stream];
    clearTimeout(this.timer);
    this.gathered = this.timer = undefined;
    this.sink.capture(stream, { block, start, end: block.used });
  }
}
