import {
  getProcessController,
  type ProcessController,
  type ProcessControllerOptions,
} from "./embedding/process-controller.ts";
import { PROCESS, type ProcessesParamsType } from "./tools/declarations.ts";
import type { OutputLimits } from "./tools/results/format-output.ts";
import { runProcessAction } from "./tools/process.ts";
import { deliver, type ToolResult } from "./tools/tool-call.ts";
import type { ProcessesDetails } from "./types.ts";

export * from "./types.ts";
export { MESSAGE_TYPE_PROCESS_UPDATE } from "./limits.ts";
export {
  ProcessController,
  getProcessController,
  type ProcessControllerOptions,
} from "./embedding/process-controller.ts";
export { EmbeddedManager as ProcessManager, type ProcessManagerOptions } from "./embedding/embedded-manager.ts";
export type { ProcessesParamsType };

export interface ProcessToolOptions extends ProcessControllerOptions, OutputLimits {
  cwd?: string;
  controller?: ProcessController;
}

/** Fits `AgentTool` of pi-agent-core. */
export type ProcessTool = Omit<typeof PROCESS, "outputSchema"> & {
  execute(
    toolCallId: string,
    params: unknown,
    signal?: AbortSignal,
  ): Promise<Pick<ToolResult<ProcessesDetails>, "content" | "details">>;
};

/** The `process` tool for an agent of your own. It needs nothing of pi. */
export function createProcessTool(options: ProcessToolOptions = {}): ProcessTool {
  const { cwd = process.cwd(), controller = getProcessController(cwd), defaultTailLines, maxOutputLines } = options;
  for (const [name, value] of Object.entries({ defaultTailLines, maxOutputLines })) {
    if (value !== undefined && !(value >= 1)) throw new RangeError(`${name} must be 1 or more, not ${value}.`);
  }
  controller.update(options);
  const declaration = { ...PROCESS, outputSchema: undefined };
  return {
    ...declaration,
    async execute(id, params, signal) {
      const call = { ...controller.toolContext, id, cwd, signal, defaultTailLines, maxOutputLines };
      const { content, details } = deliver(await runProcessAction(PROCESS.prepareArguments(params), call), call);
      return { content, details };
    },
  };
}
