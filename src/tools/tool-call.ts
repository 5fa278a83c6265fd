import { homedir } from "node:os";
import { resolve } from "node:path";
import { describeEnding, formatRuntime } from "../format.ts";
import type { ProcessManager } from "../process-manager.ts";
import type { PreviousRun, ProcessRecord } from "../process/process-record.ts";
import type { Shell } from "../types.ts";

/** What one call of a tool gets from its host. */
export interface ToolCall {
  manager: ProcessManager;
  cwd: string;
  signal?: AbortSignal | undefined;
  /** Without it, the manager's own shell is used. */
  getShell?: () => Shell;
  onProgress?: (text: string) => void;
}

export interface ToolResult<Details> {
  content: { type: "text"; text: string }[];
  details: Details;
}

/** The parts that are not empty make the text, one below the other. */
export function toolResult<Details>(details: Details, ...parts: (string | false | undefined)[]): ToolResult<Details> {
  return { content: [{ type: "text", text: parts.filter(Boolean).join("\n") }], details };
}

export function resolveCwd(call: ToolCall, cwd: string | undefined): string {
  return resolve(call.cwd, cwd?.replace(/^~(?=$|[/\\])/, () => homedir()) ?? "");
}

/** How a finished process ended, for a result. Having said it, we raise no alert for it. */
export function tellEnding(record: ProcessRecord): string {
  const info = record.info();
  record.told.add("ending");
  return `${describeEnding(info)} after ${formatRuntime(info)}`;
}

/** For the result of a start that replaced a run. */
export async function tellPreviousRun({ info, forced, files, told }: PreviousRun): Promise<string> {
  told.add("ending");
  return `Previous run ${describeEnding(info)}${forced ? " with SIGKILL" : ""}; its log: ${await files.mention("combined")}`;
}
