import { describeEnding, formatRuntime } from "../../format.ts";
import type { PreviousRun, Run } from "../../process/run.ts";
import type { LogLine, Stream } from "../../types.ts";
import { openColours } from "./colours.ts";

const MAX_CACHED_ENTRIES = 500;
const COLOUR_LOOK_BACK = 40;

/** One line on a screen: output of a run, output of the run before it, or a note of ours. */
export interface Entry {
  run: Run;
  /** Its place in the run, which holds through eviction. The previous run's lines come before 0. */
  number: number;
  kind: "output" | "previous" | "note";
  line: LogLine;
  /** The wall clock. */
  time: number;
  /** The colours that are still on after it, once someone has asked. */
  colours?: Record<Stream, string>;
  /** Of a pinned entry of merged logs: the last line of each log before it. */
  after?: Map<Lines, Entry | undefined>;
}

/** Lines in the order of a screen. An index holds only until more output comes; an entry can be kept. */
export interface Lines {
  readonly count: number;
  at(index: number): Entry;
  /** The index of this entry, or else of the first one after it. */
  indexOf(entry: Entry): number;
  /** Like `at`, for an entry that is kept to find this place again. */
  pin?(index: number): Entry;
}

const byRun = new WeakMap<Run, RunLines>();

export function linesOf(run: Run): RunLines {
  const lines = byRun.get(run) ?? new RunLines(run);
  byRun.set(run, lines);
  return lines;
}

export function isSameLine(a: Entry, b: Entry): boolean {
  return a.run === b.run && a.number === b.number;
}

/** All that can be read of a run, below the end of the previous run. */
export class RunLines implements Lines {
  private readonly run: Run;
  private readonly startTime: number;
  private readonly cache = new Map<number, Entry>();

  constructor(run: Run) {
    this.run = run;
    this.startTime = run.info().startTime;
  }

  /** The number of the first entry. Where older lines are gone, that is a note in the place of the last of them. */
  get first(): number {
    const { log, previous } = this.run;
    const { oldest } = log;
    if (oldest > 1) return oldest - 1;
    return previous ? -previous.lastLines.length : 1;
  }

  get count(): number {
    return this.run.log.last - this.first + 1;
  }

  at(index: number): Entry {
    const { first } = this;
    const { log } = this.run;
    if (index > 0 || log.oldest === 1) return this.entry(first + index);
    const text = log.fileFailure ? "Older lines are no longer kept" : "For older lines, p shows the log file";
    return this.note(first, text, this.entry(first + 1).time);
  }

  indexOf({ number }: Entry): number {
    return Math.min(Math.max(0, number - this.first), this.count);
  }

  entry(number: number): Entry {
    const { run, cache } = this;
    const cached = cache.get(number);
    if (cached && (!cached.line.unfinished || number < 1)) return cached;
    const line = number < 1 ? undefined : run.log.line(number);
    if (cached && cached.line === line) return cached;
    const entry: Entry = line
      ? { run, number, kind: "output", line, time: this.startTime + line.time }
      : this.previousEntry(number, run.previous as PreviousRun);
    if (cache.size >= MAX_CACHED_ENTRIES) cache.clear();
    cache.set(number, entry);
    return entry;
  }

  /** The colours that earlier lines of its stream have left on. A terminal's lines carry their own. */
  coloursBefore({ number, kind, line }: Entry): string {
    if (kind !== "output" || this.run.definition.tty) return "";
    const lowest = Math.max(this.run.log.oldest, number - COLOUR_LOOK_BACK);
    let from = number;
    while (from > lowest && !this.cache.get(from - 1)?.colours) from--;
    let colours = this.cache.get(from - 1)?.colours ?? { stdout: "", stderr: "" };
    for (; from < number; from++) {
      const entry = this.entry(from);
      const { raw, stream, unfinished } = entry.line;
      if (raw.includes("\x1b")) colours = { ...colours, [stream]: openColours(colours[stream] + raw) };
      if (!unfinished) entry.colours = colours;
    }
    return colours[line.stream];
  }

  private previousEntry(number: number, { info, lastLines }: PreviousRun): Entry {
    const line = lastLines[lastLines.length + number];
    if (line) return { run: this.run, number, kind: "previous", line, time: info.startTime + line.time };
    const text = `Restarted. The run above ${describeEnding(info)} after ${formatRuntime(info)}`;
    return this.note(number, text, this.startTime);
  }

  private note(number: number, text: string, time: number): Entry {
    const line: LogLine = { number, ordinal: 0, time: 0, stream: "stdout", text, raw: text, unfinished: false };
    return { run: this.run, number, kind: "note", line, time };
  }
}
