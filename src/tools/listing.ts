import { clip } from "../format.ts";
import { MAX_RESULT_BYTES, PORT_WAIT_MS, RESULT_FRAME_BYTES } from "../limits.ts";
import { jsonBytes } from "../logs/result-budget.ts";
import type { ProcessInfo } from "../types.ts";
import { within } from "../waiting.ts";
import type { ToolCall } from "./tool-call.ts";

export const NO_PROCESSES = "No processes.";

/** Every process with its present ports, for a result that states how each finished one ended. */
export async function listing({ manager, signal }: ToolCall): Promise<ProcessInfo[]> {
  await within(manager.refreshPorts(), { timeoutMs: PORT_WAIT_MS, signal });
  for (const record of manager.records()) if (!record.isLive) record.told.add("ending");
  return fitInfos(manager.list());
}

/** Shortens the longest commands, folders and names until the infos fit in one result's `details`. */
export function fitInfos(infos: ProcessInfo[]): ProcessInfo[] {
  let fitted = infos;
  for (let length = 16_384; length > 8 && jsonBytes(fitted) > MAX_RESULT_BYTES - RESULT_FRAME_BYTES; length /= 2) {
    fitted = infos.map((info) => {
      const [command, cwd, name] = [clip(info.command, length), clip(info.cwd, length), clip(info.name, length)];
      return { ...info, command, cwd, name };
    });
  }
  return fitted;
}
