import { append, MAX_RARE_COUNT } from "./kinds.ts";
import { clockSpan } from "./signs.ts";
import { VALUE, type Tokens } from "./tokens.ts";

/** A place with more different values than this holds measures or ids, not codes. */
const MAX_CODES = 24;
/** The share of lines that may have unusual values in one place. */
const MAX_UNUSUAL_SHARE = 0.1;
/** A measure is unusual if it is this many doublings away from the rest. */
const OUTLIER_DOUBLINGS = 3;
/** Sizes are counted in doublings of this unit, so that fractions of a second have one. */
const SMALLEST_SIZE = 2 ** -10;
const SIZE_COUNT = 64;

/** Lines of one kind that share an unusual value. */
export interface Variant {
  lines: number[];
  /** Which token of the lines has it. */
  place: number;
}

/** Finds the 500s among 200s and the 9000ms among 3ms, in lines that have the same tokens. */
export function findVariants(lines: readonly number[], example: string, tokens: Tokens): Variant[] {
  const { first, words, values, offsets } = tokens;
  const from = first[lines[0] ?? 0] ?? 0;
  const to = first[(lines[0] ?? 0) + 1] ?? 0;
  const [clockFrom, clockTo] = clockSpan(example);
  const column = new Float64Array(lines.length);
  const variants: Variant[] = [];
  for (let place = 0; place < to - from; place++) {
    const offset = offsets[from + place] ?? 0;
    if (words[from + place] !== VALUE || (offset >= clockFrom && offset < clockTo)) continue;
    if (!readColumn(column, lines, place, first, values)) continue;
    for (const rows of byCode(column) ?? bySize(column))
      variants.push({ lines: rows.map((row) => lines[row] ?? 0), place });
  }
  return variants;
}

/** Returns whether the values differ at all. */
function readColumn(
  column: Float64Array,
  lines: readonly number[],
  place: number,
  first: Int32Array,
  values: Float64Array,
): boolean {
  let varies = false;
  for (let row = 0; row < lines.length; row++) {
    column[row] = values[(first[lines[row] ?? 0] ?? 0) + place] ?? 0;
    if (column[row] !== column[0]) varies = true;
  }
  return varies;
}

/** The rows of each value that is far less common than the others, unless the values are too varied to be codes. */
function byCode(column: Float64Array): number[][] | undefined {
  const rowsOf = new Map<number, number[]>();
  for (let row = 0; row < column.length; row++) {
    append(rowsOf, column[row] ?? 0, row);
    if (rowsOf.size > MAX_CODES) return undefined;
  }
  const groups = [...rowsOf.values()];
  const inRare = groups.reduce((sum, rows) => sum + (rows.length <= MAX_RARE_COUNT ? rows.length : 0), 0);
  if (inRare > Math.max(2, column.length * MAX_UNUSUAL_SHARE)) return undefined;
  const commonest = Math.max(...groups.map((rows) => rows.length));
  const isErrorStatus = (value = 0): boolean => rowsOf.has(200) && value >= 400 && value < 600;
  return groups.filter((rows) => rows.length * 4 <= commonest || isErrorStatus(column[rows[0] ?? 0]));
}

/** The rows of values far above or below the rest, by size. */
function bySize(column: Float64Array): number[][] {
  const sizes = new Uint8Array(column.length);
  const counts = new Int32Array(SIZE_COUNT);
  for (let row = 0; row < column.length; row++) {
    const value = column[row] ?? 0;
    if (value < 0) return [];
    const size = Math.min(SIZE_COUNT - 1, Math.log2(1 + value / SMALLEST_SIZE) | 0);
    sizes[row] = size;
    counts[size] = (counts[size] ?? 0) + 1;
  }
  const allowed = Math.max(1, column.length * MAX_UNUSUAL_SHARE);
  let high = SIZE_COUNT - 1;
  for (let above = 0; (above += counts[high] ?? 0) <= allowed;) high--;
  // Counters start small, so a small value is unusual only with nothing between it and the rest.
  let low = high;
  while (counts.subarray(Math.max(0, low - OUTLIER_DOUBLINGS), low).some(Boolean)) low--;
  // Zero is no surprise next to one.
  if (SMALLEST_SIZE * 2 ** low < 2 ** OUTLIER_DOUBLINGS) low = 0;

  const rowsOf = new Map<number, number[]>();
  for (let row = 0; row < sizes.length; row++) {
    const size = sizes[row] ?? 0;
    if (size < low || size >= high + OUTLIER_DOUBLINGS) append(rowsOf, size, row);
  }
  return [...rowsOf.values()];
}
