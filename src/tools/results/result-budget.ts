import { MAX_RESULT_BYTES, MAX_RESULT_LINES, RESULT_FRAME_BYTES, RESULT_FRAME_LINES } from "../../limits.ts";

const MAX_BYTES_PER_CHAR = 3;

/** The room for output in one tool result. */
export class ResultBudget {
  private bytes = MAX_RESULT_BYTES - RESULT_FRAME_BYTES;
  private lines: number;
  /** Measuring is the dearest part of a short read, so it waits until these lines might not fit. */
  private unmeasured: string[] = [];
  private mostBytes = 0;

  constructor(maxLines: number = Infinity) {
    this.lines = Math.min(maxLines, MAX_RESULT_LINES - RESULT_FRAME_LINES);
  }

  /** Takes the room for one line of plain text, if it is there. */
  take(line: string): boolean {
    if (this.lines <= 0) return false;
    this.unmeasured.push(line);
    this.mostBytes += (line.length + 1) * MAX_BYTES_PER_CHAR;
    if (this.mostBytes > this.bytes) {
      const size = jsonBytes(line) + 1;
      this.bytes -= this.unmeasured.length > 1 ? jsonBytes(this.unmeasured.slice(0, -1)) : 0;
      [this.unmeasured, this.mostBytes] = [[], 0];
      if (size > this.bytes) return false;
      this.bytes -= size;
    }
    return this.lines-- > 0;
  }

  /** Takes a line from each source in turn, so that none crowds out another. Each stops at the first that does not fit. */
  share(...sources: Iterable<string>[]): string[][] {
    const shares = sources.map((source) => ({ rest: source[Symbol.iterator](), taken: [] as string[] }));
    for (let open = shares; open.length > 0;) {
      open = open.filter(({ rest, taken }) => {
        const next = rest.next();
        return !next.done && this.take(next.value) && taken.push(next.value) > 0;
      });
    }
    return shares.map(({ taken }) => taken);
  }
}

/** Sizes are taken as JSON, which is how `details` is stored and never smaller than the text. */
export function jsonBytes(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value));
}
