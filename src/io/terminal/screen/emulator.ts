// xterm, parsing at once and within bounds. All use of its private parts is in this file: its public API parses on a
// timer, tells of a row only when it is gone, and hides the scroll region and the parser's state.
import { StringDecoder } from "node:string_decoder";
import type { IBufferCell, IFunctionIdentifier, IMarker, IUnicodeVersionProvider, Terminal } from "@xterm/headless";
import { paint } from "./colours.ts";

export interface Size {
  columns: number;
  rows: number;
}

interface PrivateRow {
  isWrapped: boolean;
  length: number;
  getFg(column: number): number;
  getBg(column: number): number;
  getWidth(column: number): number;
  getTrimmedLength(): number;
  loadCell(column: number, cell: IBufferCell): IBufferCell;
  translateToString(trimRight: boolean, from: number, to: number): string;
}

interface PrivateBuffer {
  x: number;
  y: number;
  savedX: number;
  savedY: number;
  ybase: number;
  scrollTop: number;
  scrollBottom: number;
  lines: { length: number; get(row: number): PrivateRow };
  addMarker(row: number): IMarker;
  _memoryCleanupQueue: { clear(): void };
}

interface PrivateCore {
  buffers: { normal: PrivateBuffer; alt: PrivateBuffer; active: PrivateBuffer };
  coreService: { isCursorHidden: boolean };
  /** Unlike the public one, lets a handler change the parameters for the next. */
  registerCsiHandler(id: IFunctionIdentifier, handler: (sequence: { params: Int32Array }) => boolean): void;
  _bufferService: { scroll: (...args: unknown[]) => void };
  _charsetService: { charset: unknown };
  _inputHandler: {
    parse(text: string): void;
    print: (codes: Uint32Array, start: number, end: number) => void;
    _resetBufferLine(row: number): void;
    _curAttrData: { fg: number; bg: number };
    _parser: { currentState: number; reset(): void };
  };
}

const PARSER_STATE = { ground: 0, oscString: 8, dcsString: 13 };
const MAX_SIDE = 1000;
const MAX_MARKS_IN_CELL = 8;
const MAX_STRING_LENGTH = 4096;
// eslint-disable-next-line no-control-regex -- these end an OSC or DCS string
const STRING_END = /[\x07\x18\x1a\x1b\x80-\x9f]/;

export class Emulator {
  readonly terminal: Terminal;
  readonly normal: Grid;
  /** Called before a row of the normal screen scrolls off. */
  onRowLeaving: ((row: number) => void) | undefined;
  /** Called before the whole normal screen is erased. */
  onClearing: (() => void) | undefined;
  private readonly alternate: Grid;
  private readonly core: PrivateCore;
  /** xterm's own decoder loses some characters that are split between writes. */
  private readonly decoder = new StringDecoder("utf8");
  private isAfterLineFeed = true;
  private isUntouched = true;
  private stringLength = 0;

  static async open(size: Size): Promise<Emulator> {
    const [xterm, unicode] = await Promise.all([import("@xterm/headless"), import("@xterm/addon-unicode11")]);
    const terminal = new (exportsOf(xterm).Terminal)({
      cols: clampSide(size.columns),
      rows: clampSide(size.rows),
      scrollback: 0,
      reflowCursorLine: true,
      allowProposedApi: true,
      logLevel: "off",
      windowOptions: { getWinSizeChars: true },
    });
    const register = (widths: IUnicodeVersionProvider): void => terminal.unicode.register(limitMarks(widths));
    new (exportsOf(unicode).Unicode11Addon)().activate({ unicode: { register } });
    terminal.unicode.activeVersion = "11";
    return new Emulator(terminal);
  }

  private constructor(terminal: Terminal) {
    this.terminal = terminal;
    this.core = (terminal as unknown as { _core: PrivateCore })._core;
    const cell = terminal.buffer.normal.getNullCell();
    this.normal = new Grid(() => this.core.buffers.normal, cell);
    this.alternate = new Grid(() => this.core.buffers.alt, cell);
    this.watchScrolls();
    this.watchClears();
    this.limitCounts();
    // xterm would remember every link, and the log has no use for them.
    terminal.parser.registerOscHandler(8, () => true);
    // Tab stops stay at every eighth column, where the fast path takes them to be.
    terminal.parser.registerEscHandler({ final: "H" }, () => true);
    terminal.parser.registerCsiHandler({ final: "g" }, () => true);
  }

  get size(): Size {
    return { columns: this.terminal.cols, rows: this.terminal.rows };
  }

  get active(): Grid {
    return this.core.buffers.active === this.core.buffers.normal ? this.normal : this.alternate;
  }

  get isCursorHidden(): boolean {
    return this.core.coreService.isCursorHidden;
  }

  /** Whether a line of text would now be drawn as it is, on empty rows, and scroll the whole normal screen. */
  get isAtFreshLine(): boolean {
    if (this.isUntouched) return true;
    const { buffers, _inputHandler: input, _charsetService: charsets } = this.core;
    const { x, y, scrollTop, scrollBottom } = buffers.normal;
    if (!this.isAfterLineFeed || x !== 0 || this.active !== this.normal) return false;
    if (scrollTop !== 0 || scrollBottom !== this.terminal.rows - 1 || charsets.charset) return false;
    if (input._parser.currentState !== PARSER_STATE.ground || input._curAttrData.fg || input._curAttrData.bg)
      return false;
    const { wraparoundMode, insertMode } = this.terminal.modes;
    return wraparoundMode && !insertMode && !this.normal.isContinuation(y) && this.normal.isEmptyFrom(y);
  }

  parse(bytes: Buffer): void {
    const input = this.core._inputHandler;
    const text = this.decoder.write(bytes);
    this.isAfterLineFeed = text.endsWith("\n");
    this.isUntouched = false;
    // xterm would gather 10 MB of a title or an image.
    const { currentState } = input._parser;
    const isInString = currentState === PARSER_STATE.oscString || currentState === PARSER_STATE.dcsString;
    this.stringLength = isInString && !STRING_END.test(text) ? this.stringLength + text.length : 0;
    if (this.stringLength > MAX_STRING_LENGTH) return;
    try {
      input.parse(text);
    } catch {
      // A fault in xterm costs the rest of this slice, and not the session.
      input._parser.reset();
    }
  }

  /** At a fresh line: lets the rows above it leave, and starts again at the top. */
  scrollAllOff(): void {
    const buffer = this.core.buffers.normal;
    for (let row = 0; row < buffer.y; row++) this.onRowLeaving?.(row);
    for (let row = 0; row < buffer.y; row++) this.core._inputHandler._resetBufferLine(row);
    buffer.y = 0;
    this.isUntouched = true;
  }

  resize(size: Size): void {
    const [columns, rows] = [clampSide(size.columns), clampSide(size.rows)];
    const { terminal, normal } = this;
    if (columns === terminal.cols && rows === terminal.rows) return;
    const { buffers } = this.core;
    const buffer = buffers.normal;
    let lineStart = buffer.y;
    while (lineStart > 0 && normal.wraps(lineStart - 1)) lineStart--;
    const offset = (buffer.y - lineStart) * terminal.cols + buffer.x;
    const marker = buffer.addMarker(lineStart);

    // xterm drops the rows below the cursor and those that overflow the top, and joins rows that were since erased.
    while (!normal.isEmptyFrom(buffer.y + 1)) buffer.y++;
    for (let row = 1; row < terminal.rows; row++) buffer.lines.get(row).isWrapped = normal.wraps(row - 1);
    terminal.options.scrollback = terminal.rows * terminal.cols;
    terminal.resize(columns, rows);
    for (let row = 0; row < buffer.ybase; row++) this.onRowLeaving?.(row);
    const rowsDown = Math.max(0, Math.ceil(offset / columns) - 1);
    const cursorRow = marker.line + rowsDown - buffer.ybase;
    marker.dispose();
    terminal.options.scrollback = 0;

    buffer.x = offset - rowsDown * columns;
    buffer.y = Math.max(0, Math.min(cursorRow, rows - 1));
    if (this.active !== normal) [buffer.savedX, buffer.savedY] = [buffer.x, buffer.y];
    // This chore runs on a timer, and warns on the console when it is late.
    for (const each of [buffer, buffers.alt]) each._memoryCleanupQueue.clear();
  }

  private watchScrolls(): void {
    const { buffers, _bufferService: service } = this.core;
    const leave = (count: number): void => {
      if (this.active !== this.normal) return;
      const { scrollTop, scrollBottom } = buffers.normal;
      for (let row = scrollTop; row < scrollTop + count && row <= scrollBottom; row++) this.onRowLeaving?.(row);
    };
    const scroll = service.scroll.bind(service);
    service.scroll = (...args) => {
      leave(1);
      scroll(...args);
    };
    this.before({ final: "S" }, (params) => leave(Math.max(1, params[0] ?? 1)));
  }

  private watchClears(): void {
    // Prompts erase downwards too, from wherever they began. That is a clear only just after a jump to the top left.
    let hasJumped = false;
    const input = this.core._inputHandler;
    const print = input.print.bind(input);
    input.print = (codes, start, end) => {
      hasJumped = false;
      print(codes, start, end);
    };
    for (const final of "Hf") this.before({ final }, () => (hasJumped = true));
    this.before({ final: "J" }, ([mode]) => {
      const { x, y } = this.core.buffers.normal;
      const isClear = mode === 2 || (mode === 0 && hasJumped && x === 0 && y === 0);
      if (isClear && this.active === this.normal) this.onClearing?.();
    });
    this.terminal.parser.registerEscHandler({ final: "c" }, () => {
      this.onClearing?.();
      this.core.coreService.isCursorHidden = false;
      return false;
    });
  }

  /** xterm loops as many times as it is told to. */
  private limitCounts(): void {
    const limit = (final: string, most: () => number): void =>
      this.before({ final }, (params) => (params[0] = Math.min(params[0] ?? 0, most())));
    for (const final of "STLM") limit(final, () => this.terminal.rows);
    for (const final of "IZb") limit(final, () => this.terminal.cols);
  }

  private before(id: IFunctionIdentifier, handler: (params: Int32Array) => unknown): void {
    this.core.registerCsiHandler(id, ({ params }) => {
      handler(params);
      return false;
    });
  }
}

/** The rows of the normal or the alternate screen. */
export class Grid {
  /** A function, since a reset replaces the buffers. */
  private readonly buffer: () => PrivateBuffer;
  private readonly cell: IBufferCell;

  constructor(buffer: () => PrivateBuffer, cell: IBufferCell) {
    this.buffer = buffer;
    this.cell = cell;
  }

  get cursor(): { row: number; column: number } {
    const { x, y } = this.buffer();
    return { row: y, column: x };
  }

  /** A row in its colours, up to a column or else to the last cell that was written. */
  text(row: number, endColumn?: number): string {
    const cells = this.buffer().lines.get(row);
    const end = Math.min(endColumn ?? cells.getTrimmedLength(), cells.length);
    let text = "";
    for (let from = 0, to = 1; from < end; from = to++) {
      const [fg, bg] = [cells.getFg(from), cells.getBg(from)];
      while (to < end && ((cells.getFg(to) === fg && cells.getBg(to) === bg) || cells.getWidth(to) === 0)) to++;
      const piece = cells.translateToString(false, from, to);
      text += fg || bg ? paint(piece, cells.loadCell(from, this.cell)) : piece;
    }
    return text;
  }

  isContinuation(row: number): boolean {
    return this.buffer().lines.get(row).isWrapped;
  }

  /** Whether a row's line goes on in the next. xterm still says so after the end of the row has been erased. */
  wraps(row: number): boolean {
    const { lines } = this.buffer();
    if (row + 1 >= lines.length || !this.isContinuation(row + 1)) return false;
    const cells = lines.get(row);
    const gapForWideCharacter = lines.get(row + 1).getWidth(0) === 2 ? 1 : 0;
    return cells.getTrimmedLength() + gapForWideCharacter >= cells.length;
  }

  isEmptyFrom(firstRow: number): boolean {
    const { lines } = this.buffer();
    for (let row = firstRow; row < lines.length; row++) if (lines.get(row).getTrimmedLength() > 0) return false;
    return true;
  }
}

/** Gives a combining mark a cell of its own once a cell is full, or one cell could grow without end. */
function limitMarks(widths: IUnicodeVersionProvider): IUnicodeVersionProvider {
  // A character's properties: bit 0 joins it to the last, the next two are its width, and the rest are ours to use.
  const [joins, oneColumn, countShift] = [1, 2, 3];
  return {
    version: widths.version,
    wcwidth: (code) => widths.wcwidth(code),
    charProperties(code, preceding) {
      const properties = widths.charProperties(code, preceding);
      if (!(properties & joins)) return properties || oneColumn;
      const count = (preceding >> countShift) + 1;
      return count > MAX_MARKS_IN_CELL ? oneColumn : properties | (count << countShift);
    },
  };
}

/** Node gives the exports of these CommonJS bundles as the default one, and other loaders give them by name. */
function exportsOf<Exports>(module: Exports & { default?: Exports }): Exports {
  return module.default ?? module;
}

function clampSide(cells: number): number {
  return Math.max(2, Math.min(Math.floor(cells) || 0, MAX_SIDE));
}
