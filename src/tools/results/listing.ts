import type { Told } from "../../agent/knowledge.ts";
import { clip, oneLine } from "../../format.ts";
import { MAX_RESULT_BYTES, PORT_WAIT_MS, RESULT_FRAME_BYTES } from "../../limits.ts";
import type { ProcessInfo } from "../../types.ts";
import { within } from "../../waiting.ts";
import type { ToolCall } from "../tool-call.ts";
import { jsonBytes } from "./result-budget.ts";

export const NO_PROCESSES = "No processes.";

/** Every process as it is now, and a note on those that an earlier session left. */
export async function listing({
  manager,
  signal,
}: ToolCall): Promise<{ processes: ProcessInfo[]; told: Told[]; note: string | false }> {
  await within(manager.refresh(), { timeoutMs: PORT_WAIT_MS, signal });
  const infos = manager.runs().map((run) => run.info());
  const names = [...manager.dormant.keys()].map((name) => `"${oneLine(name, 40)}"`);
  const note = names.length > 0 && `Stopped with an earlier session, and can be restarted: ${names.join(", ")}`;
  return { processes: fitInfos(infos), told: infos.map((info) => ({ info })), note };
}

/** Shortens the longest commands, folders and names until the infos fit in one result's `details`. */
export function fitInfos(
  infos: ProcessInfo[],
  maxBytes: number = MAX_RESULT_BYTES - RESULT_FRAME_BYTES,
): ProcessInfo[] {
  let fitted = infos;
  for (let length = 16_384; length > 8 && jsonBytes(fitted) > maxBytes; length /= 2) {
    fitted = infos.map((info) => {
      const [command, cwd, name] = [clip(info.command, length), clip(info.cwd, length), clip(info.name, length)];
      const leftRunning = info.leftRunning.map((left) => ({ ...left, command: clip(left.command, length) }));
      return { ...info, command, cwd, name, leftRunning };
    });
  }
  return fitted;
}
