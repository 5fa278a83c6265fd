import { homedir } from "node:os";
import { resolve } from "node:path";
import type { Carrier, Knowledge, Told } from "../agent/knowledge.ts";
import { oneLine } from "../format.ts";
import type { LaunchOptions, ProcessManager } from "../process-manager.ts";
import type { Run } from "../process/run.ts";
import { unlessAborted } from "../waiting.ts";

/** How alerts reach the model: they wake it, they last only as long as its run, or not even a job can hold that run. */
export type AlertReach = "wakes" | "held run" | "run only";

/** What one call of a tool gets from its host. */
export interface ToolCall extends Carrier {
  manager: ProcessManager;
  knowledge: Knowledge;
  cwd: string;
  prepare: LaunchOptions["prepare"];
  /** Aborts at Esc. */
  signal?: AbortSignal | undefined;
  /** Runs a wait with a signal that aborts, with the reason as text, when there is news for the model. */
  interruptible?: (<T>(wait: (news: AbortSignal) => Promise<T>) => Promise<T>) | undefined;
  /** Missing where the host sends no alerts. */
  alertReach?: AlertReach;
  /** Throws if the user's permission gates refuse this text as a shell command. */
  checkCommand?: (command: string) => Promise<unknown>;
  onProgress?: (text: string) => void;
}

/** A tool's answer. Building one changes no state: `told` is recorded when the answer goes out. */
export interface Answer<Details> {
  details: Details;
  /** The parts that are not empty make the text, one below the other. */
  parts: (string | false | undefined)[];
  told: Told[];
  isError?: boolean;
}

export interface ToolResult<Details> {
  content: { type: "text"; text: string }[];
  details: Details;
  /** Only a script reads it, and it would double what pi copies and sends. */
  structuredContent?: Details & { text: string };
}

/** Records what the answer tells the model, and makes it a result. pi 0.74 knows an error only by a throw. */
export function deliver<Details>(
  { details, parts, told, isError }: Answer<Details>,
  call: ToolCall,
): ToolResult<Details> {
  const text = parts.filter(Boolean).join("\n");
  call.knowledge.record(call, told);
  if (isError) throw new Error(text);
  return {
    content: [{ type: "text", text }],
    details,
    ...(call.isScript && { structuredContent: { ...details, text } }),
  };
}

export function resolveCwd(call: ToolCall, cwd: string | undefined): string {
  return resolve(call.cwd, cwd?.replace(/^~(?=$|[/\\])/, () => homedir()) ?? "");
}

/** Waits for `work`, which goes on after Esc; `state` then says what that means. */
export async function untilEscape<T>(work: Promise<T>, { signal }: ToolCall, state: string): Promise<T> {
  const outcome = await unlessAborted(
    work.then((value) => ({ value })),
    signal,
  );
  if (typeof outcome === "string") throw new Error(`The wait was interrupted. ${state}`);
  return outcome.value;
}

/** The run that a name has once the earlier calls on it have taken effect. */
export async function runNamed(id: string, call: ToolCall): Promise<Run> {
  const { manager } = call;
  if (!manager.isBusy(id)) return manager.get(id);
  return untilEscape(
    manager.inTurn(id, (run) => run),
    call,
    `An earlier call on "${oneLine(id)}" is still under way.`,
  );
}
