import type { LogLine } from "../types.ts";
import { WorkSlice } from "../waiting.ts";
import type { LineMatcher } from "./line-matcher.ts";
import type { ProcessLog } from "./process-log.ts";
import { ResultBudget } from "./result-budget.ts";

export interface LogQuery {
  head?: number;
  tail?: number;
  start?: number;
  end?: number;
  unread?: boolean;
  grep?: LineMatcher;
}

export interface QueryResult {
  lines: LogLine[];
  /** The lines as the model reads them. */
  rows: string[];
  /** The side on which the size limit left lines out. */
  cut?: "earlier" | "later";
  /** The range of lines that the query reached for and the log no longer holds. */
  evicted?: [number, number];
}

export function checkQuery({ head, tail, start, end, unread }: LogQuery): void {
  for (const [name, value] of Object.entries({ head, tail, start, end })) {
    if (value !== undefined && !(Number.isInteger(value) && value >= 1)) {
      throw new Error(`${name} must be a whole number of 1 or more, not ${value}. Correct it or leave it out.`);
    }
  }
  const modes = [head && "head", tail && "tail", (start ?? end) && "start/end"].filter(Boolean);
  if (modes.length > 1) throw new Error(`${modes.join(" and ")} cannot be combined. Use one of them.`);
  if (unread && (start ?? end))
    throw new Error("unread and waitFor cannot be combined with start/end. Use one of them.");
  if (start && end && start > end) throw new Error(`start (${start}) is after end (${end}). Swap or correct them.`);
}

/** Selects lines (the range, then grep, then head or tail) up to the size of one result, and moves the read cursor. */
export async function queryLogs(log: ProcessLog, query: LogQuery): Promise<QueryResult> {
  checkQuery(query);
  const { head, tail, start, end, unread, grep } = query;
  const { cursor, finished, last } = log;
  const from = unread ? cursor.position + 1 : (start ?? 1);
  const to = Math.min(end ?? last, last);
  const forward = (head ?? start) !== undefined;
  const wanted = head ?? tail ?? Infinity;

  const budget = new ResultBudget();
  const result: QueryResult = { lines: [], rows: [] };
  const { lines, rows } = result;
  await scanLog(log, { from, to, forward, matcher: grep }, (number) => {
    const line = log.line(number);
    if (unread && !cursor.isUnread(line)) return true;
    const row = `[${number}] +${Math.round(line.time)}ms [${line.stream}] ${line.text}`;
    if (!budget.take(row)) {
      result.cut = forward ? "later" : "earlier";
      return false;
    }
    rows.push(row);
    return lines.push(line) < wanted;
  });
  if (!forward) for (const list of [lines, rows]) list.reverse();

  const oldest = Math.min(log.first, lines[0]?.number ?? Infinity);
  if (from < oldest && lines.length !== tail) result.evicted = [from, Math.min(to, oldest - 1)];

  // An unread read pages on from where it stopped; any other must reach the last line.
  const stoppedEarly = forward && (result.cut !== undefined || lines.length === head);
  const reached = stoppedEarly ? (lines.at(-1)?.number ?? 0) : to;
  if (!grep && (unread || (reached === last && from <= last))) {
    cursor.advance(
      Math.min(reached, finished),
      lines.filter((line) => line.unfinished),
    );
  }
  return result;
}

export interface Scan {
  from: number;
  to: number;
  forward: boolean;
  matcher?: LineMatcher | undefined;
}

/**
 * Visits the numbers of the matching lines until `visit` returns false.
 * A long search pauses for pi, and then skips what was evicted meanwhile.
 */
export async function scanLog(log: ProcessLog, scan: Scan, visit: (number: number) => boolean): Promise<void> {
  const { forward, matcher } = scan;
  const slice = new WorkSlice();
  let { from, to } = scan;
  while ((from = Math.max(from, log.first)) <= (to = Math.min(to, log.last))) {
    const size = Math.min(matcher ? log.searchWindow : Infinity, to - from + 1);
    const low = forward ? from : to - size + 1;
    const offsets = matcher?.find(log.texts(low, low + size - 1));
    const count = offsets?.length ?? size;
    for (let step = 0; step < count; step++) {
      const index = forward ? step : count - 1 - step;
      if (!visit(low + (offsets?.[index] ?? index))) return;
    }
    if (forward) from += size;
    else to -= size;
    if (slice.isSpent) await slice.next();
  }
}
