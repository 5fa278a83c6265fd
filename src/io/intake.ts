import { GATHER_MS, PIPE_BYTES } from "../limits.ts";
import { Block, type Span } from "../logs/block.ts";
import type { Stream } from "../types.ts";

/** The memory that a child's output is read into. During a flood the reads are gathered and handed on a block at a time. */
export class Intake {
  private readonly blocks: Partial<Record<Stream, Block>> = {};
  private gathered: { stream: Stream; block: Block; start: number } | undefined;
  private timer: NodeJS.Timeout | undefined;
  private readonly capture: (stream: Stream, span: Span) => void;
  private readonly floodReadBytes: number;

  /** A read of `floodReadBytes` or more counts as part of a flood. */
  constructor(capture: (stream: Stream, span: Span) => void, floodReadBytes: number) {
    this.capture = capture;
    this.floodReadBytes = floodReadBytes;
  }

  /** Where the next read goes. It is larger than a pipe, so the read comes back short and libuv lets pi run. */
  space(stream: Stream): Buffer {
    const { bytes, used } = (this.blocks[stream] ??= Block.take());
    return bytes.subarray(used);
  }

  /** So many bytes were read into the space. */
  fill(stream: Stream, length: number): void {
    if (this.gathered && this.gathered.stream !== stream) this.flush();
    const block = this.blocks[stream] as Block;
    const wasGathering = this.gathered !== undefined;
    this.gathered ??= { stream, block, start: block.used };
    block.used += length;
    if (block.free <= PIPE_BYTES) this.release(stream);
    else if (wasGathering || length >= this.floodReadBytes)
      this.timer ??= setTimeout(() => this.flush(), GATHER_MS).unref();
    else this.flush();
  }

  /** For bytes that were read elsewhere. */
  copy(stream: Stream, bytes: Uint8Array): void {
    for (let at = 0, piece; at < bytes.length; at += piece.length) {
      const space = this.space(stream);
      space.set((piece = bytes.subarray(at, at + space.length)));
      this.fill(stream, piece.length);
    }
  }

  /** Reads until `read` gives nothing or throws, into a block of its own, because libuv may hold the usual space. */
  readAside(stream: Stream, read: (space: Buffer) => number): void {
    this.flush();
    const block = Block.take();
    try {
      for (let length = 1; length > 0 && block.free > 0; block.used += length)
        length = read(block.bytes.subarray(block.used));
    } catch {
      // EAGAIN: all of it has been read.
    }
    if (block.used > 0) this.capture(stream, { block, start: 0, end: block.used });
    block.release();
  }

  flush(): void {
    if (!this.gathered) return;
    const { stream, block, start } = this.gathered;
    clearTimeout(this.timer);
    this.gathered = this.timer = undefined;
    this.capture(stream, { block, start, end: block.used });
  }

  /** Call it when nothing more is read. */
  close(): void {
    for (const stream of ["stdout", "stderr"] as const) this.release(stream);
  }

  private release(stream: Stream): void {
    this.flush();
    this.blocks[stream]?.release();
    this.blocks[stream] = undefined;
  }
}
