import { describeState, formatLabel, formatRuntime } from "../../format.ts";
import { DEFAULT_WAIT_SECONDS } from "../../limits.ts";
import { LineMatcher } from "../../logs/line-matcher.ts";
import { secondsToMs } from "../../process/definition.ts";
import type { Run } from "../../process/run.ts";
import type { ProcessesParamsType } from "../declarations.ts";
import { waitWithProgress, type Waited } from "../progress.ts";
import { readUnread } from "../results/unread.ts";
import { SUGGEST_TTY, describeEndingInFull, describeWait, needsAttention } from "../results/wording.ts";
import { runNamed, untilEscape, type ToolCall } from "../tool-call.ts";
import type { ActionAnswer } from "./action.ts";

export async function wait(params: ProcessesParamsType, call: ToolCall): Promise<ActionAnswer> {
  const timeoutMs = secondsToMs("timeout", params.timeout ?? DEFAULT_WAIT_SECONDS);
  const matcher = params.waitFor ? new LineMatcher("waitFor", params.waitFor) : undefined;
  const id = params.id ?? params.name;
  const runs = id === undefined ? await openJobs(call) : [await runNamed(id, call)];
  if (runs.length === 0) return { details: { message: "No job is running." }, parts: ["No job is running."], told: [] };

  const { run, waited } = await firstToEnd(runs, matcher, timeoutMs, call);
  const about = { timeoutMs, hasPattern: matcher !== undefined };
  if (runs.length > 1 && (waited.reason === "timeout" || waited.reason === "aborted")) {
    const message = `No job has ended. Still running: ${runs.map(formatLabel).join(", ")}`;
    return {
      details: { message, outcome: waited.reason },
      parts: [message, describeWait(waited, { ...about, shown: [] })],
      told: [],
    };
  }

  const { text, rows, ...told } = await readUnread(run, call.knowledge.readPosition(run, call), waited.match?.number);
  const { info, shown } = told;
  const running = `has run for ${formatRuntime(info)}${needsAttention(info) ? `, and is now: ${describeState(info)}` : ""}`;
  const message = `Process ${formatLabel(info)} ${info.running ? running : describeEndingInFull(info)}.`;
  const others = runs.filter((other) => other !== run && other.isLive);
  return {
    details: { message, outcome: waited.reason, process: info, logs: rows.join("\n") },
    parts: [
      message,
      text || (info.logLines > 0 ? "(no unread lines)" : "(no output)"),
      describeWait(waited, { ...about, shown }),
      waited.reason === "timeout" && !text && !info.tty && SUGGEST_TTY,
      others.length > 0 && `[Still running: ${others.map(formatLabel).join(", ")}]`,
    ],
    told: [told],
  };
}

/** The jobs that run, or whose ending the model has not heard of. Those started in the same message count. */
async function openJobs(call: ToolCall): Promise<Run[]> {
  const { manager, knowledge } = call;
  await untilEscape(manager.settled(), call, "Earlier calls are still under way.");
  return manager.runs().filter((run) => run.definition.kind === "job" && !knowledge.knowsEnding(run.id, call));
}

/** A job that waits for input will not end by itself, so that ends the wait too, unless there are others to wait for. */
async function firstToEnd(
  runs: Run[],
  matcher: LineMatcher | undefined,
  timeoutMs: number,
  call: ToolCall,
): Promise<{ run: Run; waited: Waited }> {
  const { knowledge } = call;
  const race = new AbortController();
  const signal = AbortSignal.any([race.signal, call.signal ?? race.signal]);
  const waits = runs.map(async (run) => {
    const line = matcher && { matcher, since: knowledge.readPosition(run, call) };
    const input = (): boolean => runs.every((each) => each.question);
    const onProgress = runs.length === 1 ? call.onProgress : undefined;
    return {
      run,
      waited: await waitWithProgress(run, { line, input }, timeoutMs, { ...call, signal, onProgress }),
    };
  });
  return Promise.race(waits).finally(() => race.abort());
}
