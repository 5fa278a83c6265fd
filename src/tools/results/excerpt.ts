import { setImmediate as nextTurn } from "node:timers/promises";
import { DIGEST_BYTES, DIGEST_PART_BYTES, MAX_DIGEST_PARTS, MAX_LOG_ENTRIES } from "../../limits.ts";
import { isNewSince, type LogPosition } from "../../logs/log-position.ts";
import type { LogReader } from "../../logs/process-log.ts";
import type { Run } from "../../process/run.ts";
import { digest, type Digest } from "./digest/digest.ts";

/** First and last line numbers. It is empty if the first is larger. */
export type Range = [from: number, to: number];

export interface ExcerptOptions {
  maxBytes?: number;
  /** The number of a line that must be shown. */
  keep?: number | undefined;
}

export const readCall = (from: number, to: number): string => `process_logs start=${from} end=${to}`;

/** From the first line that is new to the last. A screen is shown from its first change down, a menu from its question, and a full screen whole. */
export function unreadRange({ log, definition, question }: Run, since: LogPosition): Range {
  let [from, to] = [Math.min(since.finished, log.finished) + 1, log.last];
  while (from <= to && !isNewSince(since, log.line(from))) from++;
  while (!definition.tty && to > from && !isNewSince(since, log.line(to))) to--;
  const top = log.fullScreenFrom ?? (definition.tty ? question?.line?.number : undefined) ?? from;
  return [from <= to ? Math.min(from, top) : from, to];
}

export function rangeHeading([from, to]: Range): string {
  return from === to ? `line ${from}` : `lines ${from}-${to}`;
}

/** A digest of as much of the range's end as can be read at one go. */
export function excerptOfEnd(run: Run, range: Range, options: ExcerptOptions): Digest {
  const [from, to] = range;
  const part = readPart(run, range);
  return joinParts([digestPart(part, options)], from, to + 1 - part.texts.length);
}

/** A digest of a range. A long one is taken in parts, between which pi runs; the newest part is read first, and at once. */
export async function excerpt(
  run: Run,
  [from, to]: Range,
  { maxBytes = DIGEST_BYTES, keep }: ExcerptOptions = {},
): Promise<Digest> {
  const digests: Digest[] = [];
  let [end, bytesLeft] = [to, maxBytes];
  while (end >= Math.max(from, digests.length > 0 ? run.log.oldest : 1) && digests.length < MAX_DIGEST_PARTS) {
    if (digests.length > 0) await nextTurn();
    const part = readPart(run, [from, end]);
    const partsLeft = Math.min(MAX_DIGEST_PARTS - digests.length, Math.ceil((end + 1 - from) / part.texts.length));
    const share = Math.floor(bytesLeft / (digests.length === 0 ? Math.min(partsLeft, 2) : partsLeft));
    digests.unshift(digestPart(part, { maxBytes: share, keep }));
    bytesLeft -= Buffer.byteLength(digests[0]?.rows.join("\n") ?? "");
    end = part.firstNumber - 1;
  }
  return joinParts(digests, from, end + 1);
}

interface Part {
  firstNumber: number;
  texts: string[];
}

function readPart({ log, definition }: Run, [from, to]: Range): Part {
  const texts = log.lastTexts(Math.max(from, to + 1 - MAX_LOG_ENTRIES), to, DIGEST_PART_BYTES);
  const firstNumber = to + 1 - texts.length;
  for (const number of definition.tty ? [] : [from, ...log.unfinished.map((line) => line.number)]) {
    if (number >= firstNumber && number <= to) texts[number - firstNumber] = withoutOldPrompt(log, number);
  }
  return { firstNumber, texts };
}

/** On pipes no Enter is echoed, so a reply goes on where the prompt stopped. */
function withoutOldPrompt(log: LogReader, number: number): string {
  const line = log.line(number);
  return log.saidOn(line) ?? line.text;
}

function digestPart({ firstNumber, texts }: Part, { maxBytes, keep }: ExcerptOptions): Digest {
  return digest(texts, { firstNumber, maxBytes, keep: keep === undefined ? [] : [keep], readCall });
}

function joinParts(digests: Digest[], from: number, firstDigested: number): Digest {
  const gap =
    from < firstDigested
      ? [`[Lines ${from}-${firstDigested - 1} were not looked at: ${readCall(from, firstDigested - 1)}, or grep]`]
      : [];
  return { rows: [...gap, ...digests.flatMap(({ rows }) => rows)], shown: digests.flatMap(({ shown }) => shown) };
}
