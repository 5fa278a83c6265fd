import { ExtensionRunner, type ExtensionContext } from "@earendil-works/pi-coding-agent";

// This file leans on pi's internals. pi exports the class that runs `tool_call` handlers but not its instance, and every
// field of a context calls that instance's `assertActive`.

/** Shows a command to the handlers as a `bash` call, without running it. Gives the command as they left it. */
export type RunGates = (toolCallId: string, command: string) => Promise<string>;

/** Undefined if this pi is built differently. */
export function reachGates(ctx: ExtensionContext): RunGates | undefined {
  const runner = runnerOf(ctx);
  if (typeof runner?.emitToolCall !== "function") return undefined;
  return async (toolCallId, command) => {
    const input = { command };
    const verdict = await runner.emitToolCall({ type: "tool_call", toolName: "bash", toolCallId, input });
    if (verdict?.block) throw new Error(verdict.reason ?? "An extension blocked this command.");
    return input.command;
  };
}

function runnerOf(ctx: ExtensionContext): ExtensionRunner | undefined {
  type Internals = { assertActive?: (this: ExtensionRunner) => void } | undefined;
  const prototype = (ExtensionRunner as unknown as { prototype: Internals } | undefined)?.prototype;
  const original = prototype?.assertActive;
  if (!prototype || !original) return undefined;
  const callers: ExtensionRunner[] = [];
  prototype.assertActive = function (): void {
    callers.push(this);
    original.call(this);
  };
  try {
    ctx.isIdle();
  } finally {
    prototype.assertActive = original;
  }
  return callers[0];
}
