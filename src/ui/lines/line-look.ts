import type { Theme } from "@earendil-works/pi-coding-agent";
import { visibleWidth } from "@earendil-works/pi-tui";
import { colouredText } from "../../logs/terminal-text.ts";
import type { Run } from "../../process/run.ts";
import { fit } from "../fit-text.ts";
import { shortenNames } from "../process-state.ts";
import { linesOf, type Entry } from "./run-lines.ts";

/** The terminal's own cyan, magenta, green, blue and yellow. A theme may give several of its roles one colour. */
const NAME_COLOURS = [36, 35, 32, 34, 33];

/** A line in the child's own colours, with no other escape. */
export function colouredLine(entry: Entry): string {
  return linesOf(entry.run).coloursBefore(entry) + colouredText(entry.line.raw);
}

export function streamMark({ line }: Entry, theme: Theme): string {
  return line.stream === "stderr" ? theme.fg("error", "!") : theme.fg("borderMuted", "│");
}

/** The names that stand before merged lines: each in a colour of its own, and all of one width. */
export function nameLabels(runs: readonly Run[], rowWidth: number): Map<Run, string> {
  const length = Math.min(20, Math.max(7, Math.floor(rowWidth / 6)));
  const names = shortenNames(runs, length);
  const width = Math.min(length, Math.max(...names.map(visibleWidth)));
  const label = (index: number): string =>
    fit(`\x1b[${String(NAME_COLOURS[index % NAME_COLOURS.length])}m${names[index] as string}`, width);
  return new Map(runs.map((run, index) => [run, label(index)]));
}
