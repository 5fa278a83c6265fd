import { existsSync } from "node:fs";
import { join } from "node:path";
import { oneLine } from "../format.ts";
import { FILE_FLUSH_TIMEOUT_MS } from "../limits.ts";
import type { LogFilePaths, Stream } from "../types.ts";
import { within } from "../waiting.ts";
import type { Span } from "./block.ts";
import { LogFile } from "./log-file.ts";

export type LogKind = Stream | "combined";

/** The three log files of one process. Without a folder there are none, and every write is dropped. */
export class LogFiles {
  private readonly files: Record<LogKind, LogFile> | undefined;
  private readonly all: LogFile[];
  private readonly folderError: Error | undefined;

  constructor(folder: string | Error, id: string) {
    if (folder instanceof Error) {
      this.folderError = folder;
    } else {
      const file = (kind: LogKind): LogFile => new LogFile(join(folder, `${id}-${kind}.log`));
      this.files = { stdout: file("stdout"), stderr: file("stderr"), combined: file("combined") };
    }
    this.all = Object.values(this.files ?? {});
  }

  write(kind: LogKind, span: Span): void {
    this.files?.[kind].write(span);
  }

  congestionOf(stream: Stream): Promise<void> | undefined {
    return this.files?.[stream].congestion ?? this.files?.combined.congestion;
  }

  get paths(): LogFilePaths | undefined {
    if (!this.files) return undefined;
    const { stdout, stderr, combined } = this.files;
    return { stdoutFile: stdout.path, stderrFile: stderr.path, combinedFile: combined.path };
  }

  /** Why a file is missing or stops short, if one does. */
  get failure(): string | undefined {
    return this.folderError?.message ?? this.all.find((file) => file.failure)?.failure;
  }

  /** Flushes a file and names it for a result, with anything that a reader should know of it. */
  async mention(kind: LogKind): Promise<string> {
    const file = this.files?.[kind];
    if (file) await settle([file.flush()]);
    if (!file || !existsSync(file.path)) {
      return `no log file is available (${oneLine(this.failure ?? "something deleted it")})`;
    }
    const older = file.predecessor ? ` (older output: ${file.predecessor})` : "";
    return file.path + older + (file.failure ? ` (incomplete: ${oneLine(file.failure)})` : "");
  }

  close(): Promise<void> {
    return settle(this.all.map((file) => file.close()));
  }

  remove(kinds: readonly LogKind[] = ["stdout", "stderr", "combined"]): void {
    for (const kind of kinds) this.files?.[kind].remove();
  }
}

/** A disk that hangs must not hang a tool call. */
async function settle(writes: Promise<void>[]): Promise<void> {
  await within(Promise.all(writes), { timeoutMs: FILE_FLUSH_TIMEOUT_MS });
}
