import { clip } from "../format.ts";
import {
  ALERT_LINE_LENGTH,
  BOOT_PROGRESS_LINES,
  DEFAULT_START_DELAY,
  DEFAULT_TIMEOUT_SECONDS,
  PORT_WAIT_BRIEF_MS,
  PORT_WAIT_MS,
  REPAINT_MS,
} from "../limits.ts";
import { secondsToMs } from "../process/launch-plan.ts";
import type { ProcessRecord } from "../process/process-record.ts";
import type { ReadyConditions, StartupOutcome } from "../types.ts";
import { Throttle, within } from "../waiting.ts";
import type { ParamsOf, RESTART_PROCESS } from "./declarations.ts";
import type { ToolCall } from "./tool-call.ts";

type StartupParams = Omit<ParamsOf<typeof RESTART_PROCESS>, "name" | "command">;

export function readyConditionsOf(params: StartupParams): ReadyConditions {
  return { startDelay: params.start_delay, readyPattern: params.ready_pattern, readyPort: params.ready_port };
}

export function startupTimeoutMs({ timeout, start_delay = DEFAULT_START_DELAY }: StartupParams): number {
  if (timeout !== undefined) return secondsToMs("timeout", timeout);
  return Math.max(DEFAULT_TIMEOUT_SECONDS, 2 * start_delay) * 1000;
}

/** Waits for a process to start, showing its latest lines meanwhile, and brings its ports up to date. */
export async function awaitStartup(
  record: ProcessRecord,
  timeoutMs: number,
  { manager, signal, onProgress }: ToolCall,
): Promise<StartupOutcome | Error> {
  const latest = (): string[] => record.log.tail(BOOT_PROGRESS_LINES).map(({ text }) => clip(text, ALERT_LINE_LENGTH));
  const progress = new Throttle(() => onProgress?.(latest().join("\n")), REPAINT_MS);
  record.on("output", progress.request);
  const outcome = await record.waitForStartup({ timeoutMs, signal });
  record.off("output", progress.request);
  progress.cancel();

  const { readyPattern, readyPort } = record.plan;
  if (outcome === "timeout" || (outcome === "ready" && readyPort === undefined)) {
    await within(manager.refreshPorts(), { timeoutMs: readyPattern ? PORT_WAIT_BRIEF_MS : PORT_WAIT_MS, signal });
  }
  // It may have become ready just as the wait was over.
  return (outcome === "timeout" || outcome === "aborted") && record.startup.readyAt !== undefined ? "ready" : outcome;
}
