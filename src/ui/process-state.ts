import type { ThemeColor } from "@earendil-works/pi-coding-agent";
import type { ProcessInfo } from "../types.ts";

/** How a process's state is drawn. The symbol tells as much as the colour. */
export interface StateLook {
  symbol: string;
  colour: ThemeColor;
  word: string;
}

export function lookOf({ status, startupComplete, stoppedBy, signal, exitCode, success }: ProcessInfo): StateLook {
  if (status === "running") {
    return startupComplete
      ? { symbol: "●", colour: "success", word: "running" }
      : { symbol: "◐", colour: "warning", word: "starting" };
  }
  if (status === "terminating") return { symbol: "◐", colour: "warning", word: "stopping" };
  if (status === "terminate_timeout") return { symbol: "◐", colour: "error", word: "not stopping" };
  if (stoppedBy) return { symbol: "■", colour: "muted", word: "stopped" };
  if (success) return { symbol: "✓", colour: "success", word: "exited (0)" };
  return { symbol: "✗", colour: "error", word: `${status} (${signal ?? String(exitCode)})` };
}

export function formatPorts({ ports }: ProcessInfo): string {
  return ports.map((port) => `:${port}`).join(" ");
}
