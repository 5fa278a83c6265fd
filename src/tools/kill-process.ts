import { formatSeconds, oneLine } from "../format.ts";
import type { KillResult } from "../types.ts";
import { unlessAborted } from "../waiting.ts";
import type { KILL_PROCESS, ParamsOf } from "./declarations.ts";
import { tellEnding, toolResult, type ToolCall, type ToolResult } from "./tool-call.ts";

export async function killProcess(
  params: ParamsOf<typeof KILL_PROCESS>,
  { manager, signal }: ToolCall,
): Promise<ToolResult<KillResult>> {
  const calledAt = Date.now();
  const record = await unlessAborted(manager.dispose(params.name), signal);
  if (typeof record === "string") {
    throw new Error(`The wait was interrupted. '${oneLine(params.name)}' is still being stopped.`);
  }
  const { name, pid, stoppedBy, startTime, endTime } = record.info();
  const totalRuntime = (endTime ?? calledAt) - startTime;
  const ending = tellEnding(record);
  const runtime = `Total runtime: ${formatSeconds(totalRuntime)}`;
  const subject = `Process '${oneLine(name)}'`;
  const details = { name, pid, totalRuntime };
  if (!stoppedBy)
    return toolResult(details, `${subject} removed (PID ${pid}). ${runtime}`, `It had already ended: it ${ending}.`);
  return toolResult(
    details,
    `${subject} killed (PID ${pid}). ${runtime}`,
    record.life.forced && "It outlasted SIGTERM and took SIGKILL; stop_timeout gives a process longer.",
  );
}
