/* eslint-disable no-control-regex -- colours are escapes */

const COLOUR = /\x1b\[([\d;:]{0,64})m/g;
const CODE = /[345]8;5;\d+|[345]8;2;\d+;\d+;\d+|[\d:]+/g;
const [FOREGROUND, BACKGROUND] = [39, 49];

/** A range of offsets in text without its colours. */
export type Span = [from: number, to: number];

/** One escape for the colours and styles that this text leaves on. */
export function openColours(text: string): string {
  const open = new Map<number, string>();
  for (const [, codes] of text.matchAll(COLOUR)) {
    for (const code of codes?.match(CODE) ?? ["0"]) {
      const value = Number.parseInt(code);
      const closer = closerOf(value);
      if (value === 0) open.clear();
      else if (value === closer) open.delete(closer);
      else if (closer) open.set(closer, code);
    }
  }
  return open.size > 0 ? `\x1b[${[...open.values()].join(";")}m` : "";
}

/** Draws these spans, which must be in order, in inverse video. The other colours stay. */
export function invert(text: string, spans: readonly Span[]): string {
  let offset = 0;
  return text.replace(/\x1b\[[\d;:]*m|([^\x1b]+)/g, (whole, piece: string | undefined) => {
    if (!piece) return whole;
    const start = offset;
    offset += piece.length;
    let [marked, done] = ["", 0];
    for (const [from, to] of spans.filter((span) => span[0] < offset && span[1] > start)) {
      const begin = Math.max(0, from - start);
      marked += `${piece.slice(done, begin)}\x1b[7m${piece.slice(begin, (done = to - start))}\x1b[27m`;
    }
    return marked + piece.slice(done);
  });
}

/** The code that ends what this code begins. */
function closerOf(code: number): number | undefined {
  if (code <= 9) return Math.max(22, code + 20);
  if (code >= 22 && code <= 29) return code;
  const tens = Math.floor(code / 10);
  if (tens === 3 || tens === 9) return FOREGROUND;
  return tens === 4 || tens === 10 ? BACKGROUND : undefined;
}
