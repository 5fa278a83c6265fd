import { trimPainted, unpaint } from "./colours.ts";
import type { Emulator, Grid } from "./emulator.ts";

export interface LiveLines {
  /** The lines not yet committed, with wrapped rows joined; then the rows of the alternate screen, while it is on. */
  lines: string[];
  /** Index in lines of the first row of the alternate screen; undefined on the normal screen. */
  fullScreenFrom: number | undefined;
  /** Index of the line that holds the cursor (lines.length or more if it is below them). */
  cursorLine: number;
  /** How much of that line's plain text is before the cursor, as a string index. */
  cursorColumn: number;
  isCursorHidden: boolean;
}

/** A little over the log's limit for a line, so that the log sees the cut and marks it. */
const MAX_LINE_BYTES = 65 * 1024;
/** A screen that is cleared this soon after the last clear may be a frame of an animation. */
const FRAME_MS = 500;
/** How many frames in a row are kept that differ only in numbers, spacing and spinners. */
const MAX_SIMILAR_FRAMES = 5;
const CHANGING_PARTS = /[\d \u2800-\u28ff]+/g;

/** Reads the emulator's rows as lines, and saves those that are about to leave the screen. */
export class Transcript {
  private readonly emulator: Emulator;
  private finished: string[] = [];
  /** The part of the top line that has scrolled off. */
  private head = "";
  private headBytes = 0;
  private lastFrame: { text: string; shape: string; similarCount: number } | undefined;
  private clearedAt = 0;

  constructor(emulator: Emulator) {
    this.emulator = emulator;
    emulator.onRowLeaving = (row) => this.saveRow(row);
    emulator.onClearing = () => this.saveFrame();
  }

  takeFinished(): string[] {
    return this.finished.splice(0);
  }

  live(): LiveLines {
    const { normal, active, isCursorHidden } = this.emulator;
    const lines = [...this.finished];
    let cursor = this.read(normal, lines, active === normal);
    const fullScreenFrom = active === normal ? undefined : lines.length;
    if (active !== normal) cursor = this.read(active, lines, true);
    return { lines, fullScreenFrom, ...cursor, isCursorHidden };
  }

  finishAll(): void {
    const { normal, active } = this.emulator;
    this.read(normal, this.finished, false);
    if (active !== normal) this.read(active, this.finished, false);
  }

  /** After other output, a frame is no repeat. */
  forgetLastFrame(): void {
    this.lastFrame = undefined;
  }

  private saveRow(row: number): void {
    const { normal } = this.emulator;
    this.forgetLastFrame();
    if (this.head && !normal.isContinuation(row)) this.finishHead();
    if (this.headBytes < MAX_LINE_BYTES) {
      const text = normal.text(row);
      this.head += text;
      this.headBytes += Buffer.byteLength(text);
    }
    if (!normal.wraps(row)) this.finishHead();
  }

  private finishHead(): void {
    this.finished.push(trimPainted(this.head));
    this.head = "";
    this.headBytes = 0;
  }

  private saveFrame(): void {
    const lines: string[] = [];
    this.read(this.emulator.normal, lines, false);
    this.head = "";
    this.headBytes = 0;
    if (lines.length > 0 && !this.isRepeat(lines)) this.finished.push(...lines);
    this.clearedAt = Date.now();
  }

  private isRepeat(lines: string[]): boolean {
    const last = Date.now() - this.clearedAt < FRAME_MS ? this.lastFrame : undefined;
    const text = lines.join("\n");
    if (text === last?.text) return true;
    const shape = unpaint(text).replace(CHANGING_PARTS, " ");
    const similarCount = shape === last?.shape ? last.similarCount + 1 : 1;
    this.lastFrame = { text, shape, similarCount };
    return similarCount > MAX_SIMILAR_FRAMES;
  }

  /** Appends a grid's lines, without the empty ones at its end. */
  private read(grid: Grid, lines: string[], padsToCursor: boolean): { cursorLine: number; cursorColumn: number } {
    const isNormal = grid === this.emulator.normal;
    const { cursor } = grid;
    const first = lines.length;
    let text = isNormal ? this.head : "";
    let bytes = isNormal ? this.headBytes : 0;
    let cursorLine = -1;
    let beforeCursor = "";
    if (text && !grid.isContinuation(0)) {
      lines.push(trimPainted(text));
      [text, bytes] = ["", 0];
    }
    for (let row = 0; row < this.emulator.size.rows; row++) {
      const isCut = bytes >= MAX_LINE_BYTES;
      if (row === cursor.row) {
        cursorLine = lines.length;
        beforeCursor = isCut ? text : text + grid.text(row, cursor.column);
      }
      const rowText = isCut ? "" : grid.text(row);
      text += rowText;
      bytes += Buffer.byteLength(rowText);
      if (isNormal && grid.wraps(row)) continue;
      text = trimPainted(text);
      const endsBeforeCursor = cursorLine === lines.length && text.length < beforeCursor.length;
      lines.push(padsToCursor && endsBeforeCursor ? beforeCursor : text);
      [text, bytes] = ["", 0];
    }
    while (lines.length > first && lines.at(-1) === "") lines.pop();
    return { cursorLine, cursorColumn: unpaint(beforeCursor).length };
  }
}
