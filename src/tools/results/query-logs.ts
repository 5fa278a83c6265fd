import { MAX_CONTEXT_LINES } from "../../limits.ts";
import type { LineMatcher } from "../../logs/line-matcher.ts";
import { isNewSince, type LogPosition } from "../../logs/log-position.ts";
import type { LogReader } from "../../logs/process-log.ts";
import type { SearchOutcome } from "../../logs/search.ts";
import type { LogLine } from "../../types.ts";
import { ResultBudget } from "./result-budget.ts";

export interface LogQuery {
  head?: number;
  tail?: number;
  start?: number;
  end?: number;
  /** Only the lines that are new since then. */
  since?: LogPosition | undefined;
  grep?: LineMatcher | undefined;
  context?: number;
  signal?: AbortSignal | undefined;
}

export interface QueryResult extends SearchOutcome {
  lines: LogLine[];
  /** The lines in the specified form. */
  rows: string[];
  /** The side on which the size limit left lines out. */
  cut?: "earlier" | "later";
  /** How far the log counts as read once these lines are shown, if that moves. */
  readTo?: LogPosition;
}

export function checkQuery({ head, tail, start, end, context }: LogQuery, isUnread: boolean): void {
  for (const [name, value] of Object.entries({ head, tail, start, end, context })) {
    if (value !== undefined && !(Number.isInteger(value) && value >= 1)) {
      throw new Error(`${name} must be a whole number of 1 or more, not ${value}. Correct it or leave it out.`);
    }
  }
  if (context && context > MAX_CONTEXT_LINES)
    throw new Error(`context is ${context}; the limit is ${MAX_CONTEXT_LINES}. Use start and end.`);
  const modes = [head && "head", tail && "tail", (start ?? end) && "start/end"].filter(Boolean);
  if (modes.length > 1) throw new Error(`${modes.join(" and ")} cannot be combined. Use one of them.`);
  if (isUnread && (start ?? end))
    throw new Error("unread and waitFor cannot be combined with start/end. Use one of them.");
  if (start && end && start > end) throw new Error(`start (${start}) is after end (${end}). Swap or correct them.`);
}

/** Selects lines (the range, then grep, then head or tail) up to the size of one result. */
export async function queryLogs(log: LogReader, query: LogQuery): Promise<QueryResult> {
  const { head, tail, start, end, since, grep, signal } = query;
  const { position, last } = log;
  const from = since ? since.finished + 1 : (start ?? (grep || end ? 1 : log.first));
  const to = Math.min(end ?? last, last);
  const forward = (head ?? start) !== undefined;
  const [step, context] = [forward ? 1 : -1, grep ? (query.context ?? 0) : 0];

  const budget = new ResultBudget();
  const [lines, rows]: [LogLine[], string[]] = [[], []];
  let matches = 0;
  let cut = undefined as QueryResult["cut"];
  const take = (line: LogLine): boolean => {
    const row = `[${line.number}] +${Math.round(line.time)}ms [${line.stream}] ${line.text}`;
    if (!budget.take(row)) cut = forward ? "later" : "earlier";
    return !cut && rows.push(row) + lines.push(line) > 0;
  };
  const outcome = await log.search({ from, to, forward, matcher: grep, signal }, (line) => {
    if (since && !isNewSince(since, line)) return true;
    for (let offset = -context; offset <= context; offset++) {
      const number = line.number + step * offset;
      const isFresh = (number - (lines.at(-1)?.number ?? number - step)) * step > 0;
      if (isFresh && number >= 1 && number <= log.last && !take(offset === 0 ? line : log.line(number))) return false;
    }
    return ++matches < (head ?? tail ?? Infinity);
  });
  if (!forward) for (const list of [lines, rows]) list.reverse();

  // An unread read pages on from where it stopped; any other must reach the last line.
  const reached = forward && (cut || matches === head) ? (lines.at(-1)?.number ?? 0) : to;
  const paged = { finished: Math.min(reached, position.finished), unfinished: lines.filter((line) => line.unfinished) };
  const readTo = reached === last && from <= last ? position : since && paged;
  return { ...outcome, lines, rows, cut, readTo: grep ? undefined : readTo };
}
