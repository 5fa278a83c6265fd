import { getProcessController, type ProcessController, type ProcessControllerOptions } from "./process-controller.ts";
import { PROCESS, type ProcessesParamsType } from "./tools/declarations.ts";
import type { OutputLimits } from "./tools/format-output.ts";
import { runProcessAction } from "./tools/process.ts";
import type { ToolResult } from "./tools/tool-call.ts";
import type { ProcessesDetails } from "./types.ts";

export * from "./types.ts";
export { MESSAGE_TYPE_PROCESS_UPDATE } from "./limits.ts";
export { ProcessController, getProcessController, type ProcessControllerOptions } from "./process-controller.ts";
export { ProcessManager, type ProcessManagerOptions } from "./process-manager.ts";
export type { ProcessesParamsType };

export interface ProcessToolOptions extends ProcessControllerOptions, OutputLimits {
  cwd?: string;
  controller?: ProcessController;
}

/** Fits `AgentTool` of pi-agent-core. */
export type ProcessTool = typeof PROCESS & {
  execute(toolCallId: string, params: unknown, signal?: AbortSignal): Promise<ToolResult<ProcessesDetails>>;
};

/** The `process` tool for an agent of your own. It needs nothing of pi. */
export function createProcessTool(options: ProcessToolOptions = {}): ProcessTool {
  const { cwd = process.cwd(), controller = getProcessController(cwd), defaultTailLines, maxOutputLines } = options;
  for (const [name, value] of Object.entries({ defaultTailLines, maxOutputLines })) {
    if (value !== undefined && !(value >= 1)) throw new RangeError(`${name} must be 1 or more, not ${value}.`);
  }
  controller.update(options);
  const call = { manager: controller.getManager(), cwd, defaultTailLines, maxOutputLines };
  return {
    ...PROCESS,
    execute: (_toolCallId, params, signal) => runProcessAction(PROCESS.prepareArguments(params), { ...call, signal }),
  };
}
