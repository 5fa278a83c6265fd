import type { Told } from "../../agent/knowledge.ts";
import { clip, describeState, formatSeconds, hasFailedShell, oneLine } from "../../format.ts";
import {
  DEFAULT_START_DELAY,
  MAX_RESULT_BYTES,
  MAX_RESULT_LINES,
  QUOTED_TEXT_LENGTH,
  RESULT_FRAME_BYTES,
} from "../../limits.ts";
import type { Run } from "../../process/run.ts";
import type { ProcessInfo, StartupOutcome, StartupResult } from "../../types.ts";
import type { Waited } from "../progress.ts";
import type { Answer, ToolCall } from "../tool-call.ts";
import { excerpt } from "./excerpt.ts";
import { ResultBudget } from "./result-budget.ts";
import { SUGGEST_TTY, describeEndingInFull, describePreviousRun, describeWakes, stateNote } from "./wording.ts";

const SILENT_MS = 1000;

/** The result of a start or a restart. One that failed is an error, with its output. */
export async function formatStartupResult(
  run: Run,
  verb: "started" | "restarted",
  waited: Waited | Error,
  call: ToolCall,
): Promise<Answer<StartupResult>> {
  const { previous, startup, log } = run;
  const previousRun = previous && (await describePreviousRun(previous));

  // These are taken at one moment, so that the state and the lines agree.
  const [info, { question }, { position, last }, whole] = [run.info(), run, log, wholeOutput(run)];
  const maxBytes = MAX_RESULT_BYTES - 2 * RESULT_FRAME_BYTES;
  const { rows, shown } = await excerpt(run, [1, last], { maxBytes, keep: startup.match?.number });
  const reason = waited instanceof Error ? waited : (waited.reason as StartupOutcome);
  const outcome = reason === "stopped" || info.running ? reason : "ended";
  const startupTime = Math.round(startup.readyAt ?? info.uptimeSec * 1000);
  const maxDelay = Math.ceil(startup.maxGapMs / 1000);
  const [folded = []] = new ResultBudget().share(rows.toReversed());
  const logs = (whole ?? folded.reverse()).join("\n");

  const subject = `Process '${oneLine(info.name)}'`;
  const isReady = outcome === "ready";
  const failure = outcome instanceof Error ? outcome : undefined;
  const told: Told[] = [
    { run, info, question: isReady || outcome === "input" ? question : undefined, shown, readTo: position, failure },
  ];
  const { name, pid, id, ports } = info;
  return {
    details: {
      name,
      pid,
      startupTime,
      maxDelay,
      logs,
      id,
      ports,
      outcome: outcome instanceof Error ? "timeout" : outcome,
    },
    parts: [
      isReady
        ? `${subject} ${verb} (PID ${pid}).\nStartup time: ${formatSeconds(startupTime)}\nMax log delay: ${maxDelay}s`
        : `${subject} ${describeUnready(run, info, outcome, waited)}`,
      isReady && startup.match && `Matched: ${clip(startup.match.text.trim(), QUOTED_TEXT_LENGTH)}`,
      ports.length > 0 && `Listening on: ${ports.join(", ")}`,
      previousRun,
      log.fileFailure && `Log files: ${await log.describeFile("stdout")}`,
      outcome !== "stopped" && describeWakes(run, call),
      last > 0 && `\n${rows.join("\n")}`,
      isReady && stateNote(info),
    ],
    told: previous ? [...told, { info: previous.info }] : told,
    isError: failure !== undefined || (outcome === "ended" ? !info.success : !isReady && hasFailedShell(info)),
  };
}

function describeUnready(run: Run, info: ProcessInfo, outcome: StartupOutcome | Error, waited: Waited | Error): string {
  const pid = `(PID ${info.pid})`;
  if (outcome instanceof Error) return `is running ${pid}, but ${outcome.message}`;
  if (outcome === "stopped") return `was killed or restarted during startup ${pid}.`;
  if (outcome === "ended") return `${describeEndingInFull(info)}, during startup ${pid}.`;
  if (hasFailedShell(info)) return `failed during startup ${pid}: ${describeState(info)}.`;
  if (outcome === "input")
    return `is waiting for input ${pid}, and is not ready yet. Answer with process action=write.`;
  const { readyPattern = "", readyPort, startDelay = DEFAULT_START_DELAY, tty } = run.definition;
  const lacks = {
    silence: `it has not been silent for ${startDelay}s`,
    pattern: `no line has matched ready_pattern /${oneLine(readyPattern)}/`,
    port: `none of its processes listens on ${readyPort ? `port ${readyPort}` : "a port"}`,
  };
  const why =
    outcome === "aborted" && "interruption" in waited
      ? waited.interruption
      : [...run.startup.pending].map((key) => lacks[key]).join(", and ");
  const isSilent = run.elapsedMs - (run.log.tail(1)[0]?.time ?? -Infinity) > SILENT_MS;
  return (
    `is still starting ${pid} after ${formatSeconds(run.elapsedMs)}: ${why}.\n` +
    "It keeps running. Follow it with process_logs (waitFor), or stop it with kill_process." +
    (outcome === "timeout" && isSilent && !tty ? `\n${SUGGEST_TTY}` : "")
  );
}

/** Every line, if they fit in one result. */
function wholeOutput({ log }: Run): string[] | undefined {
  if (log.last > MAX_RESULT_LINES) return undefined;
  const [texts = []] = new ResultBudget().share(log.lastTexts(1, log.last, MAX_RESULT_BYTES));
  return texts.length === log.last ? texts : undefined;
}
