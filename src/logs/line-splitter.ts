import { StringDecoder } from "node:string_decoder";
import { LOG_BATCH_BYTES, MAX_LOG_LINE_BYTES } from "../limits.ts";
import { LINE_FEED } from "./batch.ts";
import { MAX_REDRAW_MARK_LENGTH, dropBrokenEscape, showsText, splitRedraws } from "./terminal-text.ts";

const CUT_MARK = "...";

/**
 * Turns one stream's chunks into runs of whole lines, none over the byte cap.
 * The work is per chunk: only a line that spans chunks, or is too long, is looked at.
 */
export class LineSplitter {
  /** How many finished lines were cut. */
  cutLines = 0;
  /** The unfinished line, one byte a character. */
  private carry = "";
  private readonly emit: (lines: Buffer) => void;

  /** The buffer that `emit` gets may be a part of the chunk. */
  constructor(emit: (lines: Buffer) => void) {
    this.emit = emit;
  }

  push(chunk: Buffer): void {
    const end = chunk.lastIndexOf(LINE_FEED) + 1;
    let start = end > 0 && this.carry ? this.finishLineAt(chunk, 0) : 0;
    // Steps through the chunk by the cap. A step that finds no line feed is at the start of a long line.
    for (let at = start; end - at > MAX_LOG_LINE_BYTES;) {
      const next = chunk.lastIndexOf(LINE_FEED, at + MAX_LOG_LINE_BYTES) + 1;
      if (next > at) {
        at = next;
      } else {
        if (at > start) this.emit(chunk.subarray(start, at));
        start = at = this.finishLineAt(chunk, at);
      }
    }
    if (end > start) this.emit(chunk.subarray(start, end));
    // An endless line is taken in pieces, because V8 is slow to free large strings.
    for (let at = end; at < chunk.length; at += LOG_BATCH_BYTES) {
      this.carry = compact(this.carry + chunk.toString("latin1", at, at + LOG_BATCH_BYTES));
    }
  }

  /** The unfinished line as printed, less a character that has not wholly arrived. */
  unfinished(): string {
    return this.carry && new StringDecoder().write(Buffer.from(capLine(this.carry), "latin1"));
  }

  end(): void {
    if (showsText(capLine(this.carry))) this.finishLineAt(Buffer.of(LINE_FEED), 0);
    this.carry = "";
  }

  private finishLineAt(chunk: Buffer, start: number): number {
    const lineFeed = chunk.indexOf(LINE_FEED, start);
    const whole = this.carry + chunk.toString("latin1", start, lineFeed);
    const line = capLine(whole);
    if (line !== whole && line.length > MAX_LOG_LINE_BYTES / 2 && line.endsWith(CUT_MARK)) this.cutLines++;
    this.carry = "";
    this.emit(Buffer.from(`${line}\n`, "latin1"));
    return lineFeed + 1;
  }
}

/** Cuts one decoded line as the splitter would. */
export function capText(text: string): string {
  return Buffer.from(capLine(Buffer.from(text).toString("latin1")), "latin1").toString();
}

function capLine(line: string): string {
  return line.length <= MAX_LOG_LINE_BYTES ? line : lastShown(splitRedraws(line));
}

function lastShown(segments: string[]): string {
  const shown = segments.findLast((segment) => segment.length > MAX_LOG_LINE_BYTES || showsText(segment)) ?? "";
  if (shown.length <= MAX_LOG_LINE_BYTES) return shown;
  let cut = MAX_LOG_LINE_BYTES - CUT_MARK.length;
  for (let back = 0; back < 3 && isContinuationByte(shown.charCodeAt(cut)); back++) cut--;
  return dropBrokenEscape(shown.slice(0, cut)) + CUT_MARK;
}

/** Keeps of an over-long unfinished line only what can still decide how it reads. */
function compact(line: string): string {
  if (line.length <= MAX_LOG_LINE_BYTES) return line;
  const segments = splitRedraws(line);
  let open = segments.pop() ?? "";
  if (open.length > MAX_LOG_LINE_BYTES + 2 * MAX_REDRAW_MARK_LENGTH) {
    // Its last bytes may begin a redraw.
    open = `${open.slice(0, MAX_LOG_LINE_BYTES + 1)} ${open.slice(1 - MAX_REDRAW_MARK_LENGTH)}`;
  }
  return `${lastShown(segments)}\r${open}`;
}

function isContinuationByte(byte: number): boolean {
  return (byte & 0xc0) === 0x80;
}
