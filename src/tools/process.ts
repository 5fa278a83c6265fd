import { describeState, formatLabel, formatRuntime, oneLine } from "../format.ts";
import { RESULT_FRAME_BYTES, TERMINATE_TIMEOUT_MS } from "../limits.ts";
import type { Definition } from "../process/definition.ts";
import type { AlertSettings, ProcessAction, ProcessInfo, ProcessesDetails } from "../types.ts";
import { missing, need, type ActionAnswer, type ActionCall } from "./actions/action.ts";
import { wait } from "./actions/wait.ts";
import { write } from "./actions/write.ts";
import type { ProcessesParamsType as Params } from "./declarations.ts";
import { formatOutput, formatStatus } from "./results/format-output.ts";
import { NO_PROCESSES, fitInfos, listing } from "./results/listing.ts";
import {
  describeEndingInFull,
  describeLeftRunning,
  describePreviousRun,
  describeWakes,
  needsAttention,
} from "./results/wording.ts";
import { resolveCwd, runNamed, untilEscape, type Answer } from "./tool-call.ts";

type Action = (params: Params, call: ActionCall) => ActionAnswer | Promise<ActionAnswer>;

const ACTIONS: Record<ProcessAction, Action> = { start, list, output, logs, kill, clear, write, wait, alert };
/** The actions that use each of the arguments that a model might count on elsewhere. */
const USED_BY: Partial<Record<keyof Params, ProcessAction[]>> = {
  ...{ input: ["write"], keys: ["write"], waitFor: ["write", "wait"], timeout: ["write", "wait"] },
  ...{ command: ["start"], tty: ["start"], alertOnSuccess: ["start", "alert"], alertOnPattern: ["start", "alert"] },
};

export async function runProcessAction(params: Params, call: ActionCall): Promise<Answer<ProcessesDetails>> {
  const { action } = params;
  if (!Object.hasOwn(ACTIONS, action)) throw new Error(`action must be one of: ${Object.keys(ACTIONS).join(", ")}.`);
  const { details, parts, ...rest } = await ACTIONS[action](params, call);
  if (details.process)
    [details.process] = fitInfos([details.process], details.logs ? RESULT_FRAME_BYTES / 2 : undefined);
  const ignored = Object.entries(params).flatMap(([key, value]) =>
    value && String(value) && USED_BY[key as keyof Params]?.includes(action) === false ? key : [],
  );
  const note = ignored.length > 0 && `[Action "${action}" ignores: ${ignored.join(", ")}]`;
  return { ...rest, details: { action, success: true, ...details }, parts: [...parts, note] };
}

function alertSettingsOf({ alertOnSuccess, alertOnFailure, alertOnKill, alertOnPattern }: Params): AlertSettings {
  return { alertOnSuccess, alertOnFailure, alertOnKill, alertOnPattern };
}

async function start(params: Params, call: ActionCall): Promise<ActionAnswer> {
  const [name, command, cwd] = [need(params, "name"), need(params, "command"), resolveCwd(call, params.cwd)];
  const definition: Definition = {
    name,
    command,
    cwd,
    kind: "job",
    tty: params.tty,
    startDelay: 0,
    ...alertSettingsOf(params),
  };
  const run = await call.manager.start(definition, call);
  const [info, { previous }, wakes] = [run.info(), run, describeWakes(run, call)];
  const rows = [
    `Started "${oneLine(name)}" (${run.id}, PID: ${info.pid})`,
    `Logs: ${await run.log.describeFile("stdout")}`,
  ];
  if (previous) rows.push(await describePreviousRun(previous));
  const message = rows.join("\n");
  return {
    details: { message, process: info },
    parts: [message, wakes],
    told: [...(info.running ? [{ info }] : []), ...(previous ? [{ info: previous.info }] : [])],
  };
}

async function list(_params: Params, call: ActionCall): Promise<ActionAnswer> {
  const { processes, told, note } = await listing(call);
  const row = (info: ProcessInfo): string =>
    [
      `${info.id} "${oneLine(info.name)}": ${oneLine(info.command)} [${formatStatus(info)}] ${formatRuntime(info)}`,
      needsAttention(info) && `(${describeState(info)})`,
      info.ports.length > 0 && `ports: ${info.ports.join(", ")}`,
      describeLeftRunning(info),
    ]
      .filter(Boolean)
      .join(" ");
  const message = processes.length > 0 ? `${processes.length} process(es):` : NO_PROCESSES;
  return { details: { message, processes }, parts: [message, ...processes.map(row), note], told };
}

async function output(params: Params, call: ActionCall): Promise<ActionAnswer> {
  const run = await runNamed(need(params, "id"), call);
  return formatOutput(run, call.knowledge.readPosition(run, call), call);
}

async function logs(params: Params, call: ActionCall): Promise<ActionAnswer> {
  const run = await runNamed(need(params, "id"), call);
  const kinds = ["stdout", "stderr", "combined"] as const;
  const files = await Promise.all(kinds.map((kind) => run.log.describeFile(kind)));
  const logFiles = run.filePaths();
  if (!logFiles) throw new Error(`${formatLabel(run)}: ${files[0] ?? ""}. Use action "output" instead.`);
  const rows = kinds.map((kind, index) => `  ${kind}: ${files[index] ?? ""}`);
  const message = [`Log files for ${formatLabel(run)}; open them with the read tool:`, ...rows].join("\n");
  return { details: { message, logFiles }, parts: [message], told: [] };
}

function kill(params: Params, call: ActionCall): Promise<ActionAnswer> {
  const id = need(params, "id");
  const stop = call.manager.inTurn(id, async (run): Promise<ActionAnswer> => {
    const [label, wasLive] = [formatLabel(run), run.isLive];
    const success = await run.kill({ signal: "SIGTERM", timeoutMs: TERMINATE_TIMEOUT_MS, by: "caller" });
    const info = run.info();
    let message = `${label} had already ended: it ${describeEndingInFull(info)}.`;
    if (wasLive && info.stoppedBy)
      message = [`Terminated ${label}`, describeLeftRunning(info)].filter(Boolean).join(". ");
    if (!success) {
      message =
        `SIGTERM timed out: ${label} is still running after ${TERMINATE_TIMEOUT_MS / 1000}s [terminate_timeout]. ` +
        "To force it, use kill_process, or have the user open /ps and press x.";
    }
    return { details: { success, message, process: info }, parts: [message], told: success ? [{ info }] : [] };
  });
  return untilEscape(stop, call, `"${oneLine(id)}" is being sent SIGTERM.`);
}

async function clear(_params: Params, call: ActionCall): Promise<ActionAnswer> {
  await untilEscape(call.manager.settled(), call, "Nothing was cleared.");
  const cleared = call.manager.clearFinished();
  const message = `Cleared ${cleared} finished process(es)`;
  return { details: { message, cleared }, parts: [message], told: [] };
}

async function alert(params: Params, call: ActionCall): Promise<ActionAnswer> {
  const settings = alertSettingsOf(params);
  if (Object.values(settings).every((value) => value === undefined))
    throw missing(params, Object.keys(settings).join(" or "));
  const run = await runNamed(need(params, "id"), call);
  if (run.isLive) run.setAlerts(settings);
  const info = run.info();
  const message = info.running
    ? `Changed the alerts of ${formatLabel(run)}.`
    : `${formatLabel(run)} had already ended: it ${describeEndingInFull(info)}.`;
  return {
    details: { message, success: info.running, process: info },
    parts: [message, describeWakes(run, call)],
    told: info.running ? [] : [{ info }],
  };
}
