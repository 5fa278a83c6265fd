import { messageOf, oneLine } from "../format.ts";
import { MAX_PATTERN_LENGTH, PATTERN_TIME_LIMIT_MS } from "../limits.ts";
import { LINE_FEED, type Batch, type DecodedLine } from "./batch.ts";
import { needsUnicodeFlag, analysePattern } from "./pattern-parts.ts";
import { plainRun } from "./terminal-text.ts";
import { TimeLimit } from "./time-limit.ts";
import { WordFinder, escapeRegex } from "./word-finder.ts";

export interface MatchOptions {
  literal?: boolean;
  ignoreCase?: boolean;
}

/** A caller's pattern, under the one time limit that grep, ready, wait and alert share. */
export class LineMatcher {
  /** The parameter that carried the pattern, and the pattern, for messages. */
  readonly label: string;
  private readonly regex: RegExp;
  private readonly limit: TimeLimit | undefined;
  /** For the words of which a matching line has one. */
  private readonly words: WordFinder | undefined;

  constructor(parameter: string, pattern: string, options: MatchOptions = {}) {
    this.label = `${parameter} /${oneLine(pattern)}/`;
    if (pattern.length > MAX_PATTERN_LENGTH) {
      throw new Error(`${parameter} has ${pattern.length} characters; the limit is ${MAX_PATTERN_LENGTH}. Shorten it.`);
    }
    // Models write "(?i)" as in other dialects.
    const whole = options.literal ? escapeRegex(pattern) : pattern.replace(/^\(\?i\)/, "");
    const ignoreCase = options.ignoreCase === true || (!options.literal && whole !== pattern);
    const flags = (ignoreCase ? "i" : "") + (needsUnicodeFlag(whole) ? "u" : "");
    try {
      RegExp(whole, flags);
    } catch (error) {
      const reason = messageOf(error).split(": ").at(-1) ?? "";
      const fix = parameter === "grep" ? "Fix it, or set grepLiteral" : "Fix it, or escape special characters with \\";
      throw new Error(`${this.label} is an invalid regex: ${reason}. ${fix}.`, { cause: error });
    }
    const { source, words, canBacktrack } = analysePattern(whole, ignoreCase);
    this.regex = new RegExp(source, `s${flags}`);
    this.limit = canBacktrack ? new TimeLimit() : undefined;
    this.words = words && flags !== "iu" ? new WordFinder(words, ignoreCase) : undefined;
  }

  /** The indexes of the texts that match. Throws if the pattern runs away. */
  find(texts: readonly string[]): number[] {
    const candidates: number[] = [];
    texts.forEach((text, index) => (!this.limit || this.mayMatch(text)) && candidates.push(index));
    let found: number[] = [];
    const work = (): void => void (found = candidates.filter((index) => this.regex.test(texts[index] as string)));
    if (!this.limit || candidates.length === 0) work();
    else if (
      !this.limit.run(
        work,
        texts.reduce((chars, text) => chars + text.length + 1, 0),
      )
    ) {
      throw new Error(
        `${this.label} took too long (over ${PATTERN_TIME_LIMIT_MS} ms) and was stopped. ` +
          "Use a simpler pattern, without nested or adjacent repeats.",
      );
    }
    return found;
  }

  /** The matches among these lines of a batch. Where it can, it rules lines out without decoding them. */
  findInBatch(batch: Batch, from: number, to: number): DecodedLine[] {
    const bytes = batch.slice(from, to);
    const starts = bytes && this.words?.lineStarts(bytes);
    if (!bytes || starts?.length === 0) return [];
    const lineAt = (start: number): string => bytes.toString("utf8", start, bytes.indexOf(LINE_FEED, start));
    const printed = starts?.map(lineAt).join("\n") ?? batch.printed(from, to);
    const plain = plainRun(printed);
    if (!this.mayMatch(plain)) return [];
    const texts = plain.split("\n");
    const found = this.find(texts);
    const raws = found.length > 0 && plain !== printed ? printed.split("\n") : texts;
    return found.map((index) => ({
      number: starts ? batch.numberAt(from, starts[index] as number) : from + index,
      raw: raws[index] as string,
      text: texts[index] as string,
    }));
  }

  private mayMatch(text: string): boolean {
    return this.words?.isIn(text) ?? true;
  }
}
