import fs from "node:fs";
import { rename, rm } from "node:fs/promises";
import { promisify } from "node:util";
import { messageOf } from "../format.ts";
import { FILE_FLUSH_MS, FILE_WRITE_BYTES, MAX_LOG_FILE_BYTES, MAX_QUEUED_FILE_WRITES } from "../limits.ts";
import { Block, bytesOf, type Span } from "./block.ts";

const [open, write, truncate] = [promisify(fs.open), promisify(fs.write), promisify(fs.ftruncate)];
const OWNER_ONLY = 0o600;

/** One file on disk. It stays open until it is removed, so it can be read back even if a temp cleaner deletes it. */
interface Part {
  fd: number;
  /** The offset of its first byte among all that were ever written. */
  start: number;
  size: number;
}

/** One log file, written in batches and rotated at a size. After a failure it takes nothing more. */
export class LogFile {
  readonly path: string;
  /** Where the older output went, once the file has rotated. */
  predecessor: string | undefined;
  failure: string | undefined;
  /** Text that follows the written bytes for now, and is replaced at each flush: what is still on a terminal's screen. */
  draft: (() => string) | undefined;
  private readonly maxBytes: number;
  /** The newest is last. */
  private parts: Part[] = [];
  /** Bytes that are not on disk yet, oldest first. The last may be waiting for more to join it. */
  private readonly unwritten: { span: Span; done?: Promise<void> }[] = [];
  private timer: NodeJS.Timeout | undefined;
  private queue: Promise<void> = Promise.resolve();
  private isRemoved = false;

  constructor(path: string, maxBytes: number = MAX_LOG_FILE_BYTES) {
    this.path = path;
    this.maxBytes = maxBytes;
    try {
      this.parts.push({ fd: fs.openSync(path, "wx+", OWNER_ONLY), start: 0, size: 0 });
    } catch (error) {
      this.failure = messageOf(error);
    }
  }

  /** Holds the block until its bytes are written. A rotation never splits them. */
  write(span: Span): void {
    if (this.failure || this.isRemoved) return;
    let last = this.unwritten.at(-1);
    if (last && !last.done && last.span.block === span.block && last.span.end === span.start) {
      last.span.end = span.end;
    } else {
      this.submit();
      span.block.hold();
      this.unwritten.push((last = { span: { ...span } }));
    }
    if (last.span.end - last.span.start >= FILE_WRITE_BYTES) this.submit();
    else this.flushSoon();
  }

  writeCopy(bytes: Buffer): void {
    for (let at = 0; at < bytes.length; at += FILE_WRITE_BYTES) {
      const block = Block.take();
      this.write(block.add(bytes.subarray(at, at + FILE_WRITE_BYTES)));
      block.release();
    }
  }

  /** Only before any other write. */
  writeSync(bytes: Buffer): void {
    const [part] = this.parts;
    if (!part || this.failure) return;
    try {
      fs.writeFileSync(part.fd, bytes);
      part.size += bytes.length;
    } catch (error) {
      this.failure = messageOf(error);
    }
  }

  /** The bytes between two offsets, or undefined if they were rotated away or never stored. */
  read(start: number, end: number): Buffer | undefined {
    if (!this.holds(start)) return undefined;
    const bytes = Buffer.allocUnsafe(end - start);
    let [at, offset] = [start, 0];
    try {
      for (const part of this.parts) {
        offset = part.start + part.size;
        if (at >= part.start && at < Math.min(end, offset))
          at += fs.readSync(part.fd, bytes, at - start, Math.min(end, offset) - at, at - part.start);
      }
    } catch {
      return undefined;
    }
    for (const { span } of this.failure ? [] : this.unwritten) {
      const length = span.end - span.start;
      if (at >= offset && at < Math.min(end, offset + length)) at += bytesOf(span).copy(bytes, at - start, at - offset);
      offset += length;
    }
    return at === end ? bytes : undefined;
  }

  /** Whether this offset has not been rotated away. */
  holds(offset: number): boolean {
    return !this.isRemoved && offset >= (this.parts[0]?.start ?? Infinity);
  }

  /** While the disk is behind, a promise of room. Reading waits for it, which bounds memory. */
  get congestion(): Promise<void> | undefined {
    return this.unwritten.length > MAX_QUEUED_FILE_WRITES
      ? this.unwritten.at(-MAX_QUEUED_FILE_WRITES - 1)?.done
      : undefined;
  }

  flushSoon(): void {
    this.timer ??= setTimeout(() => void this.flush(), FILE_FLUSH_MS).unref();
  }

  flush(): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    // Asked first, because it may finish lines.
    const draft = this.draft?.();
    this.submit();
    return draft === undefined ? this.queue : this.enqueue(() => this.storeDraft(Buffer.from(draft)));
  }

  /** The names are gone on return. */
  remove(): void {
    if (this.isRemoved) return;
    this.isRemoved = true;
    this.submit();
    for (const path of [this.path, this.predecessor]) {
      try {
        if (path) fs.unlinkSync(path);
      } catch {
        // It is gone already, or goes with its folder.
      }
    }
    void this.enqueue(() => this.closeParts(this.parts.length));
  }

  private submit(): void {
    const last = this.unwritten.at(-1);
    if (last) last.done ??= this.enqueue(() => this.store(last.span));
  }

  private enqueue(step: () => Promise<void> | void): Promise<void> {
    return (this.queue = this.queue.then(step).catch((error: unknown) => void (this.failure ??= messageOf(error))));
  }

  private async store(span: Span): Promise<void> {
    try {
      let part = this.parts.at(-1);
      if (this.failure || this.isRemoved || !part) return;
      if (part.size > 0 && part.size + span.end - span.start > this.maxBytes) part = await this.rotate(part);
      await writeAt(part, bytesOf(span));
      part.size += span.end - span.start;
    } finally {
      span.block.release();
      this.unwritten.shift();
    }
  }

  private async storeDraft(bytes: Buffer): Promise<void> {
    const part = this.parts.at(-1);
    if (this.failure || this.isRemoved || !part) return;
    await writeAt(part, bytes);
    await truncate(part.fd, part.size + bytes.length);
  }

  private async rotate(full: Part): Promise<Part> {
    const predecessor = `${this.path}.1`;
    if (this.draft) await truncate(full.fd, full.size);
    // Renaming over a file would make ext4 write the whole log to the disk first.
    await rm(predecessor, { force: true });
    this.closeParts(this.parts.length - 1);
    await rename(this.path, predecessor);
    this.predecessor = predecessor;
    const part = { fd: await open(this.path, "wx+", OWNER_ONLY), start: full.start + full.size, size: 0 };
    this.parts.push(part);
    if (this.isRemoved) await Promise.all([this.path, predecessor].map((path) => rm(path, { force: true })));
    return part;
  }

  /** The last close frees a file's pages, which takes long for a large one; this way it happens off pi's thread. */
  private closeParts(count: number): void {
    for (const { fd } of this.parts.splice(0, count)) fs.close(fd, () => undefined);
  }
}

async function writeAt({ fd, size }: Part, bytes: Buffer): Promise<void> {
  for (let at = 0; at < bytes.length;) at += (await write(fd, bytes, at, bytes.length - at, size + at)).bytesWritten;
}
