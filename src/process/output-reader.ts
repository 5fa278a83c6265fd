import type { Socket } from "node:net";
import { setImmediate as nextTurn } from "node:timers/promises";
import { DRAIN_MS, PIPE_BYTES } from "../limits.ts";
import type { Stream } from "../types.ts";
import { within } from "../waiting.ts";

// A drip is a long run of tiny reads in quick succession. It lasts until a read is large or late.
const DRIP_READS = 16;
const DRIP_READ_BYTES = 1024;
const DRIP_GAP_MS = 3;
const MAX_DRIP_PAUSE_MS = 8;

/** Decides when a child's stdout and stderr are read: not while the disk is behind, and a drip in gulps. */
export class OutputReader {
  /** Settles when no process holds either pipe any more. */
  readonly closed: Promise<unknown>;
  private readonly sockets: Record<Stream, Socket>;
  private state: "reading" | "paused" | "draining" = "reading";
  private busiest: Stream = "stdout";
  private tinyReads = 0;
  private lastReadAt = 0;
  private pauseMs = 0;

  constructor({ stdout, stderr }: Record<Stream, Socket>) {
    this.sockets = { stdout, stderr };
    const closing = (socket: Socket): Promise<unknown> =>
      new Promise((resolve) => {
        socket.on("error", resolve).on("close", resolve).unref();
      });
    this.closed = Promise.all([closing(stdout), closing(stderr)]);
  }

  afterRead(stream: Stream, bytes: number, now: number, congestion: Promise<void> | undefined): void {
    if (this.state !== "reading") return;
    this.pauseMs = this.dripPauseMs(bytes, now - this.lastReadAt);
    this.lastReadAt = now;
    if (!congestion && this.pauseMs === 0) return;
    this.state = "paused";
    this.busiest = stream;
    // Both pause, after both had their turn, and the busy one resumes first. This keeps a last error last.
    setImmediate(() => {
      if (this.state !== "paused") return;
      this.sockets.stdout.pause();
      this.sockets.stderr.pause();
      const resume = (): void => this.resume();
      if (congestion) void congestion.then(resume);
      else setTimeout(resume, this.pauseMs).unref();
    });
  }

  /** Reads what the ended tree left in the pipes, and closes them. */
  async drain(): Promise<void> {
    this.resume();
    this.state = "draining";
    // A daemon may hold the pipes open. After a timer, the turn makes sure that they were polled once more.
    if ((await within(this.closed, { timeoutMs: DRAIN_MS })) === "timeout") await nextTurn();
    this.sockets.stdout.destroy();
    this.sockets.stderr.destroy();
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
    this.sockets[this.busiest].resume();
    this.sockets[this.busiest === "stdout" ? "stderr" : "stdout"].resume();
  }
}
