import { formatSeconds, oneLine } from "../format.ts";
import type { KillResult } from "../types.ts";
import type { KILL_PROCESS, ParamsOf } from "./declarations.ts";
import { describeEndingInFull, describeLeftRunning } from "./results/wording.ts";
import { untilEscape, type Answer, type ToolCall } from "./tool-call.ts";

export async function killProcess(params: ParamsOf<typeof KILL_PROCESS>, call: ToolCall): Promise<Answer<KillResult>> {
  const run = await untilEscape(
    call.manager.remove(params.name),
    call,
    `'${oneLine(params.name)}' is still being stopped.`,
  );
  if (!run) {
    const text = `Process '${oneLine(params.name)}' removed. It had been stopped with an earlier session.`;
    return { details: { name: params.name, pid: 0, totalRuntime: 0 }, parts: [text], told: [] };
  }
  const info = run.info();
  const { name, pid, stoppedBy, startTime, endTime } = info;
  const totalRuntime = (endTime ?? startTime) - startTime;
  return {
    details: { name, pid, totalRuntime },
    parts: [
      `Process '${oneLine(name)}' ${stoppedBy ? "killed" : "removed"} (PID ${pid}). Total runtime: ${formatSeconds(totalRuntime)}`,
      run.wasForced && "It outlasted SIGTERM and took SIGKILL; stop_timeout gives a process longer.",
      stoppedBy ? describeLeftRunning(info) : `It had already ended: it ${describeEndingInFull(info)}.`,
    ],
    told: [{ info }],
  };
}
