import { DEFAULT_START_DELAY, DEFAULT_TIMEOUT_SECONDS, PORT_WAIT_BRIEF_MS, PORT_WAIT_MS } from "../limits.ts";
import { secondsToMs } from "../process/definition.ts";
import type { Run } from "../process/run.ts";
import type { ReadyConditions } from "../types.ts";
import { within } from "../waiting.ts";
import type { ParamsOf, RESTART_PROCESS } from "./declarations.ts";
import { waitWithProgress, type Waited } from "./progress.ts";
import type { ToolCall } from "./tool-call.ts";

type StartupParams = Omit<ParamsOf<typeof RESTART_PROCESS>, "name" | "command">;

export function readyConditionsOf(params: StartupParams): ReadyConditions {
  return { startDelay: params.start_delay, readyPattern: params.ready_pattern, readyPort: params.ready_port };
}

export function startupTimeoutMs({ timeout, start_delay = DEFAULT_START_DELAY }: StartupParams): number {
  if (timeout !== undefined) return secondsToMs("timeout", timeout);
  return Math.max(DEFAULT_TIMEOUT_SECONDS, 2 * start_delay) * 1000;
}

/** Waits for a process to start or to ask, and brings its ports up to date. Gives the error of a runaway pattern. */
export async function awaitStartup(run: Run, timeoutMs: number, call: ToolCall): Promise<Waited | Error> {
  const waited = await waitWithProgress(run, { ready: true, input: true }, timeoutMs, call).catch(
    (error: unknown) => error as Error,
  );
  if (waited instanceof Error) return waited;
  const { reason } = waited;
  const { readyPattern, readyPort } = run.definition;
  if (reason === "timeout" || (reason === "ready" && readyPort === undefined)) {
    await within(run.refreshPorts(), {
      timeoutMs: readyPattern ? PORT_WAIT_BRIEF_MS : PORT_WAIT_MS,
      signal: call.signal,
    });
  }
  // It may have become ready just as the wait was over.
  return (reason === "timeout" || reason === "aborted") && run.startup.readyAt !== undefined
    ? { ...waited, reason: "ready" }
    : waited;
}
