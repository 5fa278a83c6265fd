import { messageOf, oneLine } from "../format.ts";
import { MAX_PATTERN_LENGTH, PATTERN_TIME_LIMIT_MS } from "../limits.ts";
import { LINE_FEED } from "./batch.ts";
import { analysePattern } from "./pattern-parts.ts";
import { plainRun } from "./terminal-text.ts";
import { TimeLimit } from "./time-limit.ts";

/** Escape, backspace, bell and NUL: what programs print inside a word that reads as whole. */
const WORD_BREAKERS = [0x1b, 0x08, 0x07, 0x00];
/** When candidates are closer than this on average, decoding everything is quicker than picking them out. */
const MIN_CANDIDATE_GAP_BYTES = 400;

export interface MatchOptions {
  literal?: boolean;
  ignoreCase?: boolean;
}

/** A matching line, by its place among the lines that were searched. */
export interface Hit {
  offset: number;
  raw: string;
}

/** A caller's pattern, under the one time limit that grep, ready, wait and alert share. */
export class LineMatcher {
  /** The parameter that carried the pattern, and the pattern, for messages. */
  readonly label: string;
  private readonly regex: RegExp;
  private readonly limit: TimeLimit | undefined;
  /** Finds the words of which a matching line has one. */
  private readonly anyWord: RegExp | undefined;
  /** The same words, where their bytes can be looked for. */
  private readonly wordBytes: Buffer[] | undefined;

  constructor(parameter: string, pattern: string, options: MatchOptions = {}) {
    this.label = `${parameter} /${oneLine(pattern)}/`;
    if (pattern.length > MAX_PATTERN_LENGTH) {
      throw new Error(`${parameter} has ${pattern.length} characters; the limit is ${MAX_PATTERN_LENGTH}. Shorten it.`);
    }
    // Models write "(?i)" as in other dialects.
    const whole = options.literal ? escape(pattern) : pattern.replace(/^\(\?i\)/, "");
    const ignoreCase = options.ignoreCase === true || (!options.literal && whole !== pattern);
    const flags = (ignoreCase ? "i" : "") + (/\\[pPu]\{/.test(whole) ? "u" : "");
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
    this.anyWord =
      words && flags !== "iu" ? new RegExp(words.map(escape).join("|"), ignoreCase ? "gi" : "g") : undefined;
    this.wordBytes = ignoreCase ? undefined : words?.map((word) => Buffer.from(word));
  }

  /** The indexes of the texts that match. Throws if the pattern runs away. */
  find(texts: readonly string[]): number[] {
    const candidates = texts.flatMap((text, index) => (this.mayMatch(text) ? index : []));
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

  /** The matches among whole lines as printed. Where it can, it rules lines out without decoding them. */
  *findInLines(bytes: Buffer | undefined): Generator<Hit> {
    if (!bytes) return;
    const starts = this.candidateStarts(bytes);
    if (starts?.length === 0) return;
    const lineAt = (start: number): string => bytes.toString("utf8", start, bytes.indexOf(LINE_FEED, start));
    const printed = starts?.map(lineAt).join("\n") ?? bytes.toString("utf8", 0, bytes.length - 1);
    const plain = plainRun(printed);
    if (!this.mayMatch(plain)) return;
    const texts = plain.split("\n");
    const found = this.find(texts);
    const raws = found.length > 0 && plain !== printed ? printed.split("\n") : texts;
    let [offset, at] = [0, 0];
    for (const index of found) {
      for (const start = starts?.[index] ?? 0; at < start; offset++) at = bytes.indexOf(LINE_FEED, at) + 1;
      yield { offset: starts ? offset : index, raw: raws[index] as string };
    }
  }

  private mayMatch(text: string): boolean {
    return !this.anyWord || text.search(this.anyWord) >= 0;
  }

  /** Where the lines start that may match, or undefined if all are to be tried. */
  private candidateStarts(bytes: Buffer): number[] | undefined {
    if (!this.anyWord) return undefined;
    const starts = new Set<number>();
    const most = bytes.length / MIN_CANDIDATE_GAP_BYTES;
    const collect = (next: (from: number) => number): boolean => {
      for (let at = next(0); at >= 0; at = next(bytes.indexOf(LINE_FEED, at) + 1)) {
        if (starts.add(at === 0 ? 0 : bytes.lastIndexOf(LINE_FEED, at - 1) + 1).size > most) return false;
      }
      return true;
    };
    const needles = [...WORD_BREAKERS, ...(this.wordBytes ?? [])];
    if (!needles.every((needle) => collect((from) => bytes.indexOf(needle, from)))) return undefined;
    if (!this.wordBytes) {
      const [text, regex] = [bytes.toString("latin1"), this.anyWord];
      if (!collect((from) => ((regex.lastIndex = from), regex.exec(text)?.index ?? -1))) return undefined;
    }
    return [...starts].sort((a, b) => a - b);
  }
}

function escape(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}
