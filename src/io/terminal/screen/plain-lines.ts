// The fast path. A plain line is text, tabs and colours that it closes again, and ends in CRLF. On empty rows it reads
// as it was written, so it needs no emulator.
import type { Size } from "./emulator.ts";

export interface PlainRun {
  /** How many bytes at the start are plain, an unfinished line included. */
  plainBytes: number;
  /** Whether their whole lines push all that came before them off the screen. */
  fillsScreen: boolean;
  /** How many of those bytes are lines that are pushed off in their turn. */
  passedBytes: number;
  /** Those lines as the emulator would give them: tabs expanded, trailing blanks dropped. Valid until the next call. */
  lines: Buffer;
}

const [TAB, LF, CR, ESC, SPACE] = [0x09, 0x0a, 0x0d, 0x1b, 0x20];
const MAX_RUN_BYTES = 256 * 1024;
/** Well under the length at which a line is cut. */
const MAX_LINE_BYTES = 16 * 1024;
const MAX_ESCAPE_BYTES = 32;
/** A power of two, and no fewer than the rows of a screen. */
const RING_ROWS = 1024;

/** Room for a run and for what its last line may add. Pages that are never written cost nothing. */
const output = Buffer.allocUnsafeSlow(2 * MAX_RUN_BYTES + 4096);
const outputWords = new DataView(output.buffer, output.byteOffset, output.length);
/** For each of the latest rows, where its line starts in the input and in the output. */
const inputStarts = new Int32Array(RING_ROWS);
const outputStarts = new Int32Array(RING_ROWS);

/** Where copyLine() got to. Shared, since a result for each line would be garbage to collect. */
const line = { read: 0, written: 0, minColumns: 0, openStyles: 0 };

export function copyPlainLines(queued: Buffer, { columns, rows }: Size): PlainRun {
  const input = queued.subarray(0, MAX_RUN_BYTES);
  const words = new DataView(input.buffer, input.byteOffset, input.length);
  let rowCount = 0;
  line.read = line.written = 0;
  while (line.written < MAX_RUN_BYTES) {
    const { read, written } = line;
    if (!copyLine(input, words, columns)) break;
    let columnsLeft = line.minColumns;
    do {
      inputStarts[rowCount % RING_ROWS] = read;
      outputStarts[rowCount++ % RING_ROWS] = written;
    } while ((columnsLeft -= columns) > 0);
  }
  // The cursor takes the last row of the screen.
  const topRow = rowCount - (rows - 1);
  return {
    plainBytes: line.read,
    fillsScreen: topRow >= 0,
    passedBytes: topRow > 0 ? (inputStarts[topRow % RING_ROWS] ?? 0) : 0,
    lines: output.subarray(0, topRow > 0 ? outputStarts[topRow % RING_ROWS] : 0),
  };
}

/** Plain lines as text. The last is the unfinished one; undefined if that is more than simple ASCII. */
export function readPlainLines(input: Buffer, size: Size): string[] | undefined {
  const unfinished = input.toString("latin1", input.lastIndexOf(LF) + 1);
  if (/[^ -~]/.test(unfinished) || copyPlainLines(input, size).plainBytes < input.length) return undefined;
  return (output.toString("utf8", 0, line.written) + unfinished).split("\n");
}

/** Copies one line and says whether it is whole and plain. If not, line.read is where it stops being so. */
function copyLine(input: Buffer, words: DataView, columns: number): boolean {
  const end = input.length;
  const start = line.written;
  let { read, written } = line;
  let uncounted = 0;
  let isAscii = true;
  line.openStyles = 0;
  for (;;) {
    // Four bytes at a time, while all are from " " to "~".
    for (; read + 4 <= end; read += 4, written += 4) {
      const word = words.getInt32(read, true);
      if (((word - 0x20202020) | (word + 0x01010101)) & 0x80808080) break;
      outputWords.setInt32(written, word, true);
    }
    let byte = 0;
    while (read < end && (byte = input[read] ?? 0) >= SPACE && byte < 0x7f) {
      output[written++] = byte;
      read++;
    }
    line.read = read;
    if (read === end || written - start > MAX_LINE_BYTES) return false;
    if (byte === CR) break;
    if (byte === TAB) {
      const column = written - start - uncounted;
      const width = 8 - (column % 8);
      if (!isAscii || column + width >= columns) return false;
      for (let i = 0; i < width; i++) output[written++] = SPACE;
      read++;
      continue;
    }
    const length = byte === ESC ? escapeLength(input, read) : characterLength(input, read);
    if (length === 0) return false;
    if (read + length > end) {
      line.read = end;
      return false;
    }
    isAscii &&= byte === ESC;
    // "Erase to the end of the row", which gcc and grep add to every colour, has nothing to erase.
    if (byte !== ESC || input[read + 2] !== 0x4b) {
      for (let i = 0; i < length; i++) output[written++] = input[read + i] ?? 0;
      uncounted += length;
    }
    read += length;
  }
  // A terminal adds its CR to that of a program which ends lines in CRLF itself.
  while (input[read + 1] === CR) read++;
  if (read + 1 === end) line.read = end;
  if (read + 1 === end || input[read + 1] !== LF || line.openStyles !== 0) return false;
  line.minColumns = written - start - uncounted;
  if (uncounted > 0 || output[written - 1] === SPACE) written = dropTrailingBlanks(start, written);
  output[written] = LF;
  line.written = written + 1;
  line.read = read + 2;
  return true;
}

/** Drops the blanks at the end of a line of the output, also those among its last colours. Returns its new end. */
function dropTrailingBlanks(start: number, end: number): number {
  for (let at = end - 1; at >= start; at--) {
    if (output[at] === SPACE) {
      end--;
      for (let i = at; i < end; i++) output[i] = output[i + 1] ?? 0;
      continue;
    }
    if (output[at] !== 0x6d) break;
    do at--;
    while (at > start && isParameterByte(output[at] ?? 0));
    if (--at < start || output[at] !== ESC) break;
  }
  return end;
}

/** The length of a printable character of several bytes, or 0. One that is cut short reaches past the input. */
function characterLength(input: Buffer, at: number): number {
  const lead = input[at] ?? 0;
  if (lead < 0xc2 || lead > 0xf4) return 0;
  const length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  let code = lead & (0x7f >> length);
  for (let i = at + 1; i < at + length; i++) {
    if (i === input.length) return length;
    const byte = input[i] ?? 0;
    if (byte >> 6 !== 2) return 0;
    code = (code << 6) | (byte & 0x3f);
  }
  const lowest = length === 2 ? 0xa0 : length === 3 ? 0x800 : 0x10000;
  const isSurrogate = code >= 0xd800 && code <= 0xdfff;
  return code < lowest || code > 0x10ffff || isSurrogate || code === 0xfeff ? 0 : length;
}

/** The same for a colour (SGR) or for ESC[K. Keeps track of which styles are open. */
function escapeLength(input: Buffer, at: number): number {
  const cutShort = input.length - at + 1;
  if (at + 1 === input.length) return cutShort;
  if (input[at + 1] !== 0x5b) return 0;
  let code = 0;
  /** Of an extended colour: -1 before its kind, and then how many of its numbers are to come. */
  let numbersLeft = 0;
  for (let i = at + 2; i < at + MAX_ESCAPE_BYTES; i++) {
    if (i === input.length) return cutShort;
    const byte = input[i] ?? 0;
    if (byte === 0x4b && i === at + 2) return 3;
    if (byte >= 0x30 && byte <= 0x39 && code < 1000) {
      code = code * 10 + byte - 0x30;
      continue;
    }
    if (byte !== 0x3b && byte !== 0x6d) return 0;
    if (numbersLeft > 0) numbersLeft--;
    else if (numbersLeft < 0) {
      if (code !== 2 && code !== 5) return 0;
      numbersLeft = code === 2 ? 3 : 1;
    } else {
      line.openStyles = applyStyle(line.openStyles, code);
      if (code === 38 || code === 48 || code === 58) numbersLeft = -1;
    }
    if (byte === 0x6d) return i + 1 - at;
    code = 0;
  }
  return 0;
}

/** Styles 1 to 9 have the bit of their number. Any that is not known here stays open until a full reset. */
function applyStyle(open: number, code: number): number {
  const [foreground, background, unknown] = [1 << 10, 1 << 11, 1 << 12];
  if (code === 0) return 0;
  if (code < 10) return open | (1 << code);
  if (code === 22) return open & ~0b110;
  if (code > 22 && code < 30) return open & ~(1 << (code - 20));
  if (code === 39) return open & ~foreground;
  if (code === 49) return open & ~background;
  if ((code >= 30 && code < 39) || (code >= 90 && code < 98)) return open | foreground;
  return open | ((code >= 40 && code < 49) || (code >= 100 && code < 108) ? background : unknown);
}

function isParameterByte(byte: number): boolean {
  return (byte >= 0x30 && byte <= 0x39) || byte === 0x3b;
}
