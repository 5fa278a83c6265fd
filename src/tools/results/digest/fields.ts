/** Past this many fields the rest of a line is compared letter for letter, which bounds memory and hides nothing. */
const MAX_FIELDS_PER_LINE = 200;
const MIN_HEX_ID_LENGTH = 6;
const UUID_LENGTH = 36;
/** A field with more numbers than this is split. */
export const VALUES_PER_FIELD = 2;
/** Stored numbers are raised by this, so that 0 can mean none. */
export const VALUE_BIAS = 2 ** -10;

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
  /** For each field, its numbers. An id has a negative hash instead, since it has no size. */
  values: Float64Array;
  /** Where in its line each field starts. */
  offsets: Uint16Array;
}

const [SPACE, SEPARATOR, JOINER, LETTER, HEX_LETTER, DIGIT] = [0, 1, 2, 3, 4, 5];
const ASCII_CLASSES = [/[^!-~]/, /[^\w./@+-]/, /[^a-z\d]/i, /[g-z]/i, /[a-f]/i, /\d/];
const CLASSES = new Uint8Array(0x10000).fill(JOINER);
for (let code = 0; code < 128; code++)
  CLASSES[code] = ASCII_CLASSES.findIndex((pattern) => pattern.test(String.fromCharCode(code)));
const [DASH, DOT, ZERO] = [45, 46, 48];

/** Hashes have 30 bits, so that a Map holds them as small integers. */
export function mix(hash: number, value: number): number {
  const product = Math.imul(Math.imul(hash, 31) + value + 1, 0x2c1b3c6d);
  return (product ^ (product >>> 15)) & 0x3fffffff;
}

/** Splits lines at spaces and punctuation, in one pass. A name or a path, in any script, is one field. */
export function splitFields(texts: readonly string[]): Fields {
  const room = texts.reduce((sum, text) => sum + Math.min(text.length, MAX_FIELDS_PER_LINE), 0);
  const fields = {
    first: new Int32Array(texts.length + 1),
    layouts: new Int32Array(texts.length),
    shapes: new Int32Array(texts.length),
    words: new Int32Array(room),
    values: new Float64Array(room * VALUES_PER_FIELD),
    offsets: new Uint16Array(room),
  };
  texts.forEach((text, line) => scanLine(text, line, fields));
  return fields;
}

/** A hash of the line's shape and its numbers. */
export function hashWithValues(line: number, { first, shapes, values }: Fields): number {
  const own = values.subarray((first[line] ?? 0) * VALUES_PER_FIELD, (first[line + 1] ?? 0) * VALUES_PER_FIELD);
  return own.reduce((hash, value) => mix(hash, value / VALUE_BIAS), shapes[line] ?? 0);
}

function scanLine(text: string, line: number, fields: Fields): void {
  const from = fields.first[line] ?? 0;
  let field = from;
  let layout = 0;
  let shape = 0;
  let at = 0;
  while (at < text.length) {
    const code = text.charCodeAt(at);
    const type = CLASSES[code] ?? SPACE;
    if (field - from === MAX_FIELDS_PER_LINE) layout = (Math.imul(layout, 31) + code) | 0;
    else if (type >= JOINER) {
      at = scanField(text, at, field, fields);
      shape = mix(shape, fields.words[field++] ?? 0);
      continue;
    } else if (type === SEPARATOR && (at === 0 || code !== text.charCodeAt(at - 1))) layout = mix(layout, code);
    at++;
  }
  fields.layouts[line] = layout = mix(layout, field - from);
  fields.shapes[line] = mix(layout, shape);
  fields.first[line + 1] = field;
}

/** Returns where the field ends. */
function scanField(text: string, from: number, field: number, { words, values, offsets }: Fields): number {
  let word = 0;
  let valueCount = 0;
  let at = from;
  while (at < text.length) {
    const start = at;
    let code = text.charCodeAt(at);
    let type = CLASSES[code] ?? SPACE;
    if (type < JOINER) break;
    if (type === JOINER) {
      // Rulers and progress bars vary in length.
      if (at++ === from || code !== text.charCodeAt(start - 1)) word = mix(word, code);
      continue;
    }
    let letters = 0;
    let value = 0;
    let divisor = 0;
    let digitRuns = 0;
    let inDigits = false;
    let isHex = true;
    for (; at < text.length; at++) {
      code = text.charCodeAt(at);
      type = CLASSES[code] ?? SPACE;
      if (type === DIGIT) {
        if (!inDigits) digitRuns++;
        inDigits = true;
        value = value * 10 + code - ZERO;
        divisor *= 10;
      } else if (type >= LETTER) {
        letters = (Math.imul(letters, 31) + code) | 0;
        if (type === LETTER) isHex = false;
        inDigits = false;
      } else if (code === DOT && inDigits && divisor === 0 && isDigitAt(text, at + 1)) divisor = 1;
      else break;
    }
    const isUuid = isHex && at - start === 8 && hasUuidDashes(text, start);
    if (digitRuns > 0 || isUuid) {
      if (valueCount === VALUES_PER_FIELD) {
        at = start;
        break;
      }
      const isId = isUuid || digitRuns > 1 || (isHex && letters !== 0 && at - start >= MIN_HEX_ID_LENGTH);
      values[field * VALUES_PER_FIELD + valueCount++] = isId
        ? -1 - mix(letters, value)
        : value / (divisor || 1) + VALUE_BIAS;
      letters = isId ? ZERO : letters ^ ZERO;
      if (isUuid) at = start + UUID_LENGTH;
    }
    word = mix(word, letters);
  }
  words[field] = word;
  offsets[field] = from;
  return at;
}

function isDigitAt(text: string, at: number): boolean {
  return at < text.length && CLASSES[text.charCodeAt(at)] === DIGIT;
}

function hasUuidDashes(text: string, start: number): boolean {
  return start + UUID_LENGTH <= text.length && [8, 13, 18, 23].every((at) => text.charCodeAt(start + at) === DASH);
}
