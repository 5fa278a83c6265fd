import type { LineMatcher } from "../logs/line-matcher.ts";
import { scanLog } from "../logs/query-logs.ts";
import type { LogLine, WaitOptions } from "../types.ts";
import { until, type Interruption } from "../waiting.ts";
import type { ProcessRecord } from "./process-record.ts";

interface LineMatch {
  line: LogLine;
  /** For a line that came before the wait began, how long before. */
  ageMs?: number;
}

export type WaitOutcome = LineMatch | "ended" | Interruption;

/** Waits for an unread line that matches, or for the end of the process. Throws if the pattern runs away. */
export async function waitForLine(
  record: ProcessRecord,
  matcher: LineMatcher,
  options: WaitOptions,
): Promise<WaitOutcome> {
  const { log } = record;
  const sinceSpawn = Date.now() - record.info().startTime;
  let outcome: LineMatch | Error | undefined;
  // The watch comes first, so that no line slips through while the backlog is searched.
  const cancel = log.watch(matcher, (found) => {
    outcome = found instanceof Error ? found : { line: found };
    record.emit("change");
  });
  try {
    await scanLog(log, { from: log.cursor.position + 1, to: log.last, forward: false, matcher }, (number) => {
      const line = log.line(number);
      if (log.cursor.isUnread(line)) outcome ??= { line, ageMs: Math.max(0, sinceSpawn - line.time) };
      return !outcome;
    });
    const result = await until(record, () => outcome ?? (record.isLive ? undefined : ("ended" as const)), options);
    if (result instanceof Error) throw result;
    return result;
  } finally {
    cancel();
  }
}
