// Reads just enough of a valid regular expression to make a search with it cheap.

interface Term {
  source: string;
  /** Empty, or a quantifier. */
  repeat: string;
  /** The alternatives of a group that must match where it stands. */
  inner?: Term[][];
}

const ATOM = /\\(?:[pPu]\{[^}]*\}|u[\da-fA-F]{4}|x[\da-fA-F]{2}|c[a-zA-Z]|k<[^>]*>|\d+|.)|\[(?:\\.|[^\]\\])*\]|./suy;
const GROUP_START = /\((?:\?(?:<?[=!]|<[^>]*>|[a-z-]*:))?/y;
const QUANTIFIER = /(?:[*+?]|\{\d+(?:,\d*)?\})\??/y;
const MIN_WORD_LENGTH = 2;
const MAX_WORDS = 8;

export interface PatternParts {
  /** Matches the same lines, without the repeats at its ends that would make a miss quadratic. */
  source: string;
  /** A line cannot match unless it contains one of these. */
  words: string[] | undefined;
  canBacktrack: boolean;
}

export function analysePattern(pattern: string, ignoreCase: boolean): PatternParts {
  const alternatives = parse(pattern).map(trimEnds);
  const source = alternatives.map((terms) => terms.map((term) => term.source + term.repeat).join("")).join("|");
  const canBacktrack = alternatives.flat().some(({ source, repeat }) => repeat !== "" || source.startsWith("("));
  return { source, words: requiredWords(alternatives, ignoreCase), canBacktrack };
}

function parse(pattern: string): Term[][] {
  let at = 0;
  const take = (regex: RegExp): string => {
    regex.lastIndex = at;
    const [text = ""] = regex.exec(pattern) ?? [];
    at += text.length;
    return text;
  };
  const alternatives = (): Term[][] => {
    const found: Term[][] = [[]];
    while (at < pattern.length && pattern[at] !== ")") {
      const from = at;
      const opening = take(GROUP_START);
      const inner = opening ? alternatives() : undefined;
      if (opening) at++;
      else take(ATOM);
      const source = pattern.slice(from, at);
      const isPlainGroup = /^\((?:\?:|\?<\w+>)?$/.test(opening);
      if (source === "|") found.push([]);
      else found.at(-1)?.push({ source, repeat: take(QUANTIFIER), inner: isPlainGroup ? inner : undefined });
    }
    return found;
  };
  return alternatives();
}

/** At either end, "x*" changes no answer, and "x+" finds what "x" finds. */
function trimEnds(terms: Term[]): Term[] {
  return terms.flatMap((term, index) => {
    const isAtEnd = index === 0 || index === terms.length - 1;
    // Without the flag "u", a quantifier after an emoji repeats only its second half.
    if (!isAtEnd || /^[(\u{10000}-\u{10ffff}]|^\\[pPu]\{/u.test(term.source)) return term;
    return term.repeat.startsWith("*") ? [] : { ...term, repeat: term.repeat.startsWith("+") ? "" : term.repeat };
  });
}

function requiredWords(alternatives: Term[][], ignoreCase: boolean): string[] | undefined {
  const shortest = (words: string[]): number => Math.min(...words.map((word) => word.length));
  const all: string[] = [];
  for (const terms of alternatives) {
    const choices: string[][] = [];
    let word = "";
    for (const { source, repeat, inner } of terms) {
      const char = /^(?:\\([ -/:-@[-`{-~])|([^\\[(.^$\ufffd]))$/u.exec(source)?.slice(1).join("") ?? "";
      const isRequired = repeat === "" || repeat.startsWith("+");
      const isUsable = char !== "" && isRequired && !(ignoreCase && char > "~");
      if (isUsable) word += char;
      choices.push([word], (isRequired && inner && requiredWords(inner, ignoreCase)) || [""]);
      if (!isUsable || repeat !== "") word = "";
    }
    const best = choices.reduce((a, b) => (shortest(b) > shortest(a) ? b : a), [""]);
    if (shortest(best) < MIN_WORD_LENGTH) return undefined;
    all.push(...best);
  }
  return all.length <= MAX_WORDS ? all : undefined;
}

/** Whether it has an escape that works only with the flag "u". */
export function needsUnicodeFlag(pattern: string): boolean {
  return /\\[pPu]\{/.test(pattern);
}
