import fs from "node:fs";
import { rename, rm } from "node:fs/promises";
import { promisify } from "node:util";
import { messageOf } from "../format.ts";
import { FILE_FLUSH_MS, FILE_WRITE_BYTES, MAX_LOG_FILE_BYTES, MAX_QUEUED_FILE_WRITES } from "../limits.ts";
import type { Span } from "./block.ts";

const [open, write, close] = [promisify(fs.open), promisify(fs.write), promisify(fs.close)];
const OWNER_ONLY = 0o600;

/** One log file, written in batches and rotated at a size. After a failure it takes nothing more. */
export class LogFile {
  readonly path: string;
  /** Where the older output went, once the file has rotated. */
  predecessor: string | undefined;
  failure: string | undefined;
  private readonly maxBytes: number;
  private fd: number | undefined;
  private size = 0;
  /** Bytes that wait for more to join them. */
  private waiting: Span | undefined;
  private timer: NodeJS.Timeout | undefined;
  private queue: Promise<void> = Promise.resolve();
  /** The writes in the queue, oldest first. */
  private readonly writes: Promise<void>[] = [];

  constructor(path: string, maxBytes: number = MAX_LOG_FILE_BYTES) {
    this.path = path;
    this.maxBytes = maxBytes;
    try {
      this.fd = fs.openSync(path, "wx", OWNER_ONLY);
    } catch (error) {
      this.failure = messageOf(error);
    }
  }

  /** Holds the block until its bytes are written. A rotation never splits them. */
  write(span: Span): void {
    if (this.failure) return;
    if (this.waiting?.block === span.block && this.waiting.end === span.start) {
      this.waiting.end = span.end;
    } else {
      this.submit();
      span.block.hold();
      this.waiting = { ...span };
    }
    if (span.end - this.waiting.start >= FILE_WRITE_BYTES) this.submit();
    else this.timer ??= setTimeout(() => void this.flush(), FILE_FLUSH_MS).unref();
  }

  /** While the disk is behind, a promise of room. Reading waits for it, which bounds memory. */
  get congestion(): Promise<void> | undefined {
    return this.writes.length >= MAX_QUEUED_FILE_WRITES ? this.writes.at(-MAX_QUEUED_FILE_WRITES) : undefined;
  }

  flush(): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.submit();
    return this.queue;
  }

  close(): Promise<void> {
    void this.flush();
    return this.enqueue(() => this.closeDescriptor());
  }

  /** The names are gone on return. */
  remove(): void {
    for (const path of [this.path, this.predecessor]) {
      if (!path) continue;
      try {
        // The last close frees a file's pages, which takes long for a large one; this way it happens off pi's thread.
        const fd = fs.openSync(path, "r");
        setImmediate(() => fs.close(fd, () => undefined));
        fs.unlinkSync(path);
      } catch {
        // It is gone already, or goes with its folder.
      }
    }
  }

  private submit(): void {
    const { waiting } = this;
    this.waiting = undefined;
    if (waiting) this.writes.push(this.enqueue(() => this.store(waiting)));
  }

  private enqueue(step: () => Promise<void>): Promise<void> {
    return (this.queue = this.queue.then(step).catch((error: unknown) => void (this.failure ??= messageOf(error))));
  }

  private async store({ block, start, end }: Span): Promise<void> {
    try {
      if (this.failure) return;
      if (this.size > 0 && this.size + end - start > this.maxBytes) await this.rotate();
      const { fd } = this;
      if (fd === undefined) return;
      for (let at = start; at < end;) at += (await write(fd, block.bytes, at, end - at)).bytesWritten;
      this.size += end - start;
    } finally {
      block.release();
      void this.writes.shift();
    }
  }

  private async rotate(): Promise<void> {
    const predecessor = `${this.path}.1`;
    await this.closeDescriptor();
    // Renaming over a file would make ext4 write the whole log to the disk first.
    await rm(predecessor, { force: true });
    await rename(this.path, predecessor);
    this.predecessor = predecessor;
    this.size = 0;
    this.fd = await open(this.path, "wx", OWNER_ONLY);
  }

  private async closeDescriptor(): Promise<void> {
    const { fd } = this;
    this.fd = undefined;
    if (fd !== undefined) await close(fd);
  }
}
