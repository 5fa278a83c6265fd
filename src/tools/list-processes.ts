import { describeEnding, formatSeconds, oneLine } from "../format.ts";
import type { ListProcessesResult, ProcessInfo } from "../types.ts";
import { NO_PROCESSES, listing } from "./listing.ts";
import { toolResult, type ToolCall, type ToolResult } from "./tool-call.ts";

const MAX_NAME_COLUMN = 24;

export async function listProcesses(_params: unknown, call: ToolCall): Promise<ToolResult<ListProcessesResult>> {
  const processes = await listing(call);
  const column = Math.min(MAX_NAME_COLUMN, Math.max(...processes.map(({ name }) => oneLine(name).length)));
  const rows = processes.map((info) =>
    [
      `${oneLine(info.name).padEnd(column)} (PID ${info.pid})`,
      oneLine(info.command),
      `uptime: ${formatSeconds(info.uptimeSec * 1000)}`,
      `${info.logLines} lines`,
      stateOf(info),
      ...(info.ports.length > 0 ? [`ports: ${info.ports.join(", ")}`] : []),
    ].join(" | "),
  );
  return toolResult({ processes, count: processes.length }, rows.join("\n") || NO_PROCESSES);
}

function stateOf(info: ProcessInfo): string {
  if (!info.running) return describeEnding(info);
  if (info.status !== "running") return info.status;
  return info.startupComplete ? "ready" : "starting";
}
