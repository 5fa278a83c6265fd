const LINE_FEED = 0x0a;
/** Escape, backspace, bell and NUL: what programs print inside a word that reads as whole. */
const WORD_BREAKERS = [0x1b, 0x08, 0x07, 0x00];
const CSI = String.raw`\[[0-?]*[@-~]`;
/** When candidates are closer than this on average, decoding everything is quicker than picking them out. */
const MIN_CANDIDATE_GAP_BYTES = 400;
/** A search is worth tuning to its log once it has gone through this much. */
const TUNE_AFTER_BYTES = 1024 * 1024;
const SAMPLE_BYTES = 4096;
const MIN_NEEDLE_BYTES = 4;

/** Finds, in bytes as they were printed, the lines that may contain one of some words. */
export class WordFinder {
  private readonly inText: RegExp;
  /** Sees through colours, on bytes that are read as Latin-1. */
  private readonly inBytes: RegExp;
  /** Quicker still, unless case is ignored or the log is full of colours. */
  private needles: Buffer[] | undefined;
  private bytesSeen = 0;

  constructor(words: string[], ignoreCase: boolean) {
    const flags = ignoreCase ? "gi" : "g";
    const asBytes = (char: string): string => escapeRegex(Buffer.from(char).toString("latin1"));
    const coloured = words.map((word) => Array.from(word, asBytes).join(`(?:\\x1b${CSI})*`));
    this.inText = new RegExp(words.map(escapeRegex).join("|"), flags);
    this.inBytes = new RegExp([...coloured, `\\x1b(?!${CSI})`, "[\\0\\x07\\x08]"].join("|"), flags);
    this.needles = ignoreCase ? undefined : words.map((word) => Buffer.from(word));
  }

  isIn(plainText: string): boolean {
    return plainText.search(this.inText) >= 0;
  }

  /** Where those lines start, or undefined if they are so many that all should be tried. */
  lineStarts(bytes: Buffer): number[] | undefined {
    const wasTuned = this.bytesSeen > TUNE_AFTER_BYTES;
    this.bytesSeen += bytes.length;
    if (!wasTuned && this.bytesSeen > TUNE_AFTER_BYTES)
      this.needles = this.needles?.map((word) => rarestEnding(word, bytes));
    const byNeedles =
      this.needles &&
      collect(
        bytes,
        [...WORD_BREAKERS, ...this.needles].map((needle) => (from) => bytes.indexOf(needle, from)),
      );
    if (byNeedles) return byNeedles;
    const [text, regex] = [bytes.toString("latin1"), this.inBytes];
    return collect(bytes, [(from) => ((regex.lastIndex = from), regex.exec(text)?.index ?? -1)]);
  }
}

export function escapeRegex(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

/** Each search gives its next find from an offset on, or -1. */
function collect(bytes: Buffer, searches: ((from: number) => number)[]): number[] | undefined {
  const starts = new Set<number>();
  for (const next of searches) {
    for (let at = next(0); at >= 0; at = next(bytes.indexOf(LINE_FEED, at) + 1)) {
      starts.add(at === 0 ? 0 : bytes.lastIndexOf(LINE_FEED, at - 1) + 1);
      if (starts.size * MIN_CANDIDATE_GAP_BYTES > bytes.length) return undefined;
    }
  }
  return [...starts].sort((a, b) => a - b);
}

/** `indexOf` stops at each byte that equals a needle's first, so a word is looked for from its rarest byte on. */
function rarestEnding(word: Buffer, log: Buffer): Buffer {
  const counts = new Uint16Array(256);
  for (const byte of log.subarray(0, SAMPLE_BYTES)) counts[byte] = (counts[byte] as number) + 1;
  const firstBytes = word.subarray(0, Math.max(1, word.length + 1 - MIN_NEEDLE_BYTES));
  const frequencies = Array.from(firstBytes, (byte) => counts[byte] as number);
  return word.subarray(frequencies.indexOf(Math.min(...frequencies)));
}
