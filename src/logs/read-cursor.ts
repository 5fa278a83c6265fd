import type { LogLine, Stream } from "../types.ts";

/** How far the agent has read one log. */
export class ReadCursor {
  /** Finished lines up to this number are read. */
  position = 0;
  /** The unfinished line of each stream as it was read. It is news again only if its text changes. */
  private readonly seen: Partial<Record<Stream, LogLine>> = {};

  isUnread(line: LogLine): boolean {
    const seen = this.seen[line.stream];
    if (seen?.ordinal === line.ordinal && seen.text === line.text) return false;
    return line.unfinished || line.number > this.position;
  }

  advance(position: number, unfinished: readonly LogLine[]): void {
    this.position = Math.max(this.position, position);
    for (const line of unfinished) this.seen[line.stream] = line;
  }
}
