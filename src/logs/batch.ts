import { plainText } from "./terminal-text.ts";

export const LINE_FEED = 0x0a;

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

  /** One line as printed. */
  raw(number: number): string {
    return this.bytes?.toString("utf8", this.startOf(number), this.startOf(number + 1) - 1) ?? "[no longer in the log]";
  }

  text(number: number): string {
    return plainText(this.raw(number));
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
