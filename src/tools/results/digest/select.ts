import { append, groupLines, MAX_RARE_COUNT, type Grouping } from "./kinds.ts";
import { continuesEntry } from "./signs.ts";
import { mix, tokenize, VALUE, type Tokens } from "./tokens.ts";
import { findVariants } from "./values.ts";

const LAST_LINES = 3;
const LINES_AFTER_KEPT = 8;
/** How much of a stack trace or a quote of the source is shown even if the same lines came before. */
const ENTRY_LINES = 8;
/** So many errors get their neighbours before the other errors get one line each. */
const ERRORS_IN_FULL = 3;

/** What is worth showing of a log. Lines are given by their index. */
export interface Selection {
  /** The lines to show, most needed first. All others repeat one of these. */
  ranked: number[];
  /** The first line of each different error. */
  errors: Set<number>;
  /** For the example of an error or an unusual value, all the lines that it stands for. */
  repeats: Map<number, number[]>;
  /** Where in a line the unusual part is, which clipping must spare. */
  focusOf: (line: number) => number;
}

/** A line that looks like an error or a warning, with the lines that belong to it. */
interface Entry {
  head: number;
  end: number;
  /** The heads of all entries like it. */
  heads: number[];
  /** How many different entries with the same template came before it. */
  turn: number;
}

export function selectLines(texts: readonly string[], keep: readonly number[]): Selection {
  const tokens = tokenize(texts);
  const grouping = groupLines(texts, tokens);
  const { entries, inRepeatedEntry } = findEntries(texts, tokens, grouping);
  const repeats = new Map(entries.map(({ head, heads }) => [head, heads]));
  const focus = new Map<number, number>();
  const unusual: number[][] = [];
  const examples: number[] = [];
  const rareRepeats: number[] = [];

  for (const { lines, shapes } of grouping.kinds) {
    const example = lines[0] ?? 0;
    examples.push(example);
    if (lines.length === 1) continue;
    if (shapes[0]?.isFinding) {
      const seen = new Set<number>();
      for (const line of lines) if (seen.size < seen.add(hashValues(line, tokens)).size) rareRepeats.push(line);
    } else if (lines.length <= MAX_RARE_COUNT) rareRepeats.push(...lines.filter((line) => !inRepeatedEntry[line]));
    else
      for (const { lines: sharing, place } of findVariants(lines, texts[example] ?? "", tokens)) {
        const shown = sharing.slice(0, sharing.length > MAX_RARE_COUNT ? 1 : undefined);
        for (const line of shown) focus.set(line, tokens.offsets[(tokens.first[line] ?? 0) + place] ?? 0);
        if (shown.length < sharing.length && !repeats.has(shown[0] ?? 0)) repeats.set(shown[0] ?? 0, sharing);
        unusual.push(sharing.length > MAX_RARE_COUNT ? shown : sharing);
      }
  }

  const errors = entries.filter(({ head }) => grouping.shapeOf[head]?.severity === "error");
  const warnings = entries.filter(({ head }) => grouping.shapeOf[head]?.severity === "warning");
  const others = [...examples, ...rareRepeats].sort((a, b) => a - b);
  const last = range(texts.length - LAST_LINES, texts.length).reverse();
  const ranked = [
    ...keep,
    ...last,
    0,
    ...keep.flatMap((line) => range(line + 1, line + 1 + LINES_AFTER_KEPT)),
    ...takeTurns([
      [rankEntries(errors, grouping, 1), 4],
      [unusual.sort((a, b) => a.length - b.length).flat(), 1],
      [rarestFirst(examples, tokens, grouping), 1],
      [rankEntries(warnings, grouping, 0), 1],
      [others.toReversed(), 1],
      [others, 1],
    ]),
  ];
  return {
    ranked: ranked.filter((line) => line >= 0 && line < texts.length),
    errors: new Set(errors.map(({ head }) => head)),
    repeats,
    focusOf: (line) => focus.get(line) ?? 0,
  };
}

function findEntries(
  texts: readonly string[],
  tokens: Tokens,
  { shapeOf }: Grouping,
): { entries: Entry[]; inRepeatedEntry: Uint8Array } {
  const entries = new Map<number, Entry>();
  const turns = new Map<number, number>();
  const inRepeatedEntry = new Uint8Array(texts.length);
  for (let head = 0; head < texts.length; head++) {
    const shape = shapeOf[head];
    if (!shape?.severity) continue;
    let end = head + 1;
    while (end < texts.length && continuesEntry(texts[end] ?? "") && !shapeOf[end]?.severity) end++;
    // Python names the error after the trace.
    if (end < texts.length && texts[head]?.startsWith("Traceback")) end++;
    let key = tokens.shapes[head] ?? 0;
    for (let line = head; line < end; line++) if (shapeOf[line]?.isFinding) key = mix(key, hashValues(line, tokens));
    if (texts[head]?.startsWith("Traceback")) key = mix(key, tokens.shapes[end - 1] ?? 0);
    const earlier = entries.get(key);
    if (earlier) {
      earlier.heads.push(head);
      inRepeatedEntry.fill(1, head + 1, end);
    } else {
      const turn = turns.get(shape.template) ?? 0;
      turns.set(shape.template, turn + 1);
      entries.set(key, { head, end, heads: [head], turn });
    }
    head = end - 1;
  }
  return { entries: [...entries.values()].sort((a, b) => a.turn - b.turn), inRepeatedEntry };
}

function rankEntries(entries: readonly Entry[], { shapeOf }: Grouping, neighbours: number): number[] {
  const brief = ({ head, end }: Entry): number[] =>
    head + 1 < end && shapeOf[head + 1]?.isFinding ? [head, head + 1] : [head];
  const full = ({ head, end }: Entry): number[] => [
    ...range(head, Math.min(end, head + ENTRY_LINES)),
    ...range(end - 1, end + neighbours),
    head - neighbours,
  ];
  return [...entries.slice(0, ERRORS_IN_FULL).flatMap(full), ...entries.flatMap(brief), ...entries.flatMap(full)];
}

/** Puts lines that begin or end as few others do before those that are one of many, such as the names of tests. */
function rarestFirst(examples: readonly number[], { first, words }: Tokens, { shapeOf }: Grouping): number[] {
  const families = new Map<number, number[]>();
  for (const line of examples) {
    let token = first[line] ?? 0;
    while (token + 1 < (first[line + 1] ?? 0) && words[token] === VALUE) token++;
    if (!shapeOf[line]?.severity) append(families, words[token] ?? VALUE, line);
  }
  return [...families.values()].sort((a, b) => a.length - b.length).flat();
}

function hashValues(line: number, { first, shapes, values }: Tokens): number {
  let hash = shapes[line] ?? 0;
  for (let token = first[line] ?? 0; token < (first[line + 1] ?? 0); token++) hash = mix(hash, values[token] ?? 0);
  return hash;
}

/** Merges lists by taking each one's share of new lines in turn, so that no list can crowd out another. */
function takeTurns(lists: readonly (readonly [lines: readonly number[], share: number])[]): Set<number> {
  const merged = new Set<number>();
  const queues = lists.map(([lines, share]) => ({ lines, share, at: 0 }));
  while (queues.some(({ lines, at }) => at < lines.length))
    for (const queue of queues) {
      const goal = merged.size + queue.share;
      while (merged.size < goal && queue.at < queue.lines.length) merged.add(queue.lines[queue.at++] ?? 0);
    }
  return merged;
}

export function range(from: number, to: number): number[] {
  const numbers = [];
  for (let number = from; number < to; number++) numbers.push(number);
  return numbers;
}
