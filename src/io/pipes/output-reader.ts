import { setImmediate as nextTurn } from "node:timers/promises";
import { DRAIN_MS, PIPE_BYTES } from "../../limits.ts";
import type { Stream } from "../../types.ts";
import { within } from "../../waiting.ts";
import type { Source } from "../descriptors.ts";

// A drip is a long run of tiny reads in quick succession. It lasts until a read is large or late.
const DRIP_READS = 16;
const DRIP_READ_BYTES = 1024;
const DRIP_GAP_MS = 3;
const MAX_DRIP_PAUSE_MS = 8;
/** A pause would lose the order of the two streams, so there is none until one has been alone this long. */
const ALONE_MS = 1000;

/** Pauses the reading of stdout and stderr while file writes are queued, and batches runs of small writes. */
export class OutputReader {
  /** Settles when no process holds either pipe any more. */
  readonly closed: Promise<unknown>;
  private readonly sources: Record<Stream, Source>;
  private state: "reading" | "paused" | "draining" = "reading";
  private busiest: Stream = "stdout";
  private tinyReads = 0;
  private readonly readAt: Record<Stream, number> = { stdout: -Infinity, stderr: -Infinity };
  private pauseMs = 0;

  constructor(sources: Record<Stream, Source>) {
    this.sources = sources;
    this.closed = Promise.all([sources.stdout.closed, sources.stderr.closed]);
  }

  /** What the paused stream printed before this read must come before it. */
  beforeRead(stream: Stream): void {
    if (this.state !== "paused" || stream === this.busiest || this.pauseMs === 0) return;
    this.readAt[stream] = performance.now();
    this.pauseMs = 0;
    this.sources[this.busiest].readWaiting?.();
    this.resume();
  }

  afterRead(stream: Stream, bytes: number, congestion: Promise<void> | undefined): void {
    const now = performance.now();
    const gapMs = now - this.readAt[stream];
    this.readAt[stream] = now;
    if (this.state !== "reading") return;
    this.pauseMs = now - this.readAt[otherThan(stream)] > ALONE_MS ? this.dripPauseMs(bytes, gapMs) : 0;
    if (!congestion && this.pauseMs === 0) return;
    this.state = "paused";
    this.busiest = stream;
    // They pause after both had their turn, and the busy one resumes first. This keeps a last error last.
    setImmediate(() => {
      if (this.state !== "paused") return;
      const busy = this.sources[stream];
      busy.pause();
      if (congestion ?? !busy.readWaiting) this.sources[otherThan(stream)].pause();
      const resume = (): void => this.resume();
      if (congestion) void congestion.then(resume);
      else setTimeout(resume, this.pauseMs).unref();
    });
  }

  /** Reads what is in the pipes now. */
  async catchUp(): Promise<void> {
    this.resume();
    // The first turn may end before the pipes are polled again.
    await nextTurn();
    await nextTurn();
  }

  /** Reads what the ended tree left in the pipes, and closes them. */
  async drain(): Promise<void> {
    this.resume();
    this.state = "draining";
    // A daemon may hold the pipes open.
    await within(this.closed, { timeoutMs: DRAIN_MS });
    this.sources.stdout.destroy();
    this.sources.stderr.destroy();
  }

  /** As long as it takes the drip to fill half a pipe, so that the child never waits for us. */
  private dripPauseMs(bytes: number, gapMs: number): number {
    const isTiny = bytes < (this.pauseMs > 0 ? PIPE_BYTES * 0.9 : DRIP_READ_BYTES);
    this.tinyReads = isTiny && gapMs < 2 * this.pauseMs + DRIP_GAP_MS ? this.tinyReads + 1 : 0;
    if (this.tinyReads < DRIP_READS) return 0;
    return Math.max(1, Math.min(MAX_DRIP_PAUSE_MS, this.pauseMs + 1, Math.floor((gapMs * PIPE_BYTES) / 2 / bytes)));
  }

  private resume(): void {
    if (this.state !== "paused") return;
    this.state = "reading";
    this.sources[this.busiest].resume();
    this.sources[otherThan(this.busiest)].resume();
  }
}

function otherThan(stream: Stream): Stream {
  return stream === "stdout" ? "stderr" : "stdout";
}
