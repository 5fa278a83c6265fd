import { VALUE_BIAS, VALUES_PER_FIELD, type Fields } from "./fields.ts";
import { append, MAX_RARE_COUNT } from "./kinds.ts";
import { findClock } from "./signs.ts";

/** A column with more different values than this holds measures or ids, not codes. */
const MAX_CODES = 24;
/** A code is unusual if another is this many times as common. */
const UNUSUAL_CODE_RATIO = 4;
/** The share of lines that may have rare codes or outlying measures in one column. */
const MAX_UNUSUAL_SHARE = 0.1;
/** A measure is an outlier if it is this many doublings away from the rest. */
const OUTLIER_DOUBLINGS = 3;
const MAX_DOUBLINGS = 63;

/** Lines of one kind that share an unusual value. */
export interface Variant {
  lines: number[];
  /** Which field of the lines has it. */
  column: number;
}

/** Finds the 500s among 200s and the 9000ms among 3ms, in lines of one layout. */
export function findVariants(lines: readonly number[], texts: readonly string[], fields: Fields): Variant[] {
  const example = lines[0] ?? 0;
  const from = fields.first[example] ?? 0;
  const columns = (fields.first[example + 1] ?? 0) - from;
  const [clockFrom, clockTo] = findClock(texts[example] ?? "");
  const cells = new Float64Array(lines.length);
  const variants: Variant[] = [];
  for (let column = 0; column < columns; column++) {
    const offset = fields.offsets[from + column] ?? 0;
    if (offset >= clockFrom && offset < clockTo) continue;
    for (let slot = column * VALUES_PER_FIELD; slot < (column + 1) * VALUES_PER_FIELD; slot++) {
      const filled = readCells(cells, lines, slot, fields);
      // Numbers in only some of the lines are parts of names.
      if (filled * 2 < lines.length) break;
      for (const rows of byCode(cells) ?? bySize(cells))
        variants.push({ lines: rows.map((row) => lines[row] ?? 0), column });
    }
  }
  return variants;
}

/** Returns how many of the lines have a value there. */
function readCells(cells: Float64Array, lines: readonly number[], slot: number, { first, values }: Fields): number {
  let filled = 0;
  for (let row = 0; row < lines.length; row++) {
    const value = values[(first[lines[row] ?? 0] ?? 0) * VALUES_PER_FIELD + slot] ?? 0;
    cells[row] = value;
    if (value !== 0) filled++;
  }
  return filled;
}

function maxUnusual({ length }: Float64Array): number {
  return Math.max(length * MAX_UNUSUAL_SHARE, Math.min(MAX_RARE_COUNT, length / 3));
}

/** The rows of each unusual code, unless the values are too varied to be codes. */
function byCode(cells: Float64Array): number[][] | undefined {
  const codes: number[] = [];
  const counts: number[] = [];
  for (let row = 0, index = 0; row < cells.length; row++) {
    const value = cells[row] ?? 0;
    if (codes[index] !== value && (index = codes.indexOf(value)) < 0) index = codes.push(value) - 1;
    if (index === MAX_CODES) return undefined;
    counts[index] = (counts[index] ?? 0) + 1;
  }
  const inRare = counts.reduce((sum, count) => sum + (count <= MAX_RARE_COUNT ? count : 0), 0);
  const isHttpStatus = codes.includes(200 + VALUE_BIAS) && codes.every((code) => code > 100 && code < 600);
  if (inRare > maxUnusual(cells) && !isHttpStatus) return undefined;
  const limit = Math.max(Math.max(...counts) / UNUSUAL_CODE_RATIO, Math.min(MAX_RARE_COUNT, maxUnusual(cells)));
  return codes
    .filter((code, index) => code !== 0 && ((counts[index] ?? 0) <= limit || (isHttpStatus && code > 400)))
    .map((code) => {
      const rows = [];
      for (let row = cells.indexOf(code); row >= 0; row = cells.indexOf(code, row + 1)) rows.push(row);
      return rows;
    });
}

/** The rows of values far above or below the rest, grouped by size. */
function bySize(cells: Float64Array): number[][] {
  const sizes = new Int8Array(cells.length);
  const counts = new Int32Array(MAX_DOUBLINGS + 1);
  let measures = 0;
  for (let row = 0; row < cells.length; row++) {
    const value = cells[row] ?? 0;
    const size = value > 0 ? Math.min(MAX_DOUBLINGS, Math.log2(value / VALUE_BIAS)) | 0 : -1;
    sizes[row] = size;
    if (size < 0) continue;
    counts[size] = (counts[size] ?? 0) + 1;
    measures++;
  }
  if (measures * 2 < cells.length) return [];
  let high = MAX_DOUBLINGS;
  for (let above = 0; (above += counts[high] ?? 0) <= maxUnusual(cells);) high--;
  // Counters start small, so a small value is an outlier only with nothing between it and the rest.
  let low = high;
  while (counts.subarray(Math.max(0, low - OUTLIER_DOUBLINGS), low).some(Boolean)) low--;
  // Zero is no surprise next to one.
  if (VALUE_BIAS * 2 ** low < 2 ** OUTLIER_DOUBLINGS) low = 0;

  const rowsOf = new Map<number, number[]>();
  for (let row = 0; row < sizes.length; row++) {
    const size = sizes[row] ?? -1;
    if (size >= 0 && (size < low || size >= high + OUTLIER_DOUBLINGS)) append(rowsOf, size, row);
  }
  return [...rowsOf.values()];
}
