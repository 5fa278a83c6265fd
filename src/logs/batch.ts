import type { LogLine } from "../types.ts";
import { lastAtMost } from "./binary-search.ts";
import { plainRun } from "./terminal-text.ts";

export const LINE_FEED = 0x0a;

export type DecodedLine = Pick<LogLine, "number" | "raw" | "text">;

/** A run of whole lines under their numbers, still as bytes. Only what is read gets decoded. */
export class Batch {
  readonly firstNumber: number;
  count: number;
  /** Undefined for lines that neither memory nor the files hold any more. Valid until the log next changes. */
  bytes: Buffer | undefined;
  /** Where each line starts, as far as one was asked for. */
  private readonly starts = [0];

  constructor(firstNumber: number, count: number, bytes: Buffer | undefined) {
    this.firstNumber = firstNumber;
    this.count = count;
    this.bytes = bytes;
  }

  get lastNumber(): number {
    return this.firstNumber + this.count - 1;
  }

  /** The bytes of these lines, within the batch. */
  slice(from: number, to: number): Buffer | undefined {
    const end = to >= this.lastNumber ? this.bytes?.length : this.startOf(to + 1);
    return this.bytes?.subarray(this.startOf(from), end);
  }

  /** The number of the line that starts so many bytes after line `from` does. */
  numberAt(from: number, offset: number): number {
    const { starts } = this;
    const start = this.startOf(from) + offset;
    this.startOf(this.lastNumber);
    return this.firstNumber + lastAtMost(starts.length, (index) => starts[index] as number, start);
  }

  /** Decodes these lines together, which is several times quicker than one by one. */
  decode(from: number, to: number): DecodedLine[] {
    const texts = this.texts(from, to);
    return this.printed(from, to)
      .split("\n")
      .map((raw, index) => ({ number: from + index, raw, text: texts[index] as string }));
  }

  texts(from: number, to: number): string[] {
    return plainRun(this.printed(from, to)).split("\n");
  }

  /** These lines as they were printed, less the last line feed. */
  printed(from: number, to: number): string {
    const bytes = this.slice(from, to);
    return (
      bytes?.toString("utf8", 0, bytes.length - 1) ??
      Array<string>(to + 1 - from)
        .fill("[no longer in the log]")
        .join("\n")
    );
  }

  private startOf(number: number): number {
    const { starts, bytes } = this;
    const index = number - this.firstNumber;
    if (!bytes) return 0;
    for (let at = starts.at(-1) as number; starts.length <= index;)
      starts.push((at = bytes.indexOf(LINE_FEED, at) + 1));
    return starts[index] as number;
  }
}
