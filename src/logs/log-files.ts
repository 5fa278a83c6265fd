import { existsSync } from "node:fs";
import { join } from "node:path";
import { oneLine } from "../format.ts";
import { FILE_FLUSH_TIMEOUT_MS } from "../limits.ts";
import type { Stream } from "../types.ts";
import { within } from "../waiting.ts";
import { LogFile } from "./log-file.ts";

export type LogKind = Stream | "combined";
type FileKind = LogKind | "index";

/** The files of one process. Without a folder there are none, and every write is dropped. */
export class LogFiles {
  private readonly files = new Map<FileKind, LogFile>();
  private readonly folder: string | Error;
  private readonly id: string;
  private isRemoved = false;

  constructor(folder: string | Error, id: string) {
    this.folder = folder;
    this.id = id;
    for (const stream of ["stdout", "stderr"] as const) this.open(stream);
  }

  /** Creates the file at first use. */
  open(kind: FileKind): LogFile | undefined {
    if (!this.files.has(kind) && typeof this.folder === "string" && !this.isRemoved) {
      this.files.set(kind, new LogFile(join(this.folder, `${this.id}-${kind === "index" ? kind : `${kind}.log`}`)));
    }
    return this.files.get(kind);
  }

  /** Why a stream's file is missing or stops short, if one does. */
  get failure(): string | undefined {
    if (this.folder instanceof Error) return this.folder.message;
    return this.files.get("stdout")?.failure ?? this.files.get("stderr")?.failure;
  }

  /** Flushes a file and names it for a result, with anything that a reader should know of it. */
  async flushAndDescribe(kind: LogKind): Promise<string> {
    const file = this.files.get(kind);
    await this.flush();
    const failure = file?.failure ?? this.failure;
    if (!file || !existsSync(file.path))
      return `no log file is available (${oneLine(failure ?? "something deleted it")})`;
    const older = file.predecessor ? ` (older output: ${file.predecessor})` : "";
    return file.path + older + (failure ? ` (incomplete: ${oneLine(failure)})` : "");
  }

  /** Also waits for `work` that writes to them. A disk that hangs must not hang a tool call. */
  async flush(work?: Promise<void>): Promise<void> {
    const writes = [work, ...[...this.files.values()].map((file) => file.flush())];
    await within(Promise.all(writes.filter((write) => write !== undefined)), { timeoutMs: FILE_FLUSH_TIMEOUT_MS });
  }

  remove(except?: LogKind): void {
    this.isRemoved = true;
    for (const [kind, file] of this.files) if (kind !== except) file.remove();
  }
}
