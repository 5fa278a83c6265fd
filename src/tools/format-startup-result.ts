import { formatSeconds, oneLine } from "../format.ts";
import type { ProcessLog } from "../logs/process-log.ts";
import { ResultBudget } from "../logs/result-budget.ts";
import type { ProcessRecord } from "../process/process-record.ts";
import type { StartupOutcome, StartupResult } from "../types.ts";
import { tellEnding, tellPreviousRun, toolResult, type ToolResult } from "./tool-call.ts";

/** The result of a start or a restart. One that failed is thrown, with its output. */
export async function formatStartupResult(
  record: ProcessRecord,
  verb: "started" | "restarted",
  waited: StartupOutcome | Error,
): Promise<ToolResult<StartupResult>> {
  const { previous, startup, log } = record;
  const [previousRun, file] = await Promise.all([
    previous && tellPreviousRun(previous),
    record.files.mention("combined"),
  ]);

  // Nothing is awaited from here on, so the state, the lines and the read cursor agree.
  const info = record.info();
  const outcome = waited === "stopped" || info.running ? waited : "ended";
  const logs = bootOutput(log, file);
  record.markAllRead();
  const startupTime = Math.round(startup.readyAt ?? record.life.runtimeMs);
  const maxDelay = Math.ceil(startup.maxGapMs / 1000);

  const subject = `Process '${oneLine(info.name)}'`;
  const header =
    outcome === "ready"
      ? `${subject} ${verb} (PID ${info.pid}).\nStartup time: ${formatSeconds(startupTime)}\nMax log delay: ${maxDelay}s`
      : `${subject} ${describeUnready(record, outcome)}`;
  const details = { name: info.name, pid: info.pid, startupTime, maxDelay, logs, id: info.id, ports: info.ports };
  const result = toolResult<StartupResult>(
    { ...details, outcome: outcome instanceof Error ? "timeout" : outcome },
    header,
    info.ports.length > 0 && `Listening on: ${info.ports.join(", ")}`,
    previousRun,
    record.files.failure && `Log files: ${file}`,
    log.last > 0 && `\n${logs}`,
  );
  if (outcome instanceof Error || (outcome === "ended" && !info.success)) throw new Error(result.content[0]?.text);
  return result;
}

function describeUnready(record: ProcessRecord, outcome: Exclude<StartupOutcome, "ready"> | Error): string {
  const pid = `(PID ${record.pid})`;
  if (outcome instanceof Error) {
    record.told.add(outcome);
    return `is running ${pid}, but ${outcome.message}`;
  }
  if (outcome === "stopped") return `was killed or restarted during startup ${pid}.`;
  if (outcome === "ended") return `${tellEnding(record)}, during startup ${pid}.`;
  const { readyPattern, readyPort, quietMs } = record.plan;
  const lacks = {
    silence: `it has not been silent for ${quietMs / 1000}s`,
    pattern: `no line has matched ${readyPattern?.label ?? ""}`,
    port: `none of its processes listens on ${readyPort ? `port ${readyPort}` : "a port"}`,
  };
  const why =
    outcome === "aborted"
      ? "the wait was interrupted"
      : [...record.startup.pending].map((key) => lacks[key]).join(", and ");
  return (
    `is still starting ${pid} after ${formatSeconds(record.life.runtimeMs)}: ${why}.\n` +
    "It keeps running. Follow it with process_logs (waitFor), or stop it with kill_process."
  );
}

/** The output so far, or as much of both its ends as fits. */
function bootOutput(log: ProcessLog, file: string): string {
  const { first, last } = log;
  const middle = Math.floor((first + last) / 2);
  function* texts(from: number, count: number, step: number): Generator<string> {
    for (let index = 0; index < count; index++) yield log.line(from + index * step).text;
  }
  const [head = [], tail = []] = new ResultBudget().share(
    texts(first, middle - first + 1, 1),
    texts(last, last - middle, -1),
  );
  const [cutFrom, cutTo] = [first + head.length, last - tail.length];
  const evicted = first > 1 ? [`[Lines 1-${first - 1} are no longer in memory; see ${file}]`] : [];
  const cut =
    cutFrom <= cutTo ? [`[Lines ${cutFrom}-${cutTo} cut to fit; process_logs start=${cutFrom} has them]`] : [];
  return [...evicted, ...head, ...cut, ...tail.reverse()].join("\n");
}
