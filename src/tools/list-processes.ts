import { describeState, formatSeconds, oneLine } from "../format.ts";
import type { ListProcessesResult } from "../types.ts";
import { NO_PROCESSES, listing } from "./results/listing.ts";
import { describeLeftRunning } from "./results/wording.ts";
import type { Answer, ToolCall } from "./tool-call.ts";

const MAX_NAME_COLUMN = 24;

export async function listProcesses(_params: unknown, call: ToolCall): Promise<Answer<ListProcessesResult>> {
  const { processes, told, note } = await listing(call);
  const column = Math.min(MAX_NAME_COLUMN, Math.max(...processes.map(({ name }) => oneLine(name).length)));
  const rows = processes.map((info) =>
    [
      `${oneLine(info.name).padEnd(column)} (PID ${info.pid})`,
      oneLine(info.command),
      `uptime: ${formatSeconds(info.uptimeSec * 1000)}`,
      `${info.logLines} lines`,
      describeState(info),
      info.ports.length > 0 && `ports: ${info.ports.join(", ")}`,
      describeLeftRunning(info),
    ]
      .filter(Boolean)
      .join(" | "),
  );
  return { details: { processes, count: processes.length }, parts: [rows.join("\n") || NO_PROCESSES, note], told };
}
