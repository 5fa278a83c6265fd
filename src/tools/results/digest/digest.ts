import { DIGEST_BYTES } from "../../../limits.ts";
import { createRenderer } from "./render.ts";
import { MAX_ROWS, range, selectLines } from "./select.ts";

const WHOLE_BYTES = 4 * 1024;
/** As room gets short, a line is clipped to these shares of it, but to no less than `MIN_LINE_BYTES`. */
const LINE_SHARES = [1, 1 / 2, 1 / 4];
const TIGHT_LINE_SHARE = 1 / 12;
const MIN_LINE_BYTES = 160;
/** The shortest gap that gets a note while there is room, and once there is not. */
const MIN_GAP_CHARS = 160;
const TIGHT_MIN_GAP_CHARS = 24;

export interface DigestOptions {
  /** The number of texts[0]; the others follow without a gap. */
  firstNumber: number;
  /** How much may remain after folding before the middle is cut. Default 6 KB. */
  maxBytes?: number;
  /** Numbers of lines that must be shown (a waitFor match), with some lines after them if there is room. */
  keep?: readonly number[];
  /** The call that reads a range, e.g. (5, 90) => "process_logs start=5 end=90". */
  readCall: (from: number, to: number) => string;
}

export interface Digest {
  /** Bare lines, and bracketed notes for folds and gaps. No heading: the caller adds the overall range. */
  rows: string[];
  /** Numbers of the lines that rows really carry, ascending. */
  shown: number[];
}

/** Shortens a log for a model: folds what repeats, then cuts what matters least until the rest fits. */
export function digest(texts: readonly string[], options: DigestOptions): Digest {
  const { firstNumber, maxBytes = DIGEST_BYTES, keep = [] } = options;
  if (fits(texts, Math.min(WHOLE_BYTES, maxBytes)))
    return { rows: [...texts], shown: range(firstNumber, firstNumber + texts.length) };

  const kept = keep.map((number) => number - firstNumber).filter((line) => line >= 0 && line < texts.length);
  const selection = selectLines(texts, kept);
  const render = createRenderer(texts, selection, { ...options, maxBytes });
  const lineBytesAt = (share: number): number => Math.max(MIN_LINE_BYTES, Math.floor(maxBytes * share));
  const all = selection.ranked.length;
  for (const share of LINE_SHARES) {
    const folded = render({ count: all, lineBytes: lineBytesAt(share), minGapChars: MIN_GAP_CHARS });
    if (folded) return folded;
  }

  const tight = { lineBytes: lineBytesAt(TIGHT_LINE_SHARE), minGapChars: TIGHT_MIN_GAP_CHARS };
  let best = render({ ...tight, count: all });
  for (let low = 0, high = best ? -1 : Math.min(all, MAX_ROWS); low <= high;) {
    const count = (low + high) >> 1;
    const cut = render({ ...tight, count });
    if (cut) [best, low] = [cut, count + 1];
    else high = count - 1;
  }
  return best ?? { rows: [], shown: [] };
}

/** Counts the newlines that will join the rows. */
function fits(rows: readonly string[], maxBytes: number): boolean {
  let bytes = -1;
  return rows.length <= MAX_ROWS && rows.every((row) => (bytes += Buffer.byteLength(row) + 1) <= maxBytes);
}
