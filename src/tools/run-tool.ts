import { killProcess } from "./kill-process.ts";
import { listProcesses } from "./list-processes.ts";
import { processLogs } from "./process-logs.ts";
import { runProcessAction } from "./process.ts";
import { restartProcess } from "./restart-process.ts";
import { startProcess } from "./start-process.ts";
import { deliver, type Answer, type ToolCall, type ToolResult } from "./tool-call.ts";

const TOOLS: Record<string, (params: never, call: ToolCall) => Promise<Answer<object>>> = {
  start_process: startProcess,
  list_processes: listProcesses,
  kill_process: killProcess,
  process_logs: processLogs,
  restart_process: restartProcess,
  process: runProcessAction,
};

/** `params` must have been checked against the tool's declaration. */
export async function runTool(name: string, params: unknown, call: ToolCall): Promise<ToolResult<object>> {
  return deliver(await (TOOLS[name] as (typeof TOOLS)[string])(params as never, call), call);
}
