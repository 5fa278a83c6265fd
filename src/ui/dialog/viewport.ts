import { isSameLine, type Entry, type Lines } from "../lines/run-lines.ts";

/** The lines, and the room that they take. */
export interface Page {
  lines: Lines;
  height: number;
  rowsOf(entry: Entry): number;
  /** Where the screen of a full-screen program begins. To follow it is to show its top, and not its last rows. */
  screenTop: number | undefined;
}

/** A row on the screen: a line, and a row of its wrapped text. */
export interface Position {
  index: number;
  row: number;
}

/** A position that holds while lines come and go. */
interface Mark {
  entry: Entry;
  row: number;
}

/** Where the reader is: the top row, the cursor line and the selection. It follows the end until moved. */
export class Viewport {
  /** Both are unset while it follows. */
  private top: Mark | undefined;
  private cursor: Mark | undefined;
  private anchor: Entry | undefined;

  get isFollowing(): boolean {
    return !this.cursor;
  }

  get hasSelection(): boolean {
    return this.anchor !== undefined;
  }

  follow(): void {
    this.top = this.cursor = this.anchor = undefined;
  }

  /** The top row, and the cursor in sight below it. Here and below, the page must have a line. */
  locate(page: Page): { top: Position; cursor: Position } {
    if (!this.top || !this.cursor) {
      const top = { index: page.screenTop ?? 0, row: 0 };
      return page.screenTop === undefined ? { top: lastTop(page), cursor: endOf(page) } : { top, cursor: top };
    }
    const wanted = find(page, this.top);
    // Reading on from the top puts the cursor's line among those that a merged view knows.
    move(page, wanted, page.height);
    const cursor = find(page, this.cursor);
    const cursorEnd = { ...cursor, row: Math.min(rowsAt(page, cursor.index), cursor.row + page.height) - 1 };
    const top = earliest(latest(wanted, move(page, cursorEnd, 1 - page.height)), cursor);
    return { top: top.index + page.height < page.lines.count ? top : earliest(top, lastTop(page)), cursor };
  }

  /** The rows to draw. */
  layout(page: Page): Position[] {
    const { top } = this.locate(page);
    if (this.top) this.top = mark(page, top);
    const rows: Position[] = [];
    for (let { index, row } = top; index < page.lines.count && rows.length < page.height;) {
      rows.push({ index, row });
      if (++row === rowsAt(page, index)) [index, row] = [index + 1, 0];
    }
    return rows;
  }

  /** The indexes of the first and the last selected line. With no selection, that is the cursor line. */
  selection(page: Page): [number, number] {
    const { index } = this.locate(page).cursor;
    const anchor = this.anchor ? find(page, { entry: this.anchor, row: 0 }).index : index;
    return [Math.min(anchor, index), Math.max(anchor, index)];
  }

  moveLines(page: Page, count: number, extend: boolean): void {
    const { top, cursor } = this.locate(page);
    const last = page.lines.count - 1;
    const index = Math.min(Math.max(cursor.index + count, 0), last);
    this.goTo(page, top, { index, row: 0 }, extend && cursor);
    if (count > 0 && !extend && index === last && (count > 1 || page.screenTop === undefined)) this.follow();
  }

  movePages(page: Page, count: number, extend: boolean): void {
    const { top, cursor } = this.locate(page);
    const target = move(page, cursor, count * page.height);
    this.goTo(page, move(page, top, count * page.height), target, extend && cursor);
    if (count > 0 && !extend && compare(target, endOf(page)) === 0 && page.screenTop === undefined) this.follow();
  }

  /** Puts the cursor on a line, in the middle of the screen. */
  centre(page: Page, entry: Entry): void {
    const cursor = find(page, { entry, row: 0 });
    this.goTo(page, move(page, cursor, -Math.floor((page.height - 1) / 2)), cursor, false);
  }

  /** Moves the view, and the cursor only as far as it takes to stay in sight. */
  scroll(page: Page, rows: number): void {
    const was = this.locate(page);
    const top = earliest(move(page, was.top, rows), lastTop(page));
    const isAtEnd = compare(top, lastTop(page)) === 0 && page.screenTop === undefined;
    if (isAtEnd && !this.anchor && (rows > 0 || this.isFollowing)) return this.follow();
    const bottom = move(page, top, page.height - 1);
    // A cursor on a line that is cut off below would pull the view back down.
    const isWhole = bottom.row === rowsAt(page, bottom.index) - 1;
    const lowest = isWhole ? bottom : move(page, bottom, -bottom.row - 1);
    [this.top, this.cursor] = [mark(page, top), mark(page, latest(earliest(was.cursor, lowest), top))];
  }

  private goTo(page: Page, top: Position, cursor: Position, extendFrom: Position | false): void {
    this.anchor = extendFrom ? (this.anchor ?? mark(page, extendFrom).entry) : undefined;
    [this.top, this.cursor] = [mark(page, top), mark(page, cursor)];
  }
}

function mark(page: Page, { index, row }: Position): Mark {
  return { entry: page.lines.pin?.(index) ?? page.lines.at(index), row };
}

/** A mark on a line that is gone gives the next one that is not. */
function find(page: Page, { entry, row }: Mark): Position {
  const index = Math.min(page.lines.indexOf(entry), page.lines.count - 1);
  return { index, row: isSameLine(page.lines.at(index), entry) ? Math.min(row, rowsAt(page, index) - 1) : 0 };
}

function rowsAt(page: Page, index: number): number {
  return page.rowsOf(page.lines.at(index));
}

function endOf(page: Page): Position {
  const index = page.lines.count - 1;
  return { index, row: rowsAt(page, index) - 1 };
}

function lastTop(page: Page): Position {
  return move(page, endOf(page), 1 - page.height);
}

/** The position so many rows on, within the lines. */
function move(page: Page, from: Position, rows: number): Position {
  const last = page.lines.count - 1;
  let [index, row] = [from.index, from.row + rows];
  for (; row < 0 && index > 0; row += rowsAt(page, index)) index--;
  for (; row >= rowsAt(page, index) && index < last; index++) row -= rowsAt(page, index);
  return { index, row: Math.min(Math.max(row, 0), rowsAt(page, index) - 1) };
}

function compare(a: Position, b: Position): number {
  return a.index - b.index || a.row - b.row;
}

function earliest(a: Position, b: Position): Position {
  return compare(a, b) <= 0 ? a : b;
}

function latest(a: Position, b: Position): Position {
  return compare(a, b) >= 0 ? a : b;
}
