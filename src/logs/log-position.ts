import type { LogLine } from "../types.ts";

/** A log as it stood at one moment, or as far as someone has read it. */
export interface LogPosition {
  /** The finished lines up to this number. */
  readonly finished: number;
  /** The unfinished lines as they were. Each is new again only if its text changes. */
  readonly unfinished: readonly LogLine[];
}

export const LOG_START: LogPosition = { finished: 0, unfinished: [] };

/** An unfinished line keeps its stream and ordinal when it is finished, but not always its number. */
export function isSameLine(a: Pick<LogLine, "stream" | "ordinal">, b: Pick<LogLine, "stream" | "ordinal">): boolean {
  return a.stream === b.stream && a.ordinal === b.ordinal;
}

export function isNewSince({ finished, unfinished }: LogPosition, line: LogLine): boolean {
  const before = unfinished.findLast((each) => isSameLine(each, line));
  if (before?.text.trimEnd() === line.text.trimEnd()) return false;
  return line.unfinished || line.number > finished;
}

/** The position that has read all of both. */
export function furthest(a: LogPosition, b: LogPosition): LogPosition {
  const kept =
    b.finished > a.finished ? [] : a.unfinished.filter((line) => !b.unfinished.some((it) => isSameLine(it, line)));
  return { finished: Math.max(a.finished, b.finished), unfinished: [...kept, ...b.unfinished] };
}
