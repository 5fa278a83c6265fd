import { resolve } from "node:path";
import { ProcessManager, type ProcessManagerOptions } from "./process-manager.ts";

export type ProcessControllerOptions = ProcessManagerOptions;

/** Holds one manager and its settings, for tools to share. */
export class ProcessController {
  private readonly options: ProcessControllerOptions = {};
  private readonly manager = new ProcessManager({
    getConfiguredShellPath: () => this.options.getConfiguredShellPath?.(),
  });

  constructor(options: ProcessControllerOptions = {}) {
    this.update(options);
  }

  getManager(): ProcessManager {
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
