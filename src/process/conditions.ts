import { OLD_VERDICT_MS, SETTLE_MAX_MS, SETTLE_SILENCE_MS } from "../limits.ts";
import type { ProcessLog } from "../logs/process-log.ts";
import type { LogLine, WaitOptions } from "../types.ts";
import { until } from "../waiting.ts";
import type { Run, WaitFor, WaitOutcome } from "./run.ts";

// The one way to wait: for a start, a line, a reply, an ending or an alert pattern.

/** A run, as a wait sees it. */
export interface Subject extends Pick<Run, "onChange" | "isLive" | "elapsedMs" | "startup" | "question"> {
  readonly log: ProcessLog;
  readonly isStopping: boolean;
  /** Its processes are gone, and its last output may still be on the way. */
  readonly isTreeGone: boolean;
  notify(): void;
}

/** `onMatch` is called as the line arrives, before the output has settled. Throws if a pattern runs away. */
export async function waitFor(
  run: Subject,
  conditions: WaitFor,
  options: WaitOptions,
  onMatch?: (line: LogLine) => void,
): Promise<WaitOutcome> {
  const { line } = conditions;
  const calledAt = run.elapsedMs;
  let found: LogLine | Error | undefined;
  // The watch comes first, so that no line slips through while the backlog is searched.
  const cancel =
    line &&
    run.log.watches.watch(line, (outcome) => {
      found = outcome;
      if (!(outcome instanceof Error)) onMatch?.(outcome);
      run.notify();
    });
  const probe = (): WaitOutcome | Error | undefined =>
    found instanceof Error ? found : found ? { reason: "matched", match: found } : stateOutcome(run, conditions);

  try {
    const old = line && (await run.log.watches.newestMatch(line));
    const left = (): WaitOptions => ({
      ...options,
      timeoutMs: Math.max(0, calledAt + options.timeoutMs - run.elapsedMs),
    });
    const isOver = old && !found && !(await reactsToEdit(run, old, line.staleBefore, left()));
    const waited = isOver ? "timeout" : await until(run, probe, left());
    if (waited instanceof Error) throw waited;
    let outcome: WaitOutcome = typeof waited === "string" ? { reason: waited } : waited;
    if (old && !outcome.match && outcome.reason !== "aborted") {
      outcome = { reason: "matched", match: old, ageMs: Math.max(0, calledAt - old.time) };
    }
    if (outcome.match) await settle(run, outcome.match, options);
    return outcome;
  } finally {
    cancel?.();
  }
}

function stateOutcome(run: Subject, { ready, input }: WaitFor): WaitOutcome | Error | undefined {
  if (ready && run.isStopping) return { reason: "stopped" };
  if (run.isTreeGone) return run.isLive ? undefined : { reason: "ended" };
  if (ready && run.startup.failure) return run.startup.failure;
  if (ready && run.startup.readyAt !== undefined) return { reason: "ready" };
  return run.question && (input === true || input?.(run.question)) ? { reason: "input" } : undefined;
}

/** Whether the match is from before an edit, and the process has printed since or does so soon: then a new one may come. */
async function reactsToEdit(
  run: Subject,
  match: LogLine,
  editAt: number | undefined,
  options: WaitOptions,
): Promise<boolean> {
  if (editAt === undefined || match.time > editAt) return false;
  const hasReacted = (): boolean | undefined =>
    (run.log.lastOutputAt ?? 0) > editAt || (run.isLive ? undefined : false);
  return (
    (await until(run, hasReacted, { ...options, timeoutMs: Math.min(OLD_VERDICT_MS, options.timeoutMs) })) !== "timeout"
  );
}

/** Lets the rest of a trace follow its first line. */
async function settle(run: Subject, match: LogLine, { signal }: WaitOptions): Promise<void> {
  for (;;) {
    const silentAt = (run.log.lastOutputAt ?? 0) + SETTLE_SILENCE_MS;
    const timeoutMs = Math.min(silentAt, match.time + SETTLE_MAX_MS) - run.elapsedMs;
    const isDone = (): true | undefined => !run.isLive || run.question !== undefined || undefined;
    if (timeoutMs <= 0 || (await until(run, isDone, { timeoutMs, signal })) !== "timeout") return;
  }
}
