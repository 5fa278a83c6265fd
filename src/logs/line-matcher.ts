import { Script, createContext, type Context } from "node:vm";
import { messageOf, oneLine } from "../format.ts";
import { MAX_PATTERN_LENGTH, PATTERN_TIME_LIMIT_MS } from "../limits.ts";

/** A sound pattern needs a small part of this, so only a slow one runs into debt. */
const FAIR_MS_PER_CHAR = 0.0005;
/** The share of the time between searches that pays debt off. */
const FORGIVEN_SHARE = 0.1;

/** What could match a line feed, or fail at one. Without these, a pattern finds in a run of lines what it finds in each. */
const MINDS_LINE_FEEDS = /\\[^dwbBS\W]|\[\^|\(\?(?:<?!|[-ims])|[\0-\n]|\\b-/;

const call = new Script("work()");
let context: Context | undefined;

export interface MatchOptions {
  literal?: boolean;
  ignoreCase?: boolean;
}

/** A caller's pattern, under the one time limit that grep, ready, wait and alert share. */
export class LineMatcher {
  /** The parameter that carried the pattern, and the pattern, for messages. */
  readonly label: string;
  private readonly regex: RegExp;
  private readonly runRegex: RegExp | undefined;
  private readonly canBacktrack: boolean;
  /** Time spent beyond the fair share. It catches a pattern that is slow on every line and runs away on none. */
  private debtMs = 0;
  private lastSearchAt = 0;

  constructor(parameter: string, pattern: string, { literal = false, ignoreCase = false }: MatchOptions = {}) {
    this.label = `${parameter} /${oneLine(pattern)}/`;
    if (pattern.length > MAX_PATTERN_LENGTH) {
      throw new Error(`${parameter} has ${pattern.length} characters; the limit is ${MAX_PATTERN_LENGTH}. Shorten it.`);
    }
    this.canBacktrack = !literal && /[*+?{(]/.test(pattern);
    try {
      this.regex = compile(literal ? pattern.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&") : pattern, ignoreCase);
    } catch (error) {
      const reason = messageOf(error).split(": ").at(-1) ?? "";
      const fix = parameter === "grep" ? "Fix it, or set grepLiteral" : "Fix it, or escape special characters with \\";
      throw new Error(`${this.label} is an invalid regex: ${reason}. ${fix}.`, { cause: error });
    }
    const { source, flags } = this.regex;
    if (!MINDS_LINE_FEEDS.test(source)) this.runRegex = new RegExp(source, flags.replace("s", "m"));
  }

  /** The indexes of the first `limit` texts that match. Throws if the pattern runs away. */
  find(texts: readonly string[], limit: number = Infinity): number[] {
    return this.search(this.regex, texts, limit);
  }

  /** `find` for runs of lines that are joined by line feeds. Where it can, it rules them out without splitting them. */
  findInRuns(runs: readonly string[], limit: number): number[] {
    const { runRegex } = this;
    // Only without the flag "s" does "." stay within a line, but then it also stops at Unicode's separators.
    const canRuleOut = runRegex && !runs.some((run) => run.includes("\u2028") || run.includes("\u2029"));
    if (runs.length === 0 || (canRuleOut && this.search(runRegex, runs, 1).length === 0)) return [];
    return this.find(runs.join("\n").split("\n"), limit);
  }

  private search(regex: RegExp, texts: readonly string[], limit: number): number[] {
    const found: number[] = [];
    const work = (): void => {
      found.length = 0;
      for (let index = 0; index < texts.length && found.length < limit; index++) {
        if (regex.test(texts[index] as string)) found.push(index);
      }
    };
    if (this.canBacktrack) this.runLimited(work, texts);
    else work();
    return found;
  }

  private runLimited(work: () => void, texts: readonly string[]): void {
    this.debtMs = Math.max(0, this.debtMs - (performance.now() - this.lastSearchAt) * FORGIVEN_SHARE);
    // The time limit goes by the clock, so a search that was mostly kept off the CPU gets a second try.
    const isDone = this.attempt(work) || (this.debtMs < PATTERN_TIME_LIMIT_MS / 2 && this.attempt(work));
    if (!isDone) {
      throw new Error(
        `${this.label} took too long (over ${PATTERN_TIME_LIMIT_MS} ms) and was stopped. ` +
          "Use a simpler pattern, without nested or adjacent repeats.",
      );
    }
    this.lastSearchAt = performance.now();
    this.debtMs -= texts.reduce((chars, text) => chars + text.length + 1, 0) * FAIR_MS_PER_CHAR;
  }

  /** Gives whether the work ended in the time that is left. Waiting for a busy machine adds no debt. */
  private attempt(work: () => void): boolean {
    const cpuBefore = process.cpuUsage();
    let workMs = Infinity;
    // V8 takes a function that is written straight into a property for long-lived, and would keep the texts with it.
    const timedWork = (): void => {
      const began = performance.now();
      work();
      workMs = performance.now() - began;
    };
    context ??= createContext();
    context.work = timedWork;
    try {
      call.runInContext(context, { timeout: Math.max(1, Math.ceil(PATTERN_TIME_LIMIT_MS - this.debtMs)) });
    } catch {
      // The limit can also strike just after the work, so `workMs` decides.
    }
    context.work = undefined;
    const { user, system } = process.cpuUsage(cpuBefore);
    this.debtMs += Math.min(workMs, (user + system) / 1000);
    return workMs < Infinity;
  }
}

function compile(pattern: string, ignoreCase: boolean): RegExp {
  // Models write "(?i)" as in other dialects. A leading ".*" changes no answer, and makes a miss quadratic.
  const [lead = "", inlineFlag] = /^(\(\?i\))?(?:\.\*\??(?![*+?{]))?/.exec(pattern) ?? [];
  const flags = (ignoreCase || inlineFlag ? "i" : "") + (/\\[pPu]\{/.test(pattern) ? "u" : "");
  return new RegExp(pattern.slice(lead.length), `s${flags}`);
}
