/** Past this many fields the rest of a line is compared letter for letter, which bounds memory and hides nothing. */
const MAX_FIELDS_PER_LINE = 200;
const MIN_HEX_ID_LENGTH = 6;
const UUID_LENGTH = 36;
/** A field with more numbers than this is split. */
export const VALUES_PER_FIELD = 2;
/** A stored value has its size above this many bits of its digits, so that sorting values sorts them by size. */
export const DIGIT_BITS = 24;
const DIGIT_MASK = (1 << DIGIT_BITS) - 1;
/** Sizes count doublings. 0 means no value, and an id has a size of its own, below any number's. */
export const ID_SIZE = 1;
const SIZE_OF_ZERO = 2;
const MAX_SIZE = 63;
/** Sizes start at this fraction of one, so that parts of a second have a size too. */
const PARTS_OF_ONE = 1024;

/** The fields of all lines, in flat arrays: an object for each would cost more than the whole digest. */
export interface Fields {
  /** Line `n` has the fields from `first[n]` up to `first[n + 1]`. */
  first: Int32Array;
  /** For each line, a hash of its punctuation and its number of fields. */
  layouts: Int32Array;
  /** For each line, a hash of its layout and its words. */
  shapes: Int32Array;
  /** For each field, a hash of all but its values. */
  words: Int32Array;
  /** For each field, its numbers and ids. */
  values: Int32Array;
  /** Where in its line each field starts. */
  offsets: Uint16Array;
}

const SPACE = 0;
const SEPARATOR = 1;
const JOINER = 2;
const LETTER = 3;
const HEX_LETTER = 4;
const DIGIT = 5;
const ASCII_CLASSES = [/[^!-~]/, /[^\w./@+-]/, /[^a-z\d]/i, /[g-z]/i, /[a-f]/i, /\d/];
const CLASSES = new Uint8Array(0x10000).fill(JOINER);
for (let code = 0; code < 128; code++)
  CLASSES[code] = ASCII_CLASSES.findIndex((pattern) => pattern.test(String.fromCharCode(code)));
const DASH = 45;
const DOT = 46;
const ZERO = 48;

/** Hashes have 30 bits, so that a Map holds them as small integers. */
const HASH_MASK = 0x3fffffff;
const HASH_FACTOR = 0x2c1b3c6d;

export function mix(hash: number, value: number): number {
  const product = Math.imul(Math.imul(hash, 31) + value + 1, HASH_FACTOR);
  return (product ^ (product >>> 15)) & HASH_MASK;
}

/** Splits lines at spaces and punctuation, in one pass. A name or a path, in any script, is one field. */
export function splitFields(texts: readonly string[]): Fields {
  const room = texts.reduce((sum, text) => sum + Math.min(text.length, MAX_FIELDS_PER_LINE), 0);
  const fields = {
    first: new Int32Array(texts.length + 1),
    layouts: new Int32Array(texts.length),
    shapes: new Int32Array(texts.length),
    words: new Int32Array(room),
    values: new Int32Array(room * VALUES_PER_FIELD),
    offsets: new Uint16Array(room),
  };
  texts.forEach((text, line) => scanLine(text, line, fields));
  return fields;
}

/** A hash of the line's shape and its numbers. */
export function hashWithValues(line: number, { first, shapes, values }: Fields): number {
  let hash = shapes[line] ?? 0;
  const end = (first[line + 1] ?? 0) * VALUES_PER_FIELD;
  for (let slot = (first[line] ?? 0) * VALUES_PER_FIELD; slot < end; slot++) hash = mix(hash, values[slot] ?? 0);
  return hash;
}

/** Stores the number `digits / divisor` as a small integer, which cold code handles far faster than a float. */
export function encodeNumber(digits: number, divisor = 1): number {
  const scaled = (digits * PARTS_OF_ONE) / divisor;
  const doublings = scaled < 0x7fffffff ? 32 - Math.clz32(scaled) : Math.log2(scaled) + 1;
  return (Math.min(MAX_SIZE, SIZE_OF_ZERO + doublings) << DIGIT_BITS) | (digits & DIGIT_MASK);
}

// One flat loop: a call for each field slows the first digest, which runs before any of this is optimized.
function scanLine(text: string, line: number, { first, layouts, shapes, words, values, offsets }: Fields): void {
  const classes = CLASSES;
  const length = text.length;
  const from = first[line] ?? 0;
  let field = from;
  let layout = 0;
  let shape = 0;
  let at = 0;
  while (at < length && field - from < MAX_FIELDS_PER_LINE) {
    let code = text.charCodeAt(at);
    let type = classes[code] ?? SPACE;
    if (type < JOINER) {
      // Padding and rulers vary in length.
      if (type === SEPARATOR && (at === 0 || code !== text.charCodeAt(at - 1)))
        layout = ((layout << 5) - layout + code) | 0;
      at++;
      continue;
    }
    offsets[field] = at;
    let word = 0;
    let valueCount = 0;
    while (type >= JOINER) {
      const start = at;
      const joiner = type === JOINER ? code : -1;
      let letters = 0;
      let digits = 0;
      let divisor = 0;
      let digitRuns = 0;
      let isHex = true;
      let previous = SPACE;
      // Reads a run of letters and digits, or of one other character.
      do {
        if (type === DIGIT) {
          if (previous !== DIGIT) digitRuns++;
          digits = digits * 10 + (code - ZERO);
          divisor *= 10;
        } else {
          letters = joiner < 0 ? ((letters << 7) + letters + code) & HASH_MASK : code;
          if (type !== HEX_LETTER) isHex = false;
        }
        previous = type;
        code = ++at < length ? text.charCodeAt(at) : 0;
        if (code === DOT && previous === DIGIT && divisor === 0 && isDigitAt(text, at + 1)) {
          divisor = 1;
          code = text.charCodeAt(++at);
        }
        type = classes[code] ?? SPACE;
      } while (joiner < 0 ? type >= LETTER : code === joiner);

      const isUuid = isHex && at - start === 8 && hasUuidDashes(text, start);
      if (digitRuns > 0 || isUuid) {
        if (valueCount === VALUES_PER_FIELD) {
          at = start;
          break;
        }
        const isId = isUuid || digitRuns > 1 || (isHex && letters !== 0 && at - start >= MIN_HEX_ID_LENGTH);
        values[field * VALUES_PER_FIELD + valueCount++] = isId
          ? (ID_SIZE << DIGIT_BITS) | ((letters ^ digits) & DIGIT_MASK)
          : encodeNumber(digits, divisor || 1);
        letters = isId ? ZERO : letters ^ ZERO;
        if (isUuid) {
          at = start + UUID_LENGTH;
          type = SPACE;
        }
      }
      word = (Math.imul(word, HASH_FACTOR) + letters) & HASH_MASK;
    }
    words[field++] = word;
    shape = (Math.imul(shape, HASH_FACTOR) + word) | 0;
  }
  for (; at < length; at++) layout = ((layout << 5) - layout + text.charCodeAt(at)) | 0;
  layouts[line] = layout = mix(layout, field - from);
  shapes[line] = mix(layout, shape);
  first[line + 1] = field;
}

function isDigitAt(text: string, at: number): boolean {
  return at < text.length && CLASSES[text.charCodeAt(at)] === DIGIT;
}

function hasUuidDashes(text: string, start: number): boolean {
  return start + UUID_LENGTH <= text.length && [8, 13, 18, 23].every((at) => text.charCodeAt(start + at) === DASH);
}
