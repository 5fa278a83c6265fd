import type { StartupResult } from "../types.ts";
import { awaitStartup, readyConditionsOf, startupTimeoutMs } from "./await-startup.ts";
import type { ParamsOf, START_PROCESS } from "./declarations.ts";
import { formatStartupResult } from "./format-startup-result.ts";
import { resolveCwd, type ToolCall, type ToolResult } from "./tool-call.ts";

export async function startProcess(
  params: ParamsOf<typeof START_PROCESS>,
  call: ToolCall,
): Promise<ToolResult<StartupResult>> {
  const timeoutMs = startupTimeoutMs(params);
  const record = await call.manager.spawn(params.name, params.command, resolveCwd(call, params.cwd), {
    ...readyConditionsOf(params),
    alertOnPattern: params.alert_pattern,
    stopTimeout: params.stop_timeout,
    shell: call.getShell?.(),
  });
  return formatStartupResult(record, "started", await awaitStartup(record, timeoutMs, call));
}
