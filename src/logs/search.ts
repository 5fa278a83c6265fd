import type { LogLine } from "../types.ts";
import { WorkSlice } from "../waiting.ts";
import type { LineMatcher } from "./line-matcher.ts";
import type { LineStore } from "./line-store.ts";

/** Without a pattern, so many lines are decoded at a time. */
const PIECE_LINES = 100;

export interface Search {
  from: number;
  to: number;
  forward: boolean;
  /** Without one, every line is visited. */
  matcher?: LineMatcher | undefined;
  signal?: AbortSignal | undefined;
}

export interface SearchOutcome {
  /** The range within which lines were passed over, because neither memory nor the files hold them. */
  missing?: [number, number];
  /** Whether it looked at lines whose ends were cut off. */
  sawCutLines: boolean;
}

/** Visits the matching lines until `visit` returns false, a batch at a time. A long search pauses for pi. */
export async function search(
  store: LineStore,
  unfinished: () => readonly LogLine[],
  { from, to, forward, matcher, signal }: Search,
  visit: (line: LogLine) => boolean,
): Promise<SearchOutcome> {
  let missing: [number, number] | undefined;

  /** The range of the piece that holds this line, and its lines that match. */
  function pieceAt(number: number, low: number, high: number): [number, number, LogLine[]] {
    if (number > store.count) {
      const lines = unfinished().filter((line) => line.number >= low && line.number <= high);
      return [
        Math.max(low, store.count + 1),
        high,
        matcher?.find(lines.map(({ text }) => text)).map((index) => lines[index] as LogLine) ?? lines,
      ];
    }
    const batch = store.batchAt(number);
    const reach = matcher || !batch.bytes ? Infinity : PIECE_LINES - 1;
    const [first, last] = [
      Math.max(low, batch.firstNumber, number - reach),
      Math.min(high, batch.lastNumber, number + reach),
    ];
    if (!batch.bytes) {
      missing = [Math.min(first, missing?.[0] ?? first), Math.max(last, missing?.[1] ?? last)];
      return [first, last, []];
    }
    return [first, last, store.complete(matcher?.findInBatch(batch, first, last) ?? batch.decode(first, last))];
  }

  const slice = new WorkSlice();
  let [low, high, wantsMore] = [Math.max(1, from), to, true];
  while (wantsMore && low <= high) {
    const [first, last, lines] = pieceAt(forward ? low : high, low, high);
    for (const line of forward ? lines : lines.reverse()) if (!(wantsMore = visit(line))) break;
    if (forward) low = last + 1;
    else high = first - 1;
    if (!wantsMore || low > high || !slice.isSpent) continue;
    await slice.next();
    if (signal?.aborted) throw new Error("The search was interrupted.");
  }
  const [seenFrom, seenTo] = forward ? [from, low - 1] : [high + 1, to];
  return { missing, sawCutLines: store.index.hasCutLines(Math.max(1, seenFrom), Math.min(seenTo, store.count)) };
}
