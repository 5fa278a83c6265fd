import { render } from "./render.ts";
import { range, selectLines } from "./select.ts";

const WHOLE_BYTES = 4 * 1024;
const DEFAULT_MAX_BYTES = 6 * 1024;
const MAX_ROWS = 1900;
/** When room is short, a line is clipped to this share of it, but to no less than `MIN_LINE_BYTES`. */
const LINE_SHARE = 1 / 12;
const MIN_LINE_BYTES = 160;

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
  const { firstNumber, maxBytes = DEFAULT_MAX_BYTES, keep = [] } = options;
  if (fits(texts, Math.min(WHOLE_BYTES, maxBytes)))
    return { rows: [...texts], shown: range(firstNumber, firstNumber + texts.length) };

  const selection = selectLines(
    texts,
    keep.map((number) => number - firstNumber),
  );
  const folded = render(texts, selection, selection.ranked.length, Infinity, options);
  if (fits(folded.rows, maxBytes)) return folded;

  const lineBytes = Math.max(MIN_LINE_BYTES, Math.floor(maxBytes * LINE_SHARE));
  let best: Digest = { rows: [], shown: [] };
  for (let low = 0, high = selection.ranked.length; low <= high;) {
    const count = (low + high) >> 1;
    const attempt = render(texts, selection, count, lineBytes, options);
    if (fits(attempt.rows, maxBytes)) [best, low] = [attempt, count + 1];
    else high = count - 1;
  }
  return best;
}

/** Counts the newlines that will join the rows. */
function fits(rows: readonly string[], maxBytes: number): boolean {
  let bytes = -1;
  return rows.length <= MAX_ROWS && rows.every((row) => (bytes += Buffer.byteLength(row) + 1) <= maxBytes);
}
