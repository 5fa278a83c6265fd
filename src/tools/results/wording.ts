import {
  clip,
  describeEnding,
  describeProcess,
  describeState,
  formatLabel,
  formatRuntime,
  formatSeconds,
  hasFailedShell,
} from "../../format.ts";
import { QUOTED_TEXT_LENGTH } from "../../limits.ts";
import type { PreviousRun, Run } from "../../process/run.ts";
import type { ProcessInfo } from "../../types.ts";
import type { Waited } from "../progress.ts";
import type { AlertReach, ToolCall } from "../tool-call.ts";

// Sentences that several tools share.

export const SUGGEST_TTY =
  "Many programs hold their output back on pipes; restart it with tty=true if you expected some.";

/** How a finished process ended, as a predicate, with what it left behind. */
export function describeEndingInFull(info: ProcessInfo): string {
  const left = describeLeftRunning(info);
  return `${describeEnding(info)} after ${formatRuntime(info)}${left && `. ${left}`}`;
}

export function describeLeftRunning({ leftRunning }: ProcessInfo): string {
  return leftRunning.length > 0 ? `It left running, unmanaged: ${leftRunning.map(describeProcess).join(", ")}` : "";
}

/** Whether a live process is in a state that a result must mention. */
export function needsAttention(info: ProcessInfo): boolean {
  return info.running && (info.waitingForInput || info.notListening || hasFailedShell(info));
}

/** The last line of a read, unless the process just runs. */
export function stateNote(info: ProcessInfo): string | undefined {
  if (!info.running) return `[Process ${describeEndingInFull(info)}]`;
  return needsAttention(info) ? `[Process: ${describeState(info)}]` : undefined;
}

/** Why a wait returned, where the state's own note does not say it. */
export function describeWait(
  waited: Waited,
  about: { timeoutMs: number; hasPattern: boolean; shown: readonly number[] },
): string | undefined {
  const { reason, match, ageMs } = waited;
  const noMatch = about.hasPattern ? " with no match" : "";
  if (match) {
    const age = ageMs === undefined ? "" : `, printed ${formatSeconds(ageMs)} ago, before this call`;
    return `[Matched line ${match.number}${age}${about.shown.includes(match.number) ? "" : `: ${clip(match.text, QUOTED_TEXT_LENGTH)}`}]`;
  }
  if (reason === "timeout")
    return `[Timed out after ${about.timeoutMs / 1000}s${noMatch}; the process is still running]`;
  if (reason === "aborted") return `[Returned early: ${waited.interruption}]`;
  if (!about.hasPattern) return undefined;
  return reason === "ended" ? "[The process ended with no match]" : "[No match]";
}

/** For the result of a start that replaced a run. */
export async function describePreviousRun({ info, wasForced, file }: PreviousRun): Promise<string> {
  const left = describeLeftRunning(info);
  return `Previous run ${describeEnding(info)}${wasForced ? " with SIGKILL" : ""}; its log: ${await file}${left && `\n${left}`}`;
}

/** What will wake the agent, for the result of a start or of a change to the alerts. */
export function describeWakes(run: Run, { alertReach }: Pick<ToolCall, "alertReach">): string | undefined {
  if (!alertReach || !run.isLive) return undefined;
  const { alertOnSuccess, alertOnFailure, alertOnKill } = run.info();
  const isJob = run.definition.kind === "job";
  if (alertReach === "run only" || (alertReach === "held run" && !(isJob && alertOnSuccess))) {
    return `Nothing can wake you here: it is stopped when you end your turn.${isJob ? " Use process action=wait." : ""}`;
  }
  const some = [alertOnSuccess && "succeeds", alertOnFailure && "fails", alertOnKill && "is killed"];
  const events = [
    ...(some.every(Boolean) ? ["ends"] : some),
    isJob && "asks for input",
    run.definition.alertOnPattern && "matches the alert pattern",
  ];
  const list = events
    .filter(Boolean)
    .join(", ")
    .replace(/, (?=[^,]*$)/, " or ");
  const success = isJob && !alertOnSuccess ? "; not if it succeeds, so use action=wait for that" : "";
  return list ? `You are woken if it ${list}${success}.` : "Nothing that it does will wake you.";
}

/** The end of a bash call whose command has become a managed process. */
export function describeHandOver(run: Run, alertReach: AlertReach): string {
  const why =
    run.definition.kind === "server" ? "It is a server that would never return" : "The user moved it to the background";
  return `[The command has not finished. ${why}, so it runs on as process ${formatLabel(run)}; read it with process_logs. ${describeWakes(run, { alertReach }) ?? ""}]`;
}
