/** Past this many tokens the rest of a line is compared letter for letter, which bounds memory and hides nothing. */
const MAX_TOKENS_PER_LINE = 256;
const MIN_HEX_ID_LENGTH = 6;
const UUID_LENGTH = 36;

/** What `words` holds for a number or an id. Hashes of real words are odd. */
export const VALUE = 0;

/** The tokens of all lines, in flat arrays: an object for each would cost more than the whole digest. */
export interface Tokens {
  /** Line `n` has the tokens from `first[n]` up to `first[n + 1]`. */
  first: Int32Array;
  /** For each line, a hash of all but its values and spacing. */
  shapes: Int32Array;
  /** For each line, a hash of what lies between its tokens. */
  frames: Int32Array;
  words: Int32Array;
  /** A number's value. An id has a negative hash, since it has no size. */
  values: Float64Array;
  /** Where in its line each token starts. */
  offsets: Uint16Array;
}

const [SPACE, SEPARATOR, JOINER, LETTER, HEX_LETTER, DIGIT] = [0, 1, 2, 3, 4, 5];
const CLASS_PATTERNS = [/[^!-~]/, /[^\w./@+-]/, /[^a-z\d]/i, /[g-z]/i, /[a-f]/i, /\d/];
const CLASSES = new Uint8Array(0x10000).fill(JOINER);
for (let code = 0; code < 128; code++)
  CLASSES[code] = CLASS_PATTERNS.findIndex((pattern) => pattern.test(String.fromCharCode(code)));
const [DASH, DOT, ZERO] = [45, 46, 48];

/** Hashes have 30 bits, so that a Map holds them as small integers. */
export function mix(hash: number, value: number): number {
  const product = Math.imul(hash ^ value, 0x2c1b3c6d) + 1;
  return (product ^ (product >>> 15)) & 0x3fffffff;
}

/** Splits lines into words (names and paths, in any script) and values (numbers and ids). */
export function tokenize(texts: readonly string[]): Tokens {
  const room = texts.reduce((sum, text) => sum + Math.min(text.length, MAX_TOKENS_PER_LINE + 1), 0);
  const tokens = {
    first: new Int32Array(texts.length + 1),
    shapes: new Int32Array(texts.length),
    frames: new Int32Array(texts.length),
    words: new Int32Array(room),
    values: new Float64Array(room),
    offsets: new Uint16Array(room),
  };
  texts.forEach((text, line) => scanLine(text, line, tokens));
  return tokens;
}

function scanLine(text: string, line: number, { first, shapes, frames, words, values, offsets }: Tokens): void {
  const from = first[line] ?? 0;
  let count = from;
  let frame = 0;
  let at = 0;
  let inWord = false;
  while (at < text.length && count - from < MAX_TOKENS_PER_LINE) {
    const start = at;
    const code = text.charCodeAt(at++);
    const type = CLASSES[code] ?? SPACE;
    let letters = code;
    let digitRuns = 0;
    let value = 0;
    if (type < LETTER) {
      if (type !== JOINER) inWord = false;
      // Padding, rulers and progress bars vary in length.
      if (type === SPACE || (start > 0 && code === text.charCodeAt(start - 1))) continue;
      if (type === SEPARATOR) {
        frame = (Math.imul(frame, 31) + code) | 0;
        continue;
      }
    } else {
      let isHex = true;
      let inDigits = false;
      let fraction = 0;
      letters = 0;
      for (at = start; at < text.length; at++) {
        const next = text.charCodeAt(at);
        const nextType = CLASSES[next] ?? SPACE;
        if (nextType === DIGIT) {
          if (!inDigits) digitRuns++;
          inDigits = true;
          value = value * 10 + next - ZERO;
          fraction *= 10;
        } else if (nextType >= LETTER) {
          letters = (Math.imul(letters, 31) + next) | 0;
          isHex &&= nextType === HEX_LETTER;
          inDigits = false;
        } else if (next === DOT && inDigits && fraction === 0 && CLASSES[text.charCodeAt(at + 1)] === DIGIT)
          fraction = 1;
        else break;
      }
      if (fraction > 0) value /= fraction;
      const isUuid = isHex && at - start === 8 && hasUuidDashes(text, start);
      if (isUuid) at = start + UUID_LENGTH;
      if (isUuid || digitRuns > 1 || (isHex && letters !== 0 && digitRuns > 0 && at - start >= MIN_HEX_ID_LENGTH)) {
        value = -1 - mix(letters, value);
        letters = 0;
        digitRuns = 1;
      }
    }
    if (letters !== 0) {
      if (!inWord) offsets[count++] = start;
      words[count - 1] = mix((words[count - 1] ?? 0) << 1, letters) | 1;
      inWord = true;
    }
    if (digitRuns > 0) {
      offsets[count] = start;
      values[count++] = value;
      inWord = false;
    }
  }
  for (; at < text.length; at++) frame = (Math.imul(frame, 31) + text.charCodeAt(at)) | 0;
  let shape = mix(0, frame);
  frames[line] = shape;
  for (let token = from; token < count; token++) shape = mix(shape, words[token] ?? 0);
  shapes[line] = shape;
  first[line + 1] = count;
}

function hasUuidDashes(text: string, start: number): boolean {
  if (start + UUID_LENGTH > text.length) return false;
  for (let dash = start + 8; dash <= start + 23; dash += 5) if (text.charCodeAt(dash) !== DASH) return false;
  return true;
}
