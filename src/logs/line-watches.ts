import type { LogLine } from "../types.ts";
import { AnsweredPrompts } from "./answered-prompts.ts";
import type { LineMatcher } from "./line-matcher.ts";
import type { LineStore } from "./line-store.ts";
import { isNewSince, isSameLine, type LogPosition } from "./log-position.ts";
import { search } from "./search.ts";

/** A pattern, and the position after which a line must match it. */
export interface LineCondition {
  matcher: LineMatcher;
  since: LogPosition;
}

type Watch = LineCondition & { settle: (outcome: LogLine | Error) => void };

/** Finds the lines that patterns wait for. An answered prompt and the echo of input never match. */
export class LineWatches {
  readonly answers = new AnsweredPrompts();
  private readonly watches = new Set<Watch>();
  private readonly store: LineStore;
  private readonly unfinished: () => readonly LogLine[];

  constructor(store: LineStore, unfinished: () => readonly LogLine[]) {
    this.store = store;
    this.unfinished = unfinished;
  }

  /** Calls `settle` once, with the next line that matches or the error of a runaway pattern. Returns a cancel. */
  watch(condition: LineCondition, settle: Watch["settle"]): () => void {
    const watch = { ...condition, settle };
    this.watches.add(watch);
    return () => void this.watches.delete(watch);
  }

  /** The newest match that is in the log already. Throws if the pattern runs away. */
  async newestMatch(condition: LineCondition): Promise<LogLine | undefined> {
    const { matcher, since } = condition;
    let found = this.openMatches(condition, since.finished + 1, this.unfinished()).at(-1);
    const range = { from: (found?.number ?? since.finished) + 1, to: this.store.count, forward: false };
    await search(this.store, this.unfinished, { ...range, matcher }, (line) => {
      if (this.counts(line, since)) found = line;
      return found !== line;
    });
    return found;
  }

  /** Tries the finished lines from this number on, and the unfinished ones if they are given. */
  check(from: number, unfinished: () => readonly LogLine[]): void {
    for (const watch of this.watches.size > 0 ? [...this.watches] : []) {
      let outcome: LogLine | Error | undefined;
      try {
        outcome = this.firstMatch(watch, from, unfinished());
      } catch (error) {
        outcome = error as Error;
      }
      if (outcome && this.watches.delete(watch)) watch.settle(outcome);
    }
  }

  private firstMatch(condition: LineCondition, from: number, unfinished: readonly LogLine[]): LogLine | undefined {
    const [open] = this.openMatches(condition, from, unfinished);
    for (let number = from, batch; number <= this.store.count; number = batch.lastNumber + 1) {
      batch = this.store.batchAt(number);
      for (const line of this.store.complete(condition.matcher.findInBatch(batch, number, batch.lastNumber))) {
        if (open && open.number < line.number) return open;
        if (this.counts(line, condition.since)) return line;
      }
    }
    return open;
  }

  /** Whether a finished line that matched as a whole is new, and the program's own. */
  private counts(line: LogLine, since: LogPosition): boolean {
    const wasAnswered = this.answers.prompts.some((prompt) => isSameLine(prompt, line));
    return isNewSince(since, line) && !wasAnswered && this.answers.saidOn(line) !== undefined;
  }

  /** The matches among the unfinished lines and the answered prompts, of which only the program's own text is tried. */
  private openMatches({ matcher, since }: LineCondition, from: number, unfinished: readonly LogLine[]): LogLine[] {
    const { index } = this.store;
    const answered = this.answers.prompts.flatMap(({ stream, ordinal }) => {
      const number = ordinal <= index.linesOf[stream] ? index.numberOf(stream, ordinal) : undefined;
      return number !== undefined && number >= from ? this.store.line(number) : [];
    });
    const said = [...answered, ...unfinished].flatMap((line) => {
      const text = isNewSince(since, line) ? this.answers.saidOn(line) : undefined;
      return text === undefined ? [] : { line, text };
    });
    return matcher.find(said.map(({ text }) => text)).map((found) => said[found]?.line as LogLine);
  }
}
