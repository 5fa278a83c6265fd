import { readSigns, type Signs } from "./signs.ts";
import { mix, VALUE, type Tokens } from "./tokens.ts";

/** A kind of line, a word or a value is rare if it occurs at most this often. */
export const MAX_RARE_COUNT = 5;
/** A place in a line holds names (of files, users, tests) once this many different rare words have been there. */
const MIN_NAMES = 16;
const NAME = 2;

/** Lines that differ only in their values. */
export interface Shape extends Signs {
  lines: number[];
  /** Shared by shapes that differ only in their rare words. */
  template: number;
}

/** Lines that one example can stand for. */
export interface Kind {
  lines: number[];
  /** The shapes of these lines. */
  shapes: Shape[];
}

export interface Grouping {
  shapeOf: Shape[];
  kinds: Kind[];
  /** How many lines have this word. */
  wordCounts: Map<number, number>;
}

export function groupLines(texts: readonly string[], tokens: Tokens): Grouping {
  const shapes = new Map<number, Shape>();
  const shapeOf = texts.map((text, line) => {
    const hash = tokens.shapes[line] ?? 0;
    let shape = shapes.get(hash);
    if (shape) shape.lines.push(line);
    else {
      const { severity, isFinding } = readSigns(text);
      shapes.set(hash, (shape = { severity, isFinding, lines: [line], template: hash }));
    }
    return shape;
  });

  const wordCounts = countWords(shapes.values(), tokens);
  const templates = new Map<number, Shape[]>();
  for (const shape of shapes.values()) {
    shape.template = templateOf(shape, tokens, wordCounts);
    append(templates, shape.template, shape);
  }

  const kinds: Kind[] = [];
  for (const similar of templates.values()) {
    const plain = similar.filter((shape) => !shape.severity && !shape.isFinding);
    const merge = plain.length >= MIN_NAMES;
    if (merge) kinds.push({ lines: plain.flatMap((shape) => shape.lines).sort((a, b) => a - b), shapes: plain });
    for (const shape of similar)
      if (!merge || shape.severity || shape.isFinding) kinds.push({ lines: shape.lines, shapes: [shape] });
  }
  return { shapeOf, kinds, wordCounts };
}

export function append<Key, Item>(groups: Map<Key, Item[]>, key: Key, item: Item): void {
  const group = groups.get(key);
  if (group) group.push(item);
  else groups.set(key, [item]);
}

function countWords(shapes: Iterable<Shape>, { first, words }: Tokens): Map<number, number> {
  const counts = new Map<number, number>();
  for (const { lines } of shapes) {
    const line = lines[0] ?? 0;
    for (let token = first[line] ?? 0, end = first[line + 1] ?? 0; token < end; token++) {
      const word = words[token] ?? VALUE;
      if (word !== VALUE) counts.set(word, (counts.get(word) ?? 0) + lines.length);
    }
  }
  return counts;
}

function templateOf(shape: Shape, { first, words, frames }: Tokens, wordCounts: Map<number, number>): number {
  const line = shape.lines[0] ?? 0;
  let template = frames[line] ?? 0;
  let commonOverRare = 0;
  let rare = 0;
  for (let token = first[line] ?? 0, end = first[line + 1] ?? 0; token < end; token++) {
    const word = words[token] ?? VALUE;
    const isRare = word !== VALUE && (wordCounts.get(word) ?? 0) <= MAX_RARE_COUNT;
    template = mix(template, isRare ? NAME : word);
    if (word !== VALUE) commonOverRare += isRare ? -1 : 1;
    if (isRare) rare++;
  }
  // Sentences of the same length are not alike: most of the words must be shared.
  return commonOverRare >= 0 && rare > 0 ? template : shape.template;
}
