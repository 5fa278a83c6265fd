import type { Writable } from "node:stream";
import { STDIN_TIMEOUT_MS } from "../limits.ts";
import { within } from "../waiting.ts";

const CLOSED = "its stdin is closed. Restart it to send more";
const STALLED =
  `it has not taken its input within ${STDIN_TIMEOUT_MS / 1000}s. That input stays queued, so do not send it again; ` +
  "check its output to see what it is doing";

/** Keeps a child's stdin from crashing pi or holding it open. Under Bun it is no socket, and holds nothing open. */
export function detachInput(stdin: Writable & { unref?: () => void }): void {
  stdin.on("error", () => undefined).unref?.();
}

/** A child's stdin. */
export class InputWriter {
  private readonly stdin: Writable;
  private state: "open" | "stalled" | "closed" = "open";

  constructor(stdin: Writable) {
    this.stdin = stdin;
    // Each write's callback gets the error too.
    detachInput(stdin);
  }

  /** Gives the reason and the next step if the input was not taken. */
  async write(input: string, end: boolean): Promise<string | undefined> {
    if (this.state === "closed") return CLOSED;
    if (this.state === "stalled") return "it has not yet taken earlier input, so this was not sent. Check its output";
    if (end) this.state = "closed";
    const written = new Promise<Error | null | undefined>((resolve) => {
      this.stdin.write(input, (error) => {
        if (error || end) this.close();
        else if (this.state === "stalled" && this.stdin.writableLength === 0) this.state = "open";
        resolve(error);
      });
    });
    const outcome = await within(written, { timeoutMs: STDIN_TIMEOUT_MS });
    if (outcome !== "timeout") return outcome ? CLOSED : undefined;
    if (this.state === "open") this.state = "stalled";
    return STALLED;
  }

  /** A FIFO cannot be shut down as a socket is; closing gives the reader its end of file in both. */
  close(): void {
    this.state = "closed";
    this.stdin.destroy();
  }
}
