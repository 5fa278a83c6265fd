import { clip, formatSeconds } from "../format.ts";
import { DEFAULT_TIMEOUT_SECONDS, QUOTED_TEXT_LENGTH } from "../limits.ts";
import { LineMatcher } from "../logs/line-matcher.ts";
import { checkQuery, queryLogs, type LogQuery, type QueryResult } from "../logs/query-logs.ts";
import { secondsToMs } from "../process/launch-plan.ts";
import { waitForLine, type WaitOutcome } from "../process/wait-for-line.ts";
import type { ProcessLogsResult } from "../types.ts";
import type { PROCESS_LOGS, ParamsOf } from "./declarations.ts";
import { tellEnding, toolResult, type ToolCall, type ToolResult } from "./tool-call.ts";

export async function processLogs(
  params: ParamsOf<typeof PROCESS_LOGS>,
  { manager, signal }: ToolCall,
): Promise<ToolResult<ProcessLogsResult>> {
  const { head, tail, start, end, grepLiteral: literal, grepIgnoreCase: ignoreCase } = params;
  const grep = params.grep ? new LineMatcher("grep", params.grep, { literal, ignoreCase }) : undefined;
  const waitFor = params.waitFor ? new LineMatcher("waitFor", params.waitFor) : undefined;
  const timeoutMs = secondsToMs("timeout", params.timeout ?? DEFAULT_TIMEOUT_SECONDS);
  const query: LogQuery = { head, tail, start, end, grep, unread: waitFor !== undefined || params.unread };
  checkQuery(query);

  const record = await manager.spawned(params.name);
  const waited = waitFor && (await waitForLine(record, waitFor, { timeoutMs, signal }));
  // Asked first: an ending must not be stated below lines that lack the last output.
  const hadEnded = !record.isLive;
  const { log } = record;
  const found = await queryLogs(log, query);
  record.alarm?.noteRead(found.lines);

  const logs = found.rows.join("\n");
  const { evicted } = found;
  return toolResult(
    { logs, totalLines: log.last - log.first + 1, returnedLines: found.rows.length },
    evicted && `[Lines ${evicted.join("-")} are no longer in memory; see ${await record.files.mention("combined")}]`,
    found.cut === "earlier" && describeCut(found),
    logs || describeEmpty(query, log.last),
    found.cut === "later" && describeCut(found),
    waited && describeWait(waited, found, timeoutMs),
    hadEnded && `[Process ${tellEnding(record)}]`,
  );
}

function describeCut({ cut, lines }: QueryResult): string {
  const next = cut === "later" ? `start=${(lines.at(-1)?.number ?? 0) + 1}` : `end=${(lines[0]?.number ?? 0) - 1}`;
  return `[Output truncated: ${cut ?? ""} lines were cut to fit. Read them with ${next}, or narrow with grep]`;
}

function describeEmpty({ grep, unread }: LogQuery, lastLine: number): string {
  if (lastLine === 0) return "(no output)";
  if (grep) return "(no matching lines)";
  return unread ? "(no unread lines)" : `(no lines in that range; the last is ${lastLine})`;
}

function describeWait(waited: WaitOutcome, { lines }: QueryResult, timeoutMs: number): string {
  if (waited === "timeout") return `[Timed out after ${timeoutMs / 1000}s with no match; the process is still running]`;
  if (waited === "aborted") return "[The wait was interrupted]";
  if (waited === "ended") return "[The process ended with no match]";
  const { line, ageMs } = waited;
  const age = ageMs === undefined ? "" : `, printed ${formatSeconds(ageMs)} ago, before this call`;
  const isShown = lines.some(({ number, text }) => number === line.number && text.startsWith(line.text));
  return `[Matched line ${line.number}${age}${isShown ? "" : `: ${clip(line.text, QUOTED_TEXT_LENGTH)}`}]`;
}
