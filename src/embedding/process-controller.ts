import { resolve } from "node:path";
import { Knowledge } from "../agent/knowledge.ts";
import { ProcessManager } from "../process-manager.ts";
import type { ToolCall } from "../tools/tool-call.ts";
import { EmbeddedManager, prepareWith, type ProcessManagerOptions } from "./embedded-manager.ts";

export type ProcessControllerOptions = ProcessManagerOptions;

/** Holds one manager and its settings, for tools to share. */
export class ProcessController {
  private readonly options: ProcessControllerOptions = {};
  /** What the calls of its tools share. */
  readonly toolContext: Pick<ToolCall, "manager" | "knowledge" | "prepare"> = {
    manager: new ProcessManager(),
    knowledge: new Knowledge(),
    prepare: prepareWith(this.options),
  };
  private readonly manager = new EmbeddedManager(this.options, this.toolContext.manager);

  constructor(options: ProcessControllerOptions = {}) {
    this.update(options);
  }

  getManager(): EmbeddedManager {
    return this.manager;
  }

  /** An option that is left out keeps its value. */
  update({ getConfiguredShellPath }: ProcessControllerOptions): void {
    if (getConfiguredShellPath) this.options.getConfiguredShellPath = getConfiguredShellPath;
  }
}

const controllers = new Map<string, ProcessController>();

/** The one controller of a working directory. Options update it. */
export function getProcessController(cwd: string, options: ProcessControllerOptions = {}): ProcessController {
  const controller = controllers.get(resolve(cwd)) ?? new ProcessController();
  controllers.set(resolve(cwd), controller);
  controller.update(options);
  return controller;
}
