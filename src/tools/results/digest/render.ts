import { countBelow } from "../../../logs/binary-search.ts";
import type { Digest, DigestOptions } from "./digest.ts";
import { MAX_ROWS, type Selection } from "./select.ts";
import { findErrorWord } from "./signs.ts";

/** Clipping less than this would not pay for its notes. */
const MIN_CLIPPED_BYTES = 40;

/** How tightly to write a selection. */
export interface Fit {
  /** How many of the ranked lines to show. */
  count: number;
  /** Longer lines are clipped. */
  lineBytes: number;
  /** A shorter gap is not worth its note, so its lines are shown. */
  minGapChars: number;
}

/** Returns a function that writes the best lines in their order with a note for each gap, or nothing if too large. */
export function createRenderer(
  texts: readonly string[],
  { ranked, distinct, errors, repeats, focusOf }: Selection,
  { firstNumber, readCall, maxBytes }: DigestOptions & { maxBytes: number },
): (fit: Fit) => Digest | undefined {
  return ({ count, lineBytes, minGapChars }) => {
    if (count > MAX_ROWS) return undefined;
    const chosen = new Set(ranked.slice(0, count));
    const digest: Digest = { rows: [], shown: [] };
    let bytes = -1;
    let hasNamedCall = false;
    const write = (row: string): void => {
      digest.rows.push(row);
      bytes += Buffer.byteLength(row) + 1;
    };
    const writeLine = (line: number): void => {
      write(clip(texts[line] ?? "", lineBytes, focusOf(line)));
      digest.shown.push(firstNumber + line);
      const all = repeats.get(line) ?? [];
      if (all.some((other) => !chosen.has(other)))
        write(`[${all.length} like this, the last at ${firstNumber + (all.at(-1) ?? 0)}]`);
    };
    const writeGap = (from: number, to: number): void => {
      const [start, end] = [firstNumber + from, firstNumber + to - 1];
      const lines = to - from === 1 ? "line" : "lines";
      const cutErrors = countBetween(errors, from, to);
      const what = countBetween(distinct, from, to) ? `${lines} cut` : `similar ${lines}`;
      const where = hasNamedCall ? `${start}-${end}` : readCall(start, end);
      write(`[${to - from} ${what}${cutErrors ? `, ${cutErrors} with errors` : ""}: ${where}]`);
      hasNamedCall = true;
    };

    let from = 0;
    for (const line of [...Int32Array.from(chosen).sort(), texts.length]) {
      let chars = 0;
      for (let at = from; at < line && chars < minGapChars; at++) chars += (texts[at]?.length ?? 0) + 1;
      if (chars >= minGapChars) writeGap(from, line);
      else while (from < line) writeLine(from++);
      if (line < texts.length) writeLine(line);
      if (bytes > maxBytes || digest.rows.length > MAX_ROWS) return undefined;
      from = line + 1;
    }
    return digest;
  };
}

function countBetween(sorted: Int32Array, from: number, to: number): number {
  return countBelow(sorted, to) - countBelow(sorted, from);
}

/** Keeps the start of a long line, and the part around what is unusual in it, or else its end. */
function clip(text: string, maxBytes: number, focus: number | undefined): string {
  const bytes = Buffer.byteLength(text);
  if (bytes <= maxBytes + MIN_CLIPPED_BYTES) return text;
  const half = Math.floor((maxBytes * text.length) / bytes / 2);
  const at = focus ?? findErrorWord(text);
  const from = at < half / 2 ? text.length - half : Math.min(text.length - half, Math.max(half, at - (half >> 2)));
  const note = (chars: number): string => (chars > 0 ? `[${chars} chars clipped]` : "");
  const parts = [
    text.slice(0, half),
    note(from - half),
    text.slice(from, from + half),
    note(text.length - from - half),
  ];
  // Drops half of an emoji at a cut.
  return parts.join("").replace(/\p{Surrogate}/gu, "");
}
