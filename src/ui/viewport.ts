import type { ShownLines } from "./shown-lines.ts";

/** A row on the screen: a line by its absolute number, which holds through eviction, and a row of its wrapped text. */
export interface Position {
  number: number;
  row: number;
}

/** The lines, and the room that they take. */
export interface Page {
  lines: ShownLines;
  height: number;
  rowsOf(number: number): number;
}

/** Where the reader is in one log: the top row, the cursor line and the selection. It follows the end until moved. */
export class Viewport {
  isFollowing = true;
  cursor: Position;
  private top: Position;
  private anchor: number | undefined;

  /** A key may come before the first frame, so the cursor starts at the end. */
  constructor(lastNumber: number) {
    this.cursor = this.top = { number: lastNumber, row: 0 };
  }

  get hasSelection(): boolean {
    return this.anchor !== undefined;
  }

  /** The first and last selected numbers. With no selection, the cursor line. */
  get selection(): [number, number] {
    const { anchor = this.cursor.number, cursor } = this;
    return [Math.min(anchor, cursor.number), Math.max(anchor, cursor.number)];
  }

  /** The rows to draw, with the cursor among them. */
  layout(page: Page): Position[] {
    if (page.lines.count === 0) return [];
    const end = endOf(page);
    this.cursor = this.isFollowing ? end : move(page, this.cursor, 0);
    const { number, row } = this.cursor;
    const cursorEnd = { number, row: Math.min(page.rowsOf(number), row + page.height) - 1 };
    const top = latest(move(page, this.top, 0), move(page, cursorEnd, 1 - page.height));
    this.top = earliest(earliest(top, this.cursor), move(page, end, 1 - page.height));
    const rows = [this.top];
    for (let at = this.top; rows.length < page.height && compare(at, end) < 0;) rows.push((at = move(page, at, 1)));
    return rows;
  }

  moveLines(page: Page, count: number, extend: boolean): void {
    const { lines } = page;
    const index = Math.min(Math.max(lines.indexOf(this.cursor.number) + count, 0), lines.count - 1);
    if (index >= 0) this.goTo(page, { number: lines.numberAt(index), row: 0 }, count > 0, extend);
  }

  movePages(page: Page, count: number, extend: boolean): void {
    if (page.lines.count === 0) return;
    this.top = move(page, this.top, count * page.height);
    this.goTo(page, move(page, this.cursor, count * page.height), count > 0, extend, true);
  }

  /** Moves the view, and the cursor only as far as it takes to stay in sight. */
  scroll(page: Page, rows: number): void {
    if (page.lines.count === 0) return;
    const lastTop = move(page, endOf(page), 1 - page.height);
    this.top = earliest(move(page, this.top, rows), lastTop);
    const bottom = move(page, this.top, page.height - 1);
    // A cursor on a line that is cut off below would pull the view back down.
    const isWhole = bottom.row === page.rowsOf(bottom.number) - 1;
    const lowest = isWhole ? bottom : move(page, bottom, -bottom.row - 1);
    this.cursor = latest(earliest(this.cursor, lowest), this.top);
    this.isFollowing = !this.hasSelection && compare(this.top, lastTop) === 0 && (rows > 0 || this.isFollowing);
  }

  private goTo(page: Page, target: Position, isDown: boolean, extend: boolean, byRows = false): void {
    const end = endOf(page);
    this.anchor = extend ? (this.anchor ?? this.cursor.number) : undefined;
    this.cursor = target;
    this.isFollowing = isDown && !extend && (byRows ? compare(target, end) === 0 : target.number === end.number);
  }
}

function endOf(page: Page): Position {
  const number = page.lines.numberAt(page.lines.count - 1);
  return { number, row: page.rowsOf(number) - 1 };
}

/** The position so many rows on, within the shown lines. One on a line that is gone starts from the next that is not. */
function move(page: Page, from: Position, rows: number): Position {
  const { lines } = page;
  const lastIndex = lines.count - 1;
  let index = Math.min(lines.indexOf(from.number), lastIndex);
  const height = (): number => page.rowsOf(lines.numberAt(index));
  let row = (lines.numberAt(index) === from.number ? Math.min(from.row, height() - 1) : 0) + rows;
  for (; row < 0 && index > 0; row += height()) index--;
  for (; row >= height() && index < lastIndex; index++) row -= height();
  return { number: lines.numberAt(index), row: Math.min(Math.max(row, 0), height() - 1) };
}

function compare(a: Position, b: Position): number {
  return a.number - b.number || a.row - b.row;
}

function earliest(a: Position, b: Position): Position {
  return compare(a, b) <= 0 ? a : b;
}

function latest(a: Position, b: Position): Position {
  return compare(a, b) >= 0 ? a : b;
}
