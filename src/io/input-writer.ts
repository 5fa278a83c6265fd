import type { Writable } from "node:stream";
import { STDIN_TIMEOUT_MS } from "../limits.ts";
import { detachInput } from "../os/system.ts";
import { within } from "../waiting.ts";

/** A process is stalled when it takes less than this within the time limit. */
const PIECE_BYTES = 16_384;
const CLOSED = "its stdin is closed. Restart it to send more";
const STALLED =
  `it has not taken its input within ${STDIN_TIMEOUT_MS / 1000}s. That input stays queued, so do not send it again; ` +
  "check its output to see what it is doing";

/** A child's stdin. */
export class InputWriter {
  private readonly stdin: Writable | null;
  private state: "open" | "stalled" | "closed" = "open";
  private queue: Promise<boolean> = Promise.resolve(true);
  private piecesTaken = 0;

  constructor(stdin: Writable | null) {
    this.stdin = stdin;
    // Each write's callback gets the error too.
    if (stdin) detachInput(stdin);
    else this.state = "closed";
  }

  get isClosed(): boolean {
    return this.state === "closed";
  }

  /** Gives the reason and the next step if the input was not taken. */
  async write(input: string, end = false): Promise<string | undefined> {
    if (this.state === "closed") return CLOSED;
    if (this.state === "stalled") return "it has not yet taken earlier input, so this was not sent. Check its output";
    if (end) this.state = "closed";
    const written = (this.queue = this.queue.then(() => this.writePieces(Buffer.from(input), end)));
    for (let before = -1; this.piecesTaken > before;) {
      before = this.piecesTaken;
      const outcome = await within(written, { timeoutMs: STDIN_TIMEOUT_MS });
      if (outcome !== "timeout") return outcome ? undefined : CLOSED;
    }
    if (this.state === "open") this.state = "stalled";
    return STALLED;
  }

  /** A pipe cannot be shut down as a socket is; closing gives the reader its end of file in both. */
  close(): void {
    this.state = "closed";
    this.stdin?.destroy();
  }

  private async writePieces(bytes: Buffer, end: boolean): Promise<boolean> {
    let error: Error | null | undefined;
    for (let at = 0; at < bytes.length && !error; at += PIECE_BYTES, this.piecesTaken++) {
      error = await new Promise((resolve) => this.stdin?.write(bytes.subarray(at, at + PIECE_BYTES), resolve));
    }
    if (error || end) this.close();
    else if (this.state === "stalled") this.state = "open";
    return !error;
  }
}
