/* eslint-disable no-control-regex -- colours are escapes */
import { truncateToWidth, visibleWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui";

// Text that comes here has no escape but colours. pi's measuring is slow on long text, so it gets no more than it needs.

const RESET = "\x1b[0m";
const COLOURS = /\x1b\[[\d;:]*m/g;
/** Line separators and the marks that would reorder the rest of the row. */
const REORDERING = /[\u2028-\u202e\u2066-\u2069]/g;
/** Terminals disagree on the width of an emoji with a joiner, a variation selector or a skin tone, but not of its parts. */
const EMOJI_GLUE = /\u200d|\ufe0f|\p{Emoji_Modifier}/gu;
const PRINTABLE_ASCII = /^[ -~]*$/;
const TAB_STOP = 8;
/** Room for the combining marks and joiners that one column may take. */
const MAX_CHARS_PER_COLUMN = 4;

/** Cuts or pads text to exactly this width, and closes its colours. */
export function fit(text: string, width: number): string {
  if (text.length <= width && PRINTABLE_ASCII.test(text)) return text.padEnd(width);
  const shown = toCells(firstChars(text, (width + 1) * MAX_CHARS_PER_COLUMN));
  const row = truncateToWidth(shown, width, "…", true);
  return row.includes("\x1b") ? row + RESET : row;
}

/** Breaks text into at most `maxRows` rows of exactly this width. */
export function wrap(text: string, width: number, maxRows: number = Infinity): string[] {
  const rows = wrapTextWithAnsi(toCells(firstChars(text, width * maxRows * MAX_CHARS_PER_COLUMN)), Math.max(2, width));
  return rows.slice(0, maxRows).map((row) => fit(row, width));
}

function firstChars(text: string, count: number): string {
  if (text.length <= count) return text;
  let end = count;
  for (const { index, 0: colour } of text.matchAll(COLOURS)) {
    if (index >= end) break;
    end += colour.length;
  }
  return text.slice(0, end);
}

function toCells(text: string): string {
  let column = 0;
  return text
    .replace(REORDERING, "")
    .replace(EMOJI_GLUE, "")
    .replace(/([^\t]*)(\t|$)/g, (whole, before: string, tab: string) => {
      if (!tab) return whole;
      column += visibleWidth(before);
      const gap = TAB_STOP - (column % TAB_STOP);
      column += gap;
      return before + " ".repeat(gap);
    });
}
