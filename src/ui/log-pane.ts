import type { Theme } from "@earendil-works/pi-coding-agent";
import { oneLine } from "../format.ts";
import { ResultBudget } from "../logs/result-budget.ts";
import { colouredText, plainText } from "../logs/terminal-text.ts";
import type { ProcessRecord } from "../process/process-record.ts";
import type { LogLine } from "../types.ts";
import { fit, wrap } from "./fit-text.ts";
import { formatTimestamp } from "./format-timestamp.ts";
import { ShownLines } from "./shown-lines.ts";
import { Viewport, type Page, type Position } from "./viewport.ts";

const MIN_WIDTH_FOR_TIMESTAMPS = 48;
/** The cursor's mark, a space, the stream's mark and a space. */
const MARKS_WIDTH = 4;

export interface PaneSize {
  width: number;
  height: number;
  wraps: boolean;
}

interface DrawnLine {
  line: LogLine;
  rows: string[];
}

/** One process's log in the dialog. A frame costs only the rows in sight. */
export class LogPane implements Page {
  readonly record: ProcessRecord;
  viewport: Viewport;
  lines: ShownLines;
  height = 1;
  private stampWidth = 0;
  private textWidth = 1;
  private wraps = false;
  /** The lines of this frame and of the one before. */
  private drawn = new Map<number, DrawnLine>();
  private drawnBefore = new Map<number, DrawnLine>();

  constructor(record: ProcessRecord) {
    this.record = record;
    this.lines = new ShownLines(record.log, "");
    this.viewport = new Viewport(record.log.last);
  }

  /** Brings the shown lines up to date with the log and the filter. */
  update(filter: string): Promise<void> {
    if (filter !== this.lines.filter) {
      this.lines = new ShownLines(this.record.log, filter);
      // Dropping a filter keeps the cursor, to show a found line among its neighbours.
      if (filter) this.viewport = new Viewport(this.record.log.last);
    }
    return this.lines.update();
  }

  rowsOf(number: number): number {
    return this.wraps ? this.draw(number).rows.length : 1;
  }

  render({ width, height, wraps }: PaneSize, theme: Theme): string[] {
    this.stampWidth = width < MIN_WIDTH_FOR_TIMESTAMPS ? 0 : formatTimestamp(this.record.life.runtimeMs).length;
    const textWidth = Math.max(1, width - this.stampWidth - MARKS_WIDTH);
    this.drawnBefore = textWidth === this.textWidth && wraps === this.wraps ? this.drawn : new Map<number, DrawnLine>();
    this.drawn = new Map();
    [this.textWidth, this.height, this.wraps] = [textWidth, height, wraps];
    return this.viewport.layout(this).map((position) => this.renderRow(position, theme));
  }

  /** The indexes among the shown lines of the first selected one, and of the one after the last. */
  get selectedIndexes(): [number, number] {
    const [from, to] = this.viewport.selection;
    return [this.lines.indexOf(from), this.lines.indexOf(to + 1)];
  }

  /** The selected lines as plain text, under a heading that names the process. */
  quoteSelection(): { heading: string; text: string } | undefined {
    const [from, to] = this.selectedIndexes;
    const budget = new ResultBudget();
    const lines: LogLine[] = [];
    for (let index = to - 1; index >= from; index--) {
      const line = this.record.log.line(this.lines.numberAt(index));
      if (!budget.take(line.text)) break;
      lines.unshift(line);
    }
    const [first, last] = [lines[0]?.number, lines.at(-1)?.number];
    if (first === undefined || last === undefined) return undefined;
    const range = first === last ? `line ${first}` : `lines ${first}-${last}`;
    const filter = this.lines.filter ? ` containing "${oneLine(this.lines.filter)}"` : "";
    const cut = lines.length < to - from ? `, the last ${lines.length} of ${to - from} selected` : "";
    return {
      heading: `Output of process "${oneLine(this.record.name)}" (${range}${filter}${cut}):`,
      text: lines.map((line) => line.text).join("\n"),
    };
  }

  private renderRow({ number, row }: Position, theme: Theme): string {
    const { line, rows } = this.draw(number);
    const { cursor, selection, hasSelection } = this.viewport;
    const isCursor = number === cursor.number;
    const isSelected = hasSelection && number >= selection[0] && number <= selection[1];
    const stamp = (row === 0 && this.stampWidth ? formatTimestamp(line.time) : "").padEnd(this.stampWidth);
    const pointer = theme.fg("accent", isCursor ? "›" : isSelected ? "▌" : " ");
    const stream = line.stream === "stderr" ? theme.fg("error", "!") : theme.fg("borderMuted", "│");
    const gutter = `${pointer}${theme.fg(isCursor ? "accent" : "dim", stamp)} ${stream} `;
    const text = rows[row] ?? "";
    // The child's resets would end the highlight.
    return isSelected ? theme.bg("selectedBg", gutter + plainText(text)) : gutter + text;
  }

  private draw(number: number): DrawnLine {
    let drawn = this.drawn.get(number) ?? this.drawnBefore.get(number);
    if (!drawn || (drawn.line.unfinished && drawn.line !== this.record.log.line(number))) {
      const line = this.record.log.line(number);
      const text = colouredText(line.raw);
      drawn = { line, rows: this.wraps ? wrap(text, this.textWidth) : [fit(text, this.textWidth)] };
    }
    this.drawn.set(number, drawn);
    return drawn;
  }
}
