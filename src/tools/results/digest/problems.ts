import { hashWithValues, mix, type Fields } from "./fields.ts";
import type { Shape } from "./kinds.ts";

/** A line that looks like an error or a warning, with its stack trace or its quote of the source. */
export interface Problem {
  head: number;
  end: number;
  /** The first lines of all its occurrences. */
  heads: number[];
  /** How many different problems with the same template came before it. */
  turn: number;
}

/** Finds the different problems, the first of each template first, and marks the lines that only repeat a trace. */
export function findProblems(
  texts: readonly string[],
  fields: Fields,
  shapeOf: readonly Shape[],
): { problems: Problem[]; inRepeatedTrace: Uint8Array } {
  const problems = new Map<number, Problem>();
  const turns = new Map<number, number>();
  const inRepeatedTrace = new Uint8Array(texts.length);
  for (let head = 0; head < texts.length; head++) {
    const shape = shapeOf[head];
    if (!shape?.severity) continue;
    const end = findEnd(head, texts, shapeOf);
    let key = 0;
    for (let line = head; line < end; line++) {
      if (shapeOf[line]?.isFinding) key = mix(key, hashWithValues(line, fields));
      else if (shapeOf[line]?.severity || line === end - 1) key = mix(key, fields.shapes[line] ?? 0);
    }
    const earlier = problems.get(key);
    if (earlier) {
      earlier.heads.push(head);
      if (end > head + 1) inRepeatedTrace.fill(1, head, end);
    } else {
      const turn = turns.get(shape.template) ?? 0;
      turns.set(shape.template, turn + 1);
      problems.set(key, { head, end, heads: [head], turn });
    }
    head = end - 1;
  }
  return { problems: [...problems.values()].sort((a, b) => a.turn - b.turn), inRepeatedTrace };
}

function findEnd(head: number, texts: readonly string[], shapeOf: readonly Shape[]): number {
  const indent = texts[head]?.search(/\S/) ?? 0;
  const isPython = texts[head]?.startsWith("Traceback") ?? false;
  let end = head + 1;
  for (; end < texts.length; end++) {
    const text = texts[end] ?? "";
    const isInside = text.search(/\S/) > indent || /^\d{1,6} {1,6}\|/.test(text);
    const isOwnProblem = !isPython && shapeOf[end]?.severity && !/^\s{1,16}at /.test(text);
    if ((!isInside || isOwnProblem) && !text.startsWith("Caused by")) break;
  }
  // Python names the error after the trace.
  return isPython ? Math.min(texts.length, end + 1) : end;
}
