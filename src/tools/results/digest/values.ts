import { countBelow } from "../../../logs/binary-search.ts";
import { DIGIT_BITS, encodeNumber, ID_SIZE, VALUES_PER_FIELD, type Fields } from "./fields.ts";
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
const [FIRST_STATUS, OK_STATUS, FIRST_ERROR_STATUS, LAST_STATUS] = [
  encodeNumber(100),
  encodeNumber(200),
  encodeNumber(400),
  encodeNumber(599),
];

/** Lines of one kind that share an unusual value. */
export interface Variant {
  lines: number[];
  /** Which field of the lines has it. */
  column: number;
}

/** The group of an unusual value, or nothing for a usual one. */
type Classifier = (value: number) => number | undefined;

/** Finds the 500s among 200s and the 9000ms among 3ms, in lines of one layout. */
export function findVariants(lines: readonly number[], texts: readonly string[], fields: Fields): Variant[] {
  const { first, shapes, offsets, values } = fields;
  const example = lines[0] ?? 0;
  const from = first[example] ?? 0;
  const isOneShape = lines.every((line) => shapes[line] === shapes[example]);
  const starts = lines.map((line) => (first[line] ?? 0) * VALUES_PER_FIELD);
  const [clockFrom, clockTo] = findClock(texts[example] ?? "");
  const sorted = new Int32Array(lines.length);
  const variants: Variant[] = [];
  for (let column = 0; from + column < (first[example + 1] ?? 0); column++) {
    const offset = offsets[from + column] ?? 0;
    const skipped = offset >= clockFrom && offset < clockTo ? 1 : 0;
    for (let slot = column * VALUES_PER_FIELD + skipped; slot < (column + 1) * VALUES_PER_FIELD; slot++) {
      if (isOneShape && values[from * VALUES_PER_FIELD + slot] === 0) break;
      readColumn(sorted, values.subarray(slot), starts);
      // Numbers in only some of the lines are parts of names.
      if (sorted.sort()[lines.length >> 1] === 0) break;
      const classify = classifyCodes(sorted) ?? classifySizes(sorted);
      if (!classify) continue;
      const groups = new Map<number, number[]>();
      starts.forEach((start, row) => {
        const group = classify(values[start + slot] ?? 0);
        if (group !== undefined) append(groups, group, lines[row] ?? 0);
      });
      for (const sharing of groups.values()) variants.push({ lines: sharing, column });
    }
  }
  return variants;
}

function readColumn(column: Int32Array, values: Int32Array, starts: readonly number[]): void {
  for (let row = 0; row < starts.length; row++) column[row] = values[starts[row] ?? 0] ?? 0;
}

function maxUnusual({ length }: Int32Array): number {
  return Math.floor(Math.max(length * MAX_UNUSUAL_SHARE, Math.min(MAX_RARE_COUNT, length / 3)));
}

/** Returns false if all codes are usual, and nothing if the values are too varied to be codes. */
function classifyCodes(sorted: Int32Array): Classifier | false | undefined {
  const counts = new Map<number, number>();
  let inRare = 0;
  for (let at = countBelow(sorted, 1); at < sorted.length;) {
    const code = sorted[at] ?? 0;
    const count = countBelow(sorted, code + 1) - at;
    if (counts.set(code, count).size > MAX_CODES) return undefined;
    if (count <= MAX_RARE_COUNT) inRare += count;
    at += count;
  }
  const codes = [...counts.keys()];
  const isStatus = counts.has(OK_STATUS) && codes.every((code) => code >= FIRST_STATUS && code <= LAST_STATUS);
  if (inRare > maxUnusual(sorted) && !isStatus) return undefined;
  const limit = Math.max(
    Math.max(...counts.values()) / UNUSUAL_CODE_RATIO,
    Math.min(MAX_RARE_COUNT, maxUnusual(sorted)),
  );
  const unusual = new Set(
    codes.filter((code) => (counts.get(code) ?? 0) <= limit || (isStatus && code >= FIRST_ERROR_STATUS)),
  );
  return unusual.size > 0 && ((value) => (unusual.has(value) ? value : undefined));
}

/** Groups the measures far above or below the rest by their size. */
function classifySizes(sorted: Int32Array): Classifier | undefined {
  const sizeAt = (index: number): number => (sorted[index] ?? 0) >> DIGIT_BITS;
  const firstMeasure = countBelow(sorted, (ID_SIZE + 1) << DIGIT_BITS);
  const ids = firstMeasure - countBelow(sorted, 1);
  if (ids > maxUnusual(sorted) || firstMeasure * 2 > sorted.length) return undefined;
  const high = sizeAt(sorted.length - 1 - maxUnusual(sorted)) + OUTLIER_DOUBLINGS;
  // Counters start small, so a small value is an outlier only with nothing between it and the rest.
  let low = sizeAt(firstMeasure + maxUnusual(sorted));
  for (let below; (below = countBelow(sorted, low << DIGIT_BITS) - 1) >= firstMeasure; low = sizeAt(below))
    if (sizeAt(below) < low - OUTLIER_DOUBLINGS) break;
  // Zero is no surprise next to one.
  if (low << DIGIT_BITS < encodeNumber(2 ** OUTLIER_DOUBLINGS - 1)) low = 0;
  if (sizeAt(firstMeasure) >= low && sizeAt(sorted.length - 1) < high) return undefined;
  return (value) => {
    const size = value >> DIGIT_BITS;
    return size > ID_SIZE && (size < low || size >= high) ? size : undefined;
  };
}
