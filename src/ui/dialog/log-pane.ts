import type { Theme } from "@earendil-works/pi-coding-agent";
import { visibleWidth } from "@earendil-works/pi-tui";
import { oneLine } from "../../format.ts";
import { plainText } from "../../logs/terminal-text.ts";
import type { Run } from "../../process/run.ts";
import { fit, wrap } from "../fit-text.ts";
import { invert } from "../lines/colours.ts";
import { MAX_MATCHES, type Filter } from "../lines/filter.ts";
import { colouredLine, nameLabels, streamMark } from "../lines/line-look.ts";
import { MergedLines } from "../lines/merged-lines.ts";
import { isSameLine, linesOf, type Entry, type Lines } from "../lines/run-lines.ts";
import type { Size } from "./dialog-frame.ts";
import type { Move } from "./dialog-keys.ts";
import { formatClock, formatTimestamp } from "./format-timestamp.ts";
import { quote, type Quote } from "./quote.ts";
import { Viewport, type Page } from "./viewport.ts";

/** Timestamps are left out where they would leave the text less than this. */
const MIN_TEXT_WIDTH = 31;
/** The cursor's mark, a space, the stream's mark and a space. */
const MARKS_WIDTH = 4;

/** The log in the dialog: that of one run, or of all merged. A frame costs only the rows in sight. */
export class LogPane {
  /** The runs whose lines it shows. */
  runs: Run[] = [];
  isMerged = false;
  wraps = false;
  showsTimes = true;
  /** Its matches are marked, and `jump` goes to them. */
  filter: Filter | undefined;
  /** Whether the lines that do not match are hidden. */
  isFiltered = false;
  private readonly viewports = new WeakMap<object, Viewport>();
  private height = 1;
  private textWidth = 1;
  private drawn = { style: "", rows: new WeakMap<Entry, { isMatch: boolean; rows: string[] }>() };

  get viewport(): Viewport {
    const key = (!this.isMerged && this.runs[0]) || this;
    const viewport = this.viewports.get(key) ?? new Viewport();
    this.viewports.set(key, viewport);
    return viewport;
  }

  get cursorEntry(): Entry | undefined {
    return this.onPage((page) => page.lines.at(this.viewport.locate(page).cursor.index));
  }

  setFilter(filter: Filter | undefined): void {
    this.filter?.dispose();
    [this.filter, this.isFiltered, this.drawn.style] = [filter, filter !== undefined, ""];
    if (filter) this.viewport.follow();
  }

  /** Shows all lines again, with the found one among its neighbours. */
  showContext(): void {
    const hit = this.cursorEntry;
    if (!hit) return this.setFilter(undefined);
    this.isFiltered = false;
    this.centre(hit);
  }

  centre(entry: Entry): void {
    this.onPage((page) => this.viewport.centre(page, entry));
  }

  /** Goes to the next match, or the one before, and around the ends. */
  jump(step: 1 | -1): void {
    const [matches, from] = [this.linesFound(), this.cursorEntry];
    if (!matches?.count || !from) return;
    const index = matches.indexOf(from);
    const isBetween = index === matches.count || !isSameLine(matches.at(index), from);
    this.centre(matches.at((index + (isBetween && step > 0 ? 0 : step) + matches.count) % matches.count));
  }

  move({ key, shift }: Move): void {
    const step = key === "up" || key === "pageUp" || key === "home" ? -1 : 1;
    this.onPage((page) => {
      if (key === "pageUp" || key === "pageDown") this.viewport.movePages(page, step, shift);
      else this.viewport.moveLines(page, key === "up" || key === "down" ? step : step * Infinity, shift);
    });
  }

  scroll(rows: number): void {
    this.onPage((page) => this.viewport.scroll(page, rows));
  }

  quoteSelection(): Quote | undefined {
    const filter = this.isFiltered ? this.filter : undefined;
    return this.onPage((page) => quote(page.lines, this.viewport.selection(page), this.isMerged, filter));
  }

  /** The rows, and a few words on the filter, the selection and the place. */
  render({ width, height }: Size, theme: Theme): { rows: string[]; status: string } {
    const { viewport, runs, isMerged } = this;
    const labels = isMerged ? nameLabels(runs, width) : new Map<Run, string>();
    const labelWidth = visibleWidth([...labels.values()][0] ?? "");
    const room = width - MARKS_WIDTH - labelWidth;
    const timeWidth = formatTimestamp(isMerged ? 0 : (runs[0]?.elapsedMs ?? 0)).length;
    const stampWidth = this.showsTimes && room - timeWidth >= MIN_TEXT_WIDTH ? timeWidth : 0;
    [this.textWidth, this.height] = [Math.max(1, room - stampWidth), height];
    const style = `${this.textWidth} ${String(this.wraps)}`;
    if (style !== this.drawn.style) this.drawn = { style, rows: new WeakMap() };

    const frame = this.onPage((page) => {
      const positions = viewport.layout(page);
      const cursor = viewport.locate(page).cursor.index;
      const [from, to] = viewport.hasSelection ? viewport.selection(page) : [0, -1];
      const rows = positions.map(({ index, row }) => {
        const entry = page.lines.at(index);
        const isSelected = index >= from && index <= to;
        const pointer = theme.fg("accent", index === cursor ? "›" : isSelected ? "▌" : " ");
        const label = row === 0 ? (labels.get(entry.run) ?? "") : " ".repeat(labelWidth);
        if (entry.kind === "note") return pointer + this.drawNote(entry, width - 1, theme);
        const time = isMerged ? formatClock(entry.time) : formatTimestamp(entry.line.time);
        const stamp = stampWidth ? (row === 0 ? time : "").padEnd(stampWidth).slice(0, stampWidth) : "";
        const gutter = `${pointer}${theme.fg(index === cursor ? "accent" : "dim", stamp)}${label} ${streamMark(entry, theme)} `;
        const text = this.draw(entry)[row] ?? "";
        // The child's resets would end the highlight.
        return isSelected ? theme.bg("selectedBg", gutter + plainText(text)) : gutter + text;
      });
      return { rows, selected: to - from + 1, entry: page.lines.at(cursor) };
    });
    const line = !isMerged && frame?.entry.kind === "output" ? `line ${frame.entry.number}, ` : "";
    const parts = [
      this.filter &&
        theme.fg(this.filter.isTooSlow ? "error" : "accent", this.describeFilter(this.filter, frame?.entry)),
      frame?.selected && theme.fg("accent", `${frame.selected} selected`),
      !viewport.isFollowing && theme.fg("warning", `${line}End to follow`),
      viewport.isFollowing && runs.some(({ isLive }) => isLive) && theme.fg("dim", "following"),
    ];
    return { rows: frame?.rows ?? [], status: parts.filter(Boolean).join(theme.fg("dim", " · ")) };
  }

  describeEmpty(): string {
    const { filter, runs } = this;
    if (!filter || !this.isFiltered)
      return runs.some(({ isLive }) => isLive) ? "No output yet." : "It printed nothing.";
    const isDone = filter.isTooSlow || runs.every((run) => filter.matchesOf(run).isSearched);
    return isDone ? "No line matches. Esc drops the filter." : "Searching…";
  }

  private describeFilter(filter: Filter, cursor: Entry | undefined): string {
    const name = `/${oneLine(filter.text, 30)}${filter.isRegex ? "/" : ""}`;
    if (filter.isTooSlow) return `${name}: too slow, simplify it`;
    const matches = this.linesFound() as Lines;
    const more = this.runs.some((run) => filter.matchesOf(run).count === MAX_MATCHES) ? "+" : "";
    const isOnMatch = cursor && !this.isFiltered && filter.matchesOf(cursor.run).has(cursor);
    return `${name}: ${isOnMatch ? `${matches.indexOf(cursor) + 1} of ` : ""}${matches.count}${more} found`;
  }

  private linesFound(): Lines | undefined {
    const { filter } = this;
    return filter && this.join(this.runs.map((run) => filter.matchesOf(run)));
  }

  private join(sources: Lines[]): Lines {
    return sources.length === 1 ? (sources[0] as Lines) : new MergedLines(sources);
  }

  /** Does nothing while there is no line. */
  private onPage<T>(work: (page: Page) => T): T | undefined {
    const lines = (this.isFiltered && this.linesFound()) || this.join(this.runs.map(linesOf));
    const rowsOf = (entry: Entry): number => (this.wraps && entry.kind !== "note" ? this.draw(entry).length : 1);
    const log = this.isMerged || this.isFiltered ? undefined : this.runs[0]?.log;
    const screenTop = log?.fullScreenFrom && lines.count - (log.last - log.fullScreenFrom + 1);
    return lines.count > 0 ? work({ lines, height: this.height, rowsOf, screenTop }) : undefined;
  }

  private drawNote({ run, line }: Entry, width: number, theme: Theme): string {
    const text = `── ${this.isMerged ? `${oneLine(run.name, 24)}: ` : ""}${line.text} `;
    return fit(theme.fg("muted", text + "─".repeat(Math.max(0, width - visibleWidth(text)))), width);
  }

  private draw(entry: Entry): string[] {
    const { filter, textWidth } = this;
    const isMatch = filter?.matchesOf(entry.run).has(entry) ?? false;
    const cached = this.drawn.rows.get(entry);
    if (cached?.isMatch === isMatch) return cached.rows;
    const text = filter && isMatch ? invert(colouredLine(entry), filter.spansIn(entry.line.text)) : colouredLine(entry);
    const rows = this.wraps ? wrap(text, textWidth) : [fit(text, textWidth)];
    this.drawn.rows.set(entry, { isMatch, rows });
    return rows;
  }
}
