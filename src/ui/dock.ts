import type { Component } from "@earendil-works/pi-tui";
import type { ProcessManager } from "../process-manager.ts";
import { Throttle } from "../waiting.ts";
import { fit } from "./fit-text.ts";
import { colouredLine, nameLabels, streamMark } from "./lines/line-look.ts";
import { MergedLines } from "./lines/merged-lines.ts";
import { linesOf, type Entry } from "./lines/run-lines.ts";
import { RunWatcher, type Surface } from "./surface.ts";

/** Each repaint makes pi lay out its whole screen, while the person may be typing. */
const DOCK_REPAINT_MS = 200;
const MAX_ROWS = 8;
const MAX_BLANK_LINES = 100;

/** A few rows above the editor, with the newest lines of all processes. */
export class Dock implements Component {
  private drawn: { width: number; height: number; rows: string[] } | undefined;
  private readonly manager: ProcessManager;
  private readonly surface: Surface;
  private readonly repaint = new Throttle(() => this.refresh(), DOCK_REPAINT_MS);
  private readonly watcher = new RunWatcher(this.repaint.request);
  private readonly unsubscribe: () => void;

  constructor(manager: ProcessManager, surface: Surface) {
    this.manager = manager;
    this.surface = surface;
    this.unsubscribe = manager.onEvent(this.repaint.request, { ref: false });
    this.watcher.watchOnly(manager.runs());
  }

  dispose(): void {
    this.unsubscribe();
    this.watcher.watchOnly([]);
    this.repaint.cancel();
  }

  invalidate(): void {
    this.drawn = undefined;
  }

  render(width: number): string[] {
    const height = Math.min(MAX_ROWS, Math.max(2, Math.floor(this.surface.rows() / 5)));
    if (this.drawn?.width !== width || this.drawn.height !== height) {
      this.drawn = { width, height, rows: this.draw(width, height) };
    }
    return this.drawn.rows;
  }

  private refresh(): void {
    const { drawn } = this;
    this.watcher.watchOnly(this.manager.runs());
    const rows = drawn && this.draw(drawn.width, drawn.height);
    if (drawn && rows?.join() === drawn.rows.join()) return;
    this.drawn = drawn && rows && { ...drawn, rows };
    this.surface.requestRender();
  }

  private draw(width: number, height: number): string[] {
    const { theme } = this.surface;
    const runs = this.manager.runs();
    // A full-screen program that redraws itself would always have the newest lines.
    const lines = new MergedLines(runs.filter(({ log }) => log.fullScreenFrom === undefined).map(linesOf));
    const newest: Entry[] = [];
    const lowest = Math.max(0, lines.count - height - MAX_BLANK_LINES);
    for (let index = lines.count - 1; index >= lowest && newest.length < height; index--) {
      if (lines.at(index).line.text.trim()) newest.unshift(lines.at(index));
    }
    const labels = nameLabels(runs, width);
    const rows = newest.map((entry) => {
      const text = entry.kind === "note" ? theme.fg("dim", entry.line.text) : colouredLine(entry);
      return ` ${labels.get(entry.run) ?? ""} ${streamMark(entry, theme)} ${text}`;
    });
    if (rows.length === 0) rows.push(theme.fg("dim", runs.length > 0 ? " No output yet." : " No processes yet."));
    const title = " Processes · /ps dock hides ".slice(0, Math.max(0, width - 1));
    const rule = theme.fg("borderMuted", "─".repeat(Math.max(0, width - title.length - 1)));
    return [theme.fg("borderMuted", "─") + theme.fg("dim", title) + rule, ...rows].map((row) => fit(row, width));
  }
}
