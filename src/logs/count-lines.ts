import type { Span } from "./block.ts";

/** Not imported: pi's loader makes each use of an import a call through a Proxy. */
const LINE_FEED = 0x0a;
/** A call of `indexOf` costs about as much as looking at this many bytes ourselves. */
const BYTES_PER_CALL = 48;
const TRIAL_LINES = 16;

/** Counts whole lines: from one line feed to the next while that pays, and by words if they prove short. */
export function countLines({ block: { bytes }, start, end }: Span): number {
  let count = 0;
  let at = start;
  for (; at < end && (count - TRIAL_LINES) * BYTES_PER_CALL < at - start; count++)
    at = bytes.indexOf(LINE_FEED, at) + 1;
  return at < end ? count + countByWords(bytes, at, end) : count;
}

function countByWords(bytes: Buffer, start: number, end: number): number {
  const from = Math.min(end, (start + 15) & ~15);
  const to = Math.max(from, end & ~15);
  const words = new Int32Array(bytes.buffer);
  let count = countOneByOne(bytes, start, from) + (to - from) + countOneByOne(bytes, to, end);
  // A piece is short enough that no lane overflows.
  for (let at = from >> 2; at < to >> 2; at += 252) count -= countOtherBytes(words, at, Math.min(to >> 2, at + 252));
  return count;
}

function countOneByOne(bytes: Buffer, from: number, to: number): number {
  let count = 0;
  for (let at = from; at < to; at++) if (bytes[at] === LINE_FEED) count++;
  return count;
}

/** Keeps a counter in each byte of `lanes`. */
function countOtherBytes(words: Int32Array, from: number, to: number): number {
  let lanes = 0;
  for (let at = from; at < to; at += 4) {
    const pair = markOtherBytes(words[at] as number) + markOtherBytes(words[at + 1] as number);
    lanes = (lanes + pair + markOtherBytes(words[at + 2] as number) + markOtherBytes(words[at + 3] as number)) | 0;
  }
  return (lanes & 0xff) + ((lanes >>> 8) & 0xff) + ((lanes >>> 16) & 0xff) + (lanes >>> 24);
}

/** Gives 1 in each byte that is not a line feed, and 0 in the others. */
function markOtherBytes(word: number): number {
  return (((((word & 0x7f7f7f7f) ^ 0x0a0a0a0a) + 0x7f7f7f7f) | word) >>> 7) & 0x01010101;
}
