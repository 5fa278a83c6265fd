import { formatLabel, formatRuntime, oneLine, plural } from "../format.ts";
import { TERMINATE_TIMEOUT_MS } from "../limits.ts";
import type { ProcessAction, ProcessInfo, ProcessesDetails } from "../types.ts";
import { unlessAborted } from "../waiting.ts";
import type { ProcessesParamsType } from "./declarations.ts";
import { formatOutput, formatStatus, type OutputLimits } from "./format-output.ts";
import { NO_PROCESSES, fitInfos, listing } from "./listing.ts";
import { resolveCwd, tellEnding, tellPreviousRun, toolResult, type ToolCall, type ToolResult } from "./tool-call.ts";

type Call = ToolCall & OutputLimits;
/** `body` follows the message in the text; `details` has the same in fields. */
type Answer = Omit<ProcessesDetails, "action" | "success"> & { success?: boolean; body?: string };
type Action = (params: ProcessesParamsType, call: Call) => Answer | Promise<Answer>;

const ACTIONS: Record<ProcessAction, Action> = { start, list, output, logs, kill, clear, write };

export async function runProcessAction(params: ProcessesParamsType, call: Call): Promise<ToolResult<ProcessesDetails>> {
  const { action } = params;
  if (!Object.hasOwn(ACTIONS, action)) throw new Error(`action must be one of: ${Object.keys(ACTIONS).join(", ")}.`);
  const { body, ...answer } = await ACTIONS[action](params, call);
  if (answer.process) [answer.process] = fitInfos([answer.process]);
  return toolResult({ action, success: true, ...answer }, answer.message, body);
}

function need(params: ProcessesParamsType, key: "name" | "command" | "id" | "input"): string {
  const value = params[key];
  if (typeof value !== "string") throw new Error(`Missing required parameter "${key}" for action "${params.action}".`);
  return value;
}

async function start(params: ProcessesParamsType, call: Call): Promise<Answer> {
  const { alertOnSuccess, alertOnFailure, alertOnKill, alertOnPattern } = params;
  const [name, command] = [need(params, "name"), need(params, "command")];
  const options = {
    alertOnSuccess,
    alertOnFailure,
    alertOnKill,
    alertOnPattern,
    startDelay: 0,
    shell: call.getShell?.(),
  };
  const record = await call.manager.spawn(name, command, resolveCwd(call, params.cwd), options);
  const process = record.info();
  const rows = [
    `Started "${oneLine(name)}" (${record.id}, PID: ${record.pid})`,
    `Logs: ${await record.files.mention("stdout")}`,
  ];
  if (record.previous) rows.push(await tellPreviousRun(record.previous));
  return { message: rows.join("\n"), process };
}

async function list(_params: ProcessesParamsType, call: Call): Promise<Answer> {
  const processes = await listing(call);
  const row = (info: ProcessInfo): string =>
    `${info.id} "${oneLine(info.name)}": ${oneLine(info.command)} [${formatStatus(info)}] ${formatRuntime(info)}` +
    (info.ports.length > 0 ? ` ports: ${info.ports.join(", ")}` : "");
  const message = processes.length > 0 ? `${processes.length} process(es):` : NO_PROCESSES;
  return { message, body: processes.map(row).join("\n"), processes };
}

async function output(params: ProcessesParamsType, call: Call): Promise<Answer> {
  return formatOutput(await call.manager.spawned(need(params, "id")), call);
}

async function logs(params: ProcessesParamsType, { manager }: Call): Promise<Answer> {
  const record = await manager.spawned(need(params, "id"));
  const { files } = record;
  if (!files.paths) {
    throw new Error(`${formatLabel(record)}: ${await files.mention("combined")}. Use action "output" instead.`);
  }
  const kinds = ["stdout", "stderr", "combined"] as const;
  const rows = await Promise.all(kinds.map(async (kind) => `  ${kind}: ${await files.mention(kind)}`));
  const message = [`Log files for ${formatLabel(record)}; open them with the read tool:`, ...rows].join("\n");
  return { message, logFiles: files.paths };
}

async function kill(params: ProcessesParamsType, { manager, signal }: Call): Promise<Answer> {
  const record = await manager.spawned(need(params, "id"));
  const label = formatLabel(record);
  const wasLive = record.isLive;
  const options = { signal: "SIGTERM", timeoutMs: TERMINATE_TIMEOUT_MS } as const;
  const outcome = await unlessAborted(manager.kill(record.id, options), signal);
  if (typeof outcome === "string") throw new Error(`The wait was interrupted. ${label} was sent SIGTERM.`);
  if (!outcome.ok) {
    const message =
      `SIGTERM timed out: ${label} is still running after ${TERMINATE_TIMEOUT_MS / 1000}s [terminate_timeout]. ` +
      "To force it, use kill_process, or have the user open /ps and press x.";
    return { success: false, message, process: outcome.info };
  }
  const ending = tellEnding(record);
  const message =
    wasLive && outcome.info.stoppedBy ? `Terminated ${label}` : `${label} had already ended: it ${ending}.`;
  return { message, process: outcome.info };
}

function clear(_params: ProcessesParamsType, { manager }: Call): Answer {
  const cleared = manager.clearFinished();
  return { message: `Cleared ${cleared} finished process(es)`, cleared };
}

async function write(params: ProcessesParamsType, { manager, signal }: Call): Promise<Answer> {
  const [id, input] = [need(params, "id"), need(params, "input")];
  const record = await manager.spawned(id);
  // The refusal says how it ended.
  if (!record.isLive) record.told.add("ending");
  if (await unlessAborted(manager.write(record.id, input, { end: params.end }), signal)) {
    throw new Error("The wait was interrupted. The input stays queued, so do not send it again.");
  }
  const wrote = `Wrote ${plural(Buffer.byteLength(input), "byte")} to ${formatLabel(record)}`;
  return { message: params.end ? `${wrote} and closed its stdin` : wrote };
}
