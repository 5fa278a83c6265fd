import { DIGIT_BITS, ID_SIZE, mix, VALUES_PER_FIELD, type Fields } from "./fields.ts";
import { readSigns, type Signs } from "./signs.ts";

/** A kind of line, a word or a value is rare if it occurs at most this often. */
export const MAX_RARE_COUNT = 5;
/** A column holds names (of files, users, tests) if it has this many rare words, in this share of its lines. */
const MIN_RARE_NAMES = 16;
const MIN_RARE_NAME_SHARE = 0.05;
/** Among this many different words, those that repeat but stay under this share of the lines are names too. */
const MIN_COMMON_NAMES = 64;
const MAX_COMMON_NAME_SHARE = 0.02;
/** Past this many new combinations of known words (method, path, user), they stop being news. */
const MAX_COMBINATIONS = 5;

/** Lines that differ only in their numbers and ids. */
export interface Shape extends Signs {
  lines: number[];
  /** A hash shared by shapes that differ only in names. */
  template: number;
  /** How many more of its fields are fixed than are names. */
  fixedOverNames: number;
  /** Where its first rare word is, if it has one. */
  rareWordAt: number | undefined;
  hasNewWord: boolean;
}

/** Groups lines into kinds: lines that one example can stand for. */
export function groupLines(texts: readonly string[], fields: Fields): { shapeOf: Shape[]; kinds: number[][] } {
  const shapes = new Map<number, Shape>();
  const layouts = new Map<number, Shape[]>();
  const shapeOf = texts.map((text, line) => {
    const hash = fields.shapes[line] ?? 0;
    let shape = shapes.get(hash);
    if (shape) shape.lines.push(line);
    else {
      const { severity, isFinding } = readSigns(text);
      const template = fields.layouts[line] ?? 0;
      shape = {
        severity,
        isFinding,
        lines: [line],
        template,
        fixedOverNames: 0,
        rareWordAt: undefined,
        hasNewWord: false,
      };
      shapes.set(hash, shape);
      append(layouts, template, shape);
    }
    return shape;
  });
  return { shapeOf, kinds: [...layouts.values()].flatMap((similar) => mergeShapes(similar, fields)) };
}

export function append<Key, Item>(groups: Map<Key, Item[]>, key: Key, item: Item): void {
  const group = groups.get(key);
  if (group) group.push(item);
  else groups.set(key, [item]);
}

/** Makes kinds of shapes that have one layout. */
function mergeShapes(shapes: readonly Shape[], fields: Fields): number[][] {
  const example = shapes[0]?.lines[0] ?? 0;
  const starts = shapes.map(({ lines }) => fields.first[lines[0] ?? 0] ?? 0);
  const columns = (fields.first[example + 1] ?? 0) - (starts[0] ?? 0);
  if (shapes.length === 1) return shapes.map(({ lines }) => lines);
  for (let column = 0; column < columns; column++) markNames(shapes, starts, column, fields);

  const kinds: Shape[][] = [];
  const templates = new Map<number, Shape[]>();
  for (const shape of shapes) {
    // Sentences of one length are not alike: at least half of the fields must be fixed.
    if (shape.severity || shape.isFinding || shape.fixedOverNames < 0) kinds.push([shape]);
    else append(templates, shape.template, shape);
  }
  let combinations: Shape[][] = [];
  for (const kind of templates.values()) (kind.some(({ hasNewWord }) => hasNewWord) ? kinds : combinations).push(kind);
  const rare = combinations.filter((kind) => countLines(kind) <= MAX_RARE_COUNT);
  if (rare.length > MAX_COMBINATIONS) combinations = [combinations.flat()];
  else if (combinations.length - rare.length > MAX_COMBINATIONS)
    combinations = [...rare, combinations.filter((kind) => !rare.includes(kind)).flat()];
  return [...kinds, ...combinations].map(linesOf);
}

/** Adds one column to the template of each shape, as its word or as "a name". */
function markNames(shapes: readonly Shape[], starts: number[], column: number, fields: Fields): void {
  const { words, values, offsets } = fields;
  const firstWord = words[(starts[0] ?? 0) + column];
  if (starts.every((start) => words[start + column] === firstWord)) {
    for (const shape of shapes) shape.fixedOverNames++;
    return;
  }
  const counts = new Map<number, number>();
  shapes.forEach(({ lines }, index) => {
    const word = words[(starts[index] ?? 0) + column] ?? 0;
    counts.set(word, (counts.get(word) ?? 0) + lines.length);
  });
  let [total, rareWords, inRareWords] = [0, 0, 0];
  counts.forEach((count) => {
    total += count;
    if (count > MAX_RARE_COUNT) return;
    rareWords++;
    inRareWords += count;
  });
  const hasRareNames = rareWords >= MIN_RARE_NAMES && inRareWords >= total * MIN_RARE_NAME_SHARE;
  const maxNameCount = counts.size >= MIN_COMMON_NAMES ? total * MAX_COMMON_NAME_SHARE : 0;
  const isId = (slot: number): boolean => (values[slot] ?? 0) >> DIGIT_BITS === ID_SIZE;
  const seen = new Set<number>();
  shapes.forEach((shape, index) => {
    const field = (starts[index] ?? 0) + column;
    const word = words[field] ?? 0;
    const count = counts.get(word) ?? 0;
    const isRare = count <= MAX_RARE_COUNT;
    const hasId = isId(field * VALUES_PER_FIELD) || isId(field * VALUES_PER_FIELD + 1);
    const isName = isRare || (hasId && hasRareNames) ? hasRareNames : count <= maxNameCount;
    shape.template = mix(shape.template, isName ? 0 : word);
    shape.fixedOverNames += isName ? -1 : 1;
    if (isName) return;
    if (isRare) shape.rareWordAt ??= offsets[field];
    if (isRare || !seen.has(word)) shape.hasNewWord = true;
    seen.add(word);
  });
}

function countLines(shapes: readonly Shape[]): number {
  return shapes.reduce((sum, { lines }) => sum + lines.length, 0);
}

function linesOf(shapes: readonly Shape[]): number[] {
  if (shapes.length === 1) return shapes[0]?.lines ?? [];
  const lines: number[] = [];
  for (const shape of shapes) for (const line of shape.lines) lines.push(line);
  return lines.sort((a, b) => a - b);
}
