import { formatLabel } from "../format.ts";
import { DEFAULT_MAX_OUTPUT_LINES, DEFAULT_TAIL_LINES } from "../limits.ts";
import { ResultBudget } from "../logs/result-budget.ts";
import type { ProcessRecord } from "../process/process-record.ts";
import type { ProcessInfo, ProcessOutput, Stream } from "../types.ts";
import { tellEnding } from "./tool-call.ts";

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
export async function formatOutput(
  record: ProcessRecord,
  { defaultTailLines = DEFAULT_TAIL_LINES, maxOutputLines = DEFAULT_MAX_OUTPUT_LINES }: OutputLimits,
): Promise<{ message: string; body: string; output: ProcessOutput }> {
  const { log } = record;
  const file = await record.files.mention("combined");
  const info = record.info();
  const tails = [log.tailOf("stdout", defaultTailLines), log.tailOf("stderr", defaultTailLines)];
  const frameLines = 1 + tails.filter((tail) => tail.length > 0).length + (info.running ? 0 : 1);
  const budget = new ResultBudget(maxOutputLines - frameLines);
  const [stdout = [], stderr = []] = budget.share(...tails.map((tail) => tail.reverse())).map((kept) => kept.reverse());
  const output = { stdout, stderr, status: info.status };
  record.markAllRead();

  const isCut = (stream: Stream): boolean => output[stream].length < log.countOf(stream);
  const count = (stream: Stream): string =>
    `${output[stream].length}${isCut(stream) ? ` of ${log.countOf(stream)}` : ""} ${stream} lines`;
  const section = (stream: Stream): string[] => (output[stream].length > 0 ? [`${stream}:`, ...output[stream]] : []);
  const rest = isCut("stdout") || isCut("stderr") ? `. Earlier lines were cut; see ${file}` : "";
  return {
    message: `${formatLabel(info)} [${formatStatus(info)}]: ${count("stdout")}, ${count("stderr")}${rest}`,
    body: [
      ...section("stdout"),
      ...section("stderr"),
      ...(info.running ? [] : [`[Process ${tellEnding(record)}]`]),
    ].join("\n"),
    output,
  };
}
