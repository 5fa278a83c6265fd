import { SERVER_ALERTS, type Definition } from "../process/definition.ts";
import type { StartupResult } from "../types.ts";
import { awaitStartup, readyConditionsOf, startupTimeoutMs } from "./await-startup.ts";
import type { ParamsOf, START_PROCESS } from "./declarations.ts";
import { formatStartupResult } from "./results/format-startup-result.ts";
import { resolveCwd, type Answer, type ToolCall } from "./tool-call.ts";

export async function startProcess(
  params: ParamsOf<typeof START_PROCESS>,
  call: ToolCall,
): Promise<Answer<StartupResult>> {
  const { name, command, tty } = params;
  const timeoutMs = startupTimeoutMs(params);
  const definition: Definition = {
    ...{ name, command, cwd: resolveCwd(call, params.cwd), kind: "server", tty },
    ...readyConditionsOf(params),
    ...SERVER_ALERTS,
    alertOnPattern: params.alert_pattern,
    stopTimeout: params.stop_timeout,
  };
  const run = await call.manager.start(definition, call);
  return formatStartupResult(run, "started", await awaitStartup(run, timeoutMs, call), call);
}
