import { oneLine } from "../format.ts";
import { SERVER_ALERTS, redefine, type Definition } from "../process/definition.ts";
import type { StartupResult } from "../types.ts";
import { awaitStartup, readyConditionsOf, startupTimeoutMs } from "./await-startup.ts";
import type { ParamsOf, RESTART_PROCESS } from "./declarations.ts";
import { formatStartupResult } from "./results/format-startup-result.ts";
import { untilEscape, type Answer, type ToolCall } from "./tool-call.ts";

export async function restartProcess(
  params: ParamsOf<typeof RESTART_PROCESS>,
  call: ToolCall,
): Promise<Answer<StartupResult>> {
  const timeoutMs = startupTimeoutMs(params);
  const change = (old: Definition): Definition => ({
    ...redefine(old, { ...readyConditionsOf(params), command: params.command }),
    ...(params.tty && { tty: true }),
    ...(old.isUsers && { ...SERVER_ALERTS, isUsers: false }),
  });
  const state = `No new run of '${oneLine(params.name)}' starts; if its stop had begun, it stays stopped.`;
  const run = await untilEscape(call.manager.restart(params.name, change, call), call, state);
  return formatStartupResult(run, "restarted", await awaitStartup(run, timeoutMs, call), call);
}
