import { formatLabel, plural } from "../../format.ts";
import { DEFAULT_MAX_OUTPUT_LINES, DEFAULT_TAIL_LINES } from "../../limits.ts";
import type { LogPosition } from "../../logs/log-position.ts";
import type { Run } from "../../process/run.ts";
import type { ProcessInfo, ProcessOutput, Stream } from "../../types.ts";
import type { Answer } from "../tool-call.ts";
import { unreadRange } from "./excerpt.ts";
import { ResultBudget } from "./result-budget.ts";
import { stateNote } from "./wording.ts";

export interface OutputLimits {
  /** Lines of each stream that `output` returns. */
  defaultTailLines?: number;
  /** Lines of the whole text. */
  maxOutputLines?: number;
}

export function formatStatus({ status, exitCode }: ProcessInfo): string {
  return status === "exited" ? `exit(${String(exitCode)})` : status;
}

/** The last lines of both streams. Under the cap each keeps its newest, and neither crowds out the other. */
export function formatOutput(
  run: Run,
  since: LogPosition,
  { defaultTailLines = DEFAULT_TAIL_LINES, maxOutputLines = DEFAULT_MAX_OUTPUT_LINES }: OutputLimits,
): Answer<{ message: string; output: ProcessOutput }> {
  const [{ log, question }, info] = [run, run.info()];
  const note = stateNote(info);
  const tails = [[...log.tailOf("stdout", defaultTailLines)], [...log.tailOf("stderr", defaultTailLines)]];
  const frameLines = 1 + tails.filter((tail) => tail.length > 0).length + (note ? 1 : 0);
  const kept = new ResultBudget(maxOutputLines - frameLines).share(
    ...tails.map((tail) => tail.map(({ text }) => text)),
  );
  const shown = tails.flatMap((tail, index) => tail.slice(0, kept[index]?.length).map(({ number }) => number));
  const [stdout = [], stderr = []] = kept.map((texts) => texts.reverse());
  const output = { stdout, stderr, status: info.status };

  const [from, to] = unreadRange(run, since);
  const skipped = to + 1 - from - shown.filter((number) => number >= from && number <= to).length;
  const isCut = (stream: Stream): boolean => output[stream].length < log.countOf(stream);
  const count = (stream: Stream): string =>
    `${output[stream].length}${isCut(stream) ? ` of ${log.countOf(stream)}` : ""} ${stream} lines`;
  const section = (stream: Stream): string[] => (output[stream].length > 0 ? [`${stream}:`, ...output[stream]] : []);
  const unread = skipped > 0 ? ` (${plural(skipped, "unread line")} among them)` : "";
  const rest = isCut("stdout") || isCut("stderr") ? `. Earlier lines were cut${unread}; action "logs" has them` : "";
  const message = `${formatLabel(info)} [${formatStatus(info)}]: ${count("stdout")}, ${count("stderr")}${rest}`;
  return {
    details: { message, output },
    parts: [[message, ...section("stdout"), ...section("stderr")].join("\n"), note],
    told: [{ run, info, question, shown, readTo: log.position }],
  };
}
