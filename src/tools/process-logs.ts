import type { Told } from "../agent/knowledge.ts";
import { DEFAULT_TIMEOUT_SECONDS, MAX_LOG_LINE_BYTES } from "../limits.ts";
import { LineMatcher } from "../logs/line-matcher.ts";
import type { LogPosition } from "../logs/log-position.ts";
import { secondsToMs } from "../process/definition.ts";
import type { Run } from "../process/run.ts";
import type { ProcessInfo, ProcessLogsResult } from "../types.ts";
import type { PROCESS_LOGS, ParamsOf } from "./declarations.ts";
import { waitWithProgress, type Waited } from "./progress.ts";
import { readCall } from "./results/excerpt.ts";
import { checkQuery, queryLogs, type LogQuery, type QueryResult } from "./results/query-logs.ts";
import { describeSkipped, readUnread } from "./results/unread.ts";
import { SUGGEST_TTY, describeWait, stateNote } from "./results/wording.ts";
import { runNamed, type Answer, type ToolCall } from "./tool-call.ts";

type Reading = Told & { info: ProcessInfo; shown: number[]; text: string; rows: string[] };

export async function processLogs(
  params: ParamsOf<typeof PROCESS_LOGS>,
  call: ToolCall,
): Promise<Answer<ProcessLogsResult>> {
  const { head, tail, start, end, context, grepLiteral: literal, grepIgnoreCase: ignoreCase } = params;
  const grep = params.grep ? new LineMatcher("grep", params.grep, { literal, ignoreCase }) : undefined;
  const matcher = params.waitFor ? new LineMatcher("waitFor", params.waitFor) : undefined;
  const timeoutMs = secondsToMs("timeout", params.timeout ?? DEFAULT_TIMEOUT_SECONDS);
  const isUnread = matcher !== undefined || params.unread === true;
  const query: LogQuery = { head, tail, start, end, grep, context, signal: call.signal };
  checkQuery(query, isUnread);

  const run = await runNamed(params.name, call);
  const waited = matcher && (await waitForLine(run, matcher, timeoutMs, call));
  const read = call.knowledge.readPosition(run, call);
  const { text, rows, ...told } =
    isUnread && !(head ?? tail ?? grep)
      ? await readUnread(run, read, waited?.match?.number)
      : await readRows(run, { ...query, since: isUnread ? read : undefined }, read);

  const { log } = run;
  const { match } = waited ?? {};
  const isSilent = waited?.reason === "timeout" && rows.length === 0 && !grep && !run.definition.tty;
  return {
    details: { logs: rows.join("\n"), totalLines: log.last - log.first + 1, returnedLines: rows.length },
    parts: [
      text || describeEmpty(grep !== undefined, isUnread, log.last),
      waited && describeWait(waited, { timeoutMs, hasPattern: true, shown: told.shown }),
      isSilent && !told.info.waitingForInput && SUGGEST_TTY,
      stateNote(told.info),
    ],
    told: [{ ...told, shown: match ? [...told.shown, match.number] : told.shown }],
  };
}

function waitForLine(run: Run, matcher: LineMatcher, timeoutMs: number, call: ToolCall): Promise<Waited> {
  const { knowledge } = call;
  const { lastEditAt } = knowledge;
  const staleBefore = lastEditAt === undefined ? undefined : run.elapsedMs - (performance.now() - lastEditAt);
  const line = { matcher, since: knowledge.readPosition(run, call), staleBefore };
  return waitWithProgress(
    run,
    { line, input: (question) => knowledge.isNewQuestion(run, question) && question.prompt !== "" },
    timeoutMs,
    call,
  );
}

/** The specified rows, with a note on whatever they leave out. */
async function readRows(run: Run, query: LogQuery, read: LogPosition): Promise<Reading> {
  // Asked first: an ending must not be stated below lines that lack the last output.
  const info = run.info();
  const { log } = run;
  const found = await queryLogs(log, query);
  const { lines, rows, cut, missing, readTo } = found;
  const firstShown = lines[0]?.number ?? 0;
  const isArrayOnly = !(query.grep ?? query.since ?? query.start ?? query.end);
  const notes = [
    missing &&
      `[Lines ${missing.join("-")} were not ${query.grep ? "searched" : "read"}: the log files no longer hold all of them]`,
    isArrayOnly && firstShown === log.first && firstShown > 1 && `[Older lines: ${readCall(1, firstShown - 1)}]`,
    cut === "earlier" && describeCut(found),
    readTo && describeSkipped(run, read, firstShown),
    rows.join("\n"),
    cut === "later" && describeCut(found),
    query.grep &&
      found.sawCutLines &&
      `[Some lines were searched only to ${MAX_LOG_LINE_BYTES} bytes; the files of process action=logs have them whole]`,
  ].filter(Boolean);
  if (rows.length === 0 && notes.length > 0) notes.unshift(query.grep ? "(no matching lines)" : "(no lines)");
  return { run, info, readTo, rows, shown: lines.map(({ number }) => number), text: notes.join("\n") };
}

function describeCut({ cut, lines }: QueryResult): string {
  const next = cut === "later" ? `start=${(lines.at(-1)?.number ?? 0) + 1}` : `end=${(lines[0]?.number ?? 0) - 1}`;
  return `[Output truncated: ${cut ?? ""} lines were cut to fit. Read them with ${next}, or narrow with grep]`;
}

function describeEmpty(hasGrep: boolean, isUnread: boolean, lastLine: number): string {
  if (lastLine === 0) return "(no output)";
  if (hasGrep) return "(no matching lines)";
  return isUnread ? "(no unread lines)" : `(no lines in that range; the last is ${lastLine})`;
}
