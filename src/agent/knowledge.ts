import { hasFailedShell } from "../format.ts";
import { DEFAULT_REPLY_SECONDS } from "../limits.ts";
import { LOG_START, furthest, isNewSince, isSameLine, type LogPosition } from "../logs/log-position.ts";
import type { Question, Run } from "../process/run.ts";
import type { LogLine, ProcessInfo } from "../types.ts";

/** What one result or alert really carried about one run. */
export interface Told {
  /** Missing for a run that has been replaced. */
  run?: Run;
  /** The state that it stated in full. */
  info?: ProcessInfo;
  /** The numbers of the lines that it showed. Its presence also says that the log was looked at. */
  shown?: readonly number[];
  /** What counts as read from now on. */
  readTo?: LogPosition;
  /** The end of a write's reply, which stays unread until the next write. */
  replyTo?: LogPosition;
  match?: LogLine;
  question?: Question | undefined;
  /** Why a pattern was switched off. */
  failure?: Error;
}

/** What the model knows of one run. */
export interface Known {
  /** Its last stated state. */
  info?: ProcessInfo;
  read: LogPosition;
  reply?: LogPosition;
  /** The latest line that set off the alert pattern and was shown. */
  match?: LogLine;
  /** The prompt that was shown since the latest write. */
  prompt?: string | undefined;
  failure?: Error;
}

/** The tool call or alert that carried something. A script's calls do not reach the model. */
export interface Carrier {
  id: string;
  isScript?: boolean;
}

/** The one record of what the model has been told. Only `record` changes it, after a result or an alert has gone out. */
export class Knowledge {
  /** When the agent last called `edit` or `write`, by `performance.now`. */
  lastEditAt: number | undefined;
  private byId = new Map<string, Known>();
  /** How far scripts have read, so that one can page through a log without hiding it from the model. */
  private readonly readByScripts = new WeakMap<Run, LogPosition>();
  private readonly endedForScripts = new Set<string>();
  /** Every change with its carrier, to work out what another branch of the conversation knows. */
  private readonly journal: { carrier: string; id: string; change: Partial<Known> }[] = [];

  of(id: string): Known {
    return this.byId.get(id) ?? { read: LOG_START };
  }

  /** The runs that the model takes to be alive. */
  get believedLive(): ProcessInfo[] {
    return [...this.byId.values()].flatMap(({ info }) => (info?.running ? info : []));
  }

  readPosition(run: Run, { isScript }: Carrier): LogPosition {
    const { read } = this.of(run.id);
    return isScript ? furthest(read, this.readByScripts.get(run) ?? LOG_START) : read;
  }

  /** Includes the latest reply. */
  seenPosition(run: Run, carrier: Carrier): LogPosition {
    return furthest(this.readPosition(run, carrier), this.of(run.id).reply ?? LOG_START);
  }

  knowsEnding(id: string, carrier?: Carrier): boolean {
    return this.of(id).info?.running === false || (carrier?.isScript === true && this.endedForScripts.has(id));
  }

  knowsShellFailure(id: string): boolean {
    const { info } = this.of(id);
    return info !== undefined && hasFailedShell(info);
  }

  /** Whether the model has not seen this prompt, and is not in the middle of typing to the process. */
  isNewQuestion(run: Run, { prompt, line, sinceInputMs }: Question): boolean {
    const known = this.of(run.id);
    if (known.prompt === prompt || sinceInputMs < DEFAULT_REPLY_SECONDS * 1000) return false;
    return line ? isNewSince(this.seenPosition(run, { id: "" }), line) : sinceInputMs === Infinity;
  }

  record(carrier: Carrier, list: readonly Told[]): void {
    for (const told of list) {
      const { run, readTo, replyTo } = told;
      const id = run?.id ?? told.info?.id ?? "";
      if (!carrier.isScript) {
        const change = changeOf(told, this.of(id));
        this.journal.push({ carrier: carrier.id, id, change });
        this.byId.set(id, { ...this.of(id), ...change });
      } else if (run) {
        if (told.info?.running === false) this.endedForScripts.add(id);
        this.readByScripts.set(run, furthest(this.readPosition(run, carrier), replyTo ?? readTo ?? LOG_START));
      }
      if (told.shown) run?.rearmAlert();
    }
  }

  /** Forgets what was told only on other branches. */
  rewind(isOnBranch: (carrier: string) => boolean): void {
    this.byId = new Map();
    for (const { carrier, id, change } of this.journal) {
      if (isOnBranch(carrier)) this.byId.set(id, { ...this.of(id), ...change });
    }
  }
}

function changeOf({ run, info, shown, readTo, replyTo, match, question, failure }: Told, known: Known): Partial<Known> {
  const change: Partial<Known> = {};
  if (info && known.info?.running !== false) change.info = info;
  if (readTo) change.read = furthest(known.read, readTo);
  if (replyTo) Object.assign(change, { reply: replyTo, prompt: undefined });
  if (question) change.prompt = question.prompt;
  if (failure) change.failure = failure;
  if (match) change.match = match;
  else if (run?.alertMatch && run.alertMatch !== known.match && wasShown(run, run.alertMatch, shown))
    change.match = run.alertMatch;
  return change;
}

function wasShown({ log }: Run, line: LogLine, shown: readonly number[] = []): boolean {
  if (!line.unfinished) return shown.includes(line.number);
  // Lines of the other stream may have pushed it down since.
  return shown.some(
    (number) =>
      number <= log.last && isSameLine(log.line(number), line) && log.line(number).text.includes(line.text.trim()),
  );
}
