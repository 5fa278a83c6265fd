import { hashWithValues, splitFields, VALUES_PER_FIELD, type Fields } from "./fields.ts";
import { append, groupLines, MAX_RARE_COUNT, type Shape } from "./kinds.ts";
import { findProblems, type Problem } from "./problems.ts";
import { findVariants } from "./values.ts";

export const MAX_ROWS = 1900;
const LAST_LINES = 3;
const LINES_AFTER_KEPT = 8;
/** How much of each end of a stack trace is shown, even if the same lines came before. */
const TRACE_START_LINES = 8;
const TRACE_END_LINES = 3;
/** So many errors get their neighbours before the others get one line each. */
const ERRORS_IN_FULL = 3;
/** More different lines than this that begin with one word are a listing, and none of them stands out. */
const MAX_FAMILY = 40;

/** What is worth showing of a log. Lines are given by their index. */
export interface Selection {
  /** The lines to show, most needed first. Ends soon after `MAX_ROWS`. */
  ranked: number[];
  /** The lines that no other line stands for, ascending. */
  distinct: Int32Array;
  /** The first line of each different error, ascending. */
  errors: Int32Array;
  /** By the last line of an example of a problem or an unusual value, where all its occurrences start. */
  repeats: Map<number, number[]>;
  /** Where in a line its unusual part is, which clipping must spare. */
  focusOf: (line: number) => number | undefined;
}

export function selectLines(texts: readonly string[], keep: readonly number[]): Selection {
  const fields = splitFields(texts);
  const { shapeOf, kinds } = groupLines(texts, fields);
  const { problems, inRepeatedTrace } = findProblems(texts, fields, shapeOf);
  const repeats = new Map(problems.filter(({ heads }) => heads.length > 1).map(({ end, heads }) => [end - 1, heads]));
  const focus = new Map<number, number | undefined>();
  const unusual: number[][] = [];
  const examples: number[] = [];
  const rare: number[] = [];

  for (const lines of kinds) {
    const example = lines[0] ?? 0;
    const isRare = lines.length <= MAX_RARE_COUNT;
    (isRare ? rare : examples).push(example);
    if (lines.length === 1) continue;
    if (isRare || shapeOf[example]?.isFinding) {
      const seen = new Set<number>();
      for (const line of lines) {
        const isNew = seen.size < seen.add(hashWithValues(line, fields)).size;
        if (line !== example && (isNew || (isRare && !inRepeatedTrace[line]))) (isRare ? rare : examples).push(line);
      }
    }
    if (isRare) continue;
    for (const { lines: sharing, column } of findVariants(lines, texts, fields)) {
      const shown = sharing.length > MAX_RARE_COUNT ? sharing.slice(0, 1) : sharing;
      for (const line of shown) focus.set(line, fields.offsets[(fields.first[line] ?? 0) + column]);
      if (shown !== sharing && !shapeOf[example]?.severity) repeats.set(shown[0] ?? 0, sharing);
      unusual.push(sharing);
    }
  }

  const errors = problems.filter(({ head }) => shapeOf[head]?.severity === "error");
  const warnings = problems.filter(({ head }) => shapeOf[head]?.severity === "warning");
  const unusualLines = unusual
    .sort((a, b) => a.length - b.length)
    .flatMap((lines) => (lines.length > MAX_RARE_COUNT ? lines.slice(0, 1) : lines));
  const inOrder = Int32Array.from(examples.concat(rare)).sort();
  const ranked = new Set([
    ...keep,
    ...range(texts.length - LAST_LINES, texts.length).reverse(),
    0,
    ...keep.flatMap((line) => range(line + 1, line + 1 + LINES_AFTER_KEPT)),
  ]);
  takeTurns(ranked, [
    { lines: rankProblems(errors.slice(0, MAX_ROWS), shapeOf, 1), share: 6 },
    { lines: unusualLines, share: 2 },
    { lines: findStandouts(rare, fields, shapeOf), share: 2 },
    { lines: rankProblems(warnings.slice(0, MAX_ROWS), shapeOf, 0), share: 1 },
    { lines: inOrder.toReversed(), share: 1 },
    { lines: inOrder, share: 1 },
  ]);
  return {
    ranked: [...ranked].filter((line) => line >= 0 && line < texts.length),
    distinct: Int32Array.from(
      examples.concat(
        rare,
        unusualLines,
        problems.map(({ head }) => head),
      ),
    ).sort(),
    errors: Int32Array.from(errors.map(({ head }) => head)).sort(),
    repeats,
    focusOf: (line) => focus.get(line) ?? shapeOf[line]?.rareWordAt,
  };
}

export function range(from: number, to: number): number[] {
  const numbers = [];
  for (let number = from; number < to; number++) numbers.push(number);
  return numbers;
}

function rankProblems(problems: readonly Problem[], shapeOf: readonly Shape[], neighbours: number): number[] {
  const lines: number[] = [];
  const addInFull = ({ head, end }: Problem): void => {
    for (let line = head; line < end + neighbours; line++)
      if (line < head + TRACE_START_LINES || line >= end - TRACE_END_LINES || shapeOf[line]?.severity) lines.push(line);
    lines.push(head - neighbours);
  };
  problems.slice(0, ERRORS_IN_FULL).forEach(addInFull);
  for (const { head, end } of problems) {
    lines.push(head);
    if (head + 1 < end && shapeOf[head + 1]?.isFinding) lines.push(head + 1);
    if (end - 1 > head && shapeOf[end - 1]?.severity) lines.push(end - 1);
  }
  problems.forEach(addInFull);
  return lines;
}

/** The rare lines that begin or end as few others do, such as one "skipped" in a list of tests that end in "ok". */
function findStandouts(rare: readonly number[], { first, words, values }: Fields, shapeOf: readonly Shape[]): number[] {
  const byStart = new Map<number | undefined, number[]>();
  const byEnd = new Map<number | undefined, number[]>();
  for (const line of rare) {
    let field = first[line] ?? 0;
    const last = (first[line + 1] ?? 0) - 1;
    if (last < field || shapeOf[line]?.severity) continue;
    while (field < last && values[field * VALUES_PER_FIELD] !== 0) field++;
    append(byStart, words[field], line);
    append(byEnd, words[last], line);
  }
  const families = [byStart, byEnd].flatMap((groups) => {
    const all = [...groups.values()];
    const small = all.filter((lines) => lines.length <= MAX_FAMILY);
    // If many lines stand out in one way, none does.
    return small.length <= MAX_FAMILY ? small : [];
  });
  const odd = rare.filter((line) => shapeOf[line]?.rareWordAt !== undefined);
  if (odd.length <= MAX_FAMILY) families.push(odd);
  return families.sort((a, b) => a.length - b.length).flat();
}

/** Takes each list's share of new lines in turn, so that no list can crowd out another. */
function takeTurns(merged: Set<number>, lists: readonly { lines: ArrayLike<number>; share: number }[]): void {
  const queues = lists.map(({ lines, share }) => ({ lines, share, at: 0 }));
  while (merged.size <= MAX_ROWS && queues.some(({ lines, at }) => at < lines.length))
    for (const queue of queues) {
      const goal = merged.size + queue.share;
      while (merged.size < goal && queue.at < queue.lines.length) merged.add(queue.lines[queue.at++] ?? 0);
    }
}
