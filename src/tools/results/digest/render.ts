import type { Digest, DigestOptions } from "./digest.ts";
import type { Selection } from "./select.ts";

/** A gap of fewer characters costs about as much as its note, so its lines are shown. */
const MIN_GAP_CHARS = 40;

/** Writes the chosen lines in their order, with a note for each gap. */
export function render(
  texts: readonly string[],
  selection: Selection,
  count: number,
  lineBytes: number,
  { firstNumber, readCall }: DigestOptions,
): Digest {
  const chosen = new Set(selection.ranked.slice(0, count));
  const left = new Set(selection.ranked.slice(count).filter((line) => !chosen.has(line)));
  const rows: string[] = [];
  const shown: number[] = [];
  let hasNamedCall = false;
  const show = (line: number): void => {
    rows.push(clip(texts[line] ?? "", lineBytes));
    shown.push(firstNumber + line);
  };
  let from = 0;
  for (const line of [...[...chosen].sort((a, b) => a - b), texts.length]) {
    let [chars, cut, errors] = [0, 0, 0];
    for (let hidden = from; hidden < line; hidden++) {
      chars += (texts[hidden]?.length ?? 0) + 1;
      if (left.has(hidden)) cut++;
      if (selection.errors.has(hidden)) errors++;
    }
    if (chars < MIN_GAP_CHARS) for (; from < line; from++) show(from);
    else {
      const [start, end] = [firstNumber + from, firstNumber + line - 1];
      const what = cut ? `lines cut${errors ? `, ${errors} like errors` : ""}` : "similar lines";
      rows.push(`[${line - from} ${what}: ${hasNamedCall ? `${start}-${end}` : readCall(start, end)}]`);
      hasNamedCall = true;
    }
    if (line < texts.length) show(line);
    from = line + 1;
  }
  return { rows, shown };
}

function clip(text: string, maxBytes: number): string {
  if (Buffer.byteLength(text) <= maxBytes) return text;
  const kept = Buffer.from(text)
    .toString("utf8", 0, maxBytes)
    .replace(/\uFFFD$/, "");
  return `${kept}[… ${text.length - kept.length} chars clipped]`;
}
