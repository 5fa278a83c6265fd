import { oneLine } from "../format.ts";
import type { StartupResult } from "../types.ts";
import { unlessAborted } from "../waiting.ts";
import { awaitStartup, readyConditionsOf, startupTimeoutMs } from "./await-startup.ts";
import type { ParamsOf, RESTART_PROCESS } from "./declarations.ts";
import { formatStartupResult } from "./format-startup-result.ts";
import type { ToolCall, ToolResult } from "./tool-call.ts";

export async function restartProcess(
  params: ParamsOf<typeof RESTART_PROCESS>,
  call: ToolCall,
): Promise<ToolResult<StartupResult>> {
  const { manager, signal } = call;
  const timeoutMs = startupTimeoutMs(params);
  const options = { ...readyConditionsOf(params), command: params.command, signal };
  const record = await unlessAborted(manager.respawn(params.name, options), signal);
  if (typeof record === "string") {
    throw new Error(
      `The restart of '${oneLine(params.name)}' was interrupted: it is being stopped, and stays stopped.`,
    );
  }
  return formatStartupResult(record, "restarted", await awaitStartup(record, timeoutMs, call));
}
