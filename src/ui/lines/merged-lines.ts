import { isSameLine, type Entry, type Lines } from "./run-lines.ts";

/** Within this distance the newest edge is preferred, so that one screenful is merged in one direction. */
const NEARBY_LINES = 500;

/** A place from which the merge goes on in one direction. */
interface Edge {
  step: 1 | -1;
  /** The merged index that it gives next. */
  index: number;
  /** For each source, the index of the line that it offers next, and that line. */
  next: number[];
  heads?: (Entry | undefined)[];
}

/**
 * Several logs as one, by wall-clock time. Only the lines that are asked for are merged: from either end, or from an
 * entry that `indexOf` has found. It is a snapshot, so make a new one for each frame.
 */
export class MergedLines implements Lines {
  readonly count: number;
  private readonly sources: readonly Lines[];
  private readonly counts: number[];
  private readonly known = new Map<number, { entry: Entry; before: number[] }>();
  private readonly edges: Edge[];

  constructor(sources: readonly Lines[]) {
    this.sources = sources;
    this.counts = sources.map(({ count }) => count);
    this.count = sum(this.counts);
    this.edges = [backwardFrom(this.counts), forwardFrom(sources.map(() => 0))];
  }

  at(index: number): Entry {
    const known = this.known.get(index);
    if (known) return known.entry;
    const distance = (edge: Edge): number => (index - edge.index) * edge.step;
    const facing = this.edges.filter((edge) => distance(edge) >= 0);
    const edge =
      facing.find((each) => distance(each) < NEARBY_LINES) ?? facing.sort((a, b) => distance(a) - distance(b))[0];
    while (edge && distance(edge) >= 0) this.advance(edge);
    return this.known.get(index)?.entry as Entry;
  }

  /** Times can be out of order, so a search by time alone could send a scrolling reader round in a circle. */
  pin(index: number): Entry {
    const entry = this.at(index);
    const before = this.known.get(index)?.before ?? [];
    return {
      ...entry,
      after: new Map(this.sources.map((source, rank) => [source, this.peek(rank, (before[rank] ?? 0) - 1)])),
    };
  }

  indexOf(entry: Entry): number {
    for (const [index, known] of this.known) if (isSameLine(known.entry, entry)) return index;
    const own = this.sources.findIndex((_, rank) => this.peek(rank, (this.counts[rank] ?? 0) - 1)?.run === entry.run);
    const before = this.sources.map((source, rank) => {
      if (rank === own) return source.indexOf(entry);
      const last = entry.after?.get(source);
      if (entry.after?.has(source)) return last ? source.indexOf({ ...last, number: last.number + 1 }) : 0;
      return countWhile(source, ({ time }) => time < entry.time || (time === entry.time && rank < own));
    });
    const found = this.peek(own, before[own] ?? -1);
    const isThere = found !== undefined && isSameLine(found, entry);
    if (isThere) this.known.set(sum(before), { entry: found, before });
    this.edges.unshift(
      forwardFrom(before.map((count, rank) => count + Number(isThere && rank === own))),
      backwardFrom(before),
    );
    return sum(before);
  }

  private advance(edge: Edge): void {
    const { step, next } = edge;
    const heads = (edge.heads ??= next.map((index, rank) => this.peek(rank, index)));
    let [best, bestTime] = [0, Infinity];
    for (const [rank, head] of heads.entries()) {
      const time = head ? head.time * step : NaN;
      // Of lines with the same time, that of the earlier process comes first.
      if (time < bestTime || (time === bestTime && step < 0)) [best, bestTime] = [rank, time];
    }
    const before = next.map((index, rank) => (step < 0 && rank !== best ? index + 1 : index));
    if (!this.known.has(edge.index)) this.known.set(edge.index, { entry: heads[best] as Entry, before });
    edge.index += step;
    heads[best] = this.peek(best, (next[best] = (next[best] as number) + step));
  }

  private peek(rank: number, index: number): Entry | undefined {
    return index >= 0 && index < (this.counts[rank] ?? 0) ? this.sources[rank]?.at(index) : undefined;
  }
}

/** A binary search by powers of two, so that it looks at the same cached lines while the log grows. */
function countWhile(lines: Lines, isBefore: (entry: Entry) => boolean): number {
  const { count } = lines;
  let found = 0;
  for (let step = 2 ** Math.floor(Math.log2(count)); step >= 1; step /= 2) {
    if (found + step <= count && isBefore(lines.at(found + step - 1))) found += step;
  }
  return found;
}

function forwardFrom(before: number[]): Edge {
  return { step: 1, index: sum(before), next: [...before] };
}

function backwardFrom(before: number[]): Edge {
  return { step: -1, index: sum(before) - 1, next: before.map((count) => count - 1) };
}

function sum(numbers: number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}
