import type { ProcessesDetails } from "../../types.ts";
import type { ProcessesParamsType } from "../declarations.ts";
import type { OutputLimits } from "../results/format-output.ts";
import type { Answer, ToolCall } from "../tool-call.ts";

export type ActionCall = ToolCall & OutputLimits;
export type ActionAnswer = Answer<Omit<ProcessesDetails, "action" | "success"> & { success?: boolean }>;

/** `name` and `id` stand in for each other. */
export function need(params: ProcessesParamsType, key: "name" | "command" | "id"): string {
  const value = params[key] ?? (key === "command" ? undefined : (params.id ?? params.name));
  if (typeof value !== "string") throw missing(params, `"${key}"`);
  return value;
}

export function missing({ action }: ProcessesParamsType, what: string): Error {
  return new Error(`Missing required parameter ${what} for action "${action}".`);
}
