import { ByteQueue } from "./byte-queue.ts";
import { unpaint } from "./colours.ts";
import { Emulator, type Size } from "./emulator.ts";
import { copyPlainLines, readPlainLines } from "./plain-lines.ts";
import { collectAnswers } from "./queries.ts";
import { type LiveLines, Transcript } from "./transcript.ts";

export type { LiveLines, Size };

export interface ScreenSink {
  /** Whole lines that are final, as UTF-8, with no escape but SGR colours. Valid only during the call. */
  commit(lines: Buffer): void;
  /** The terminal's answer to a query, to be sent to the program. */
  answer(data: string): void;
  /** Some output has been parsed. Follows every commit, in the same tick. */
  changed(): void;
}

const TURN_MS = 3;
const MAX_BACKLOG_BYTES = 256 * 1024;
/** Bounds the work that live() may find left to do. */
const MAX_DEFERRED_BYTES = 32 * 1024;
// The clock is read between slices. One escape can cost as much as a screenful of text.
const SLICE_BYTES = 1024;
const SLICE_ESCAPES = 16;

/** Turns the bytes that a program writes to a terminal into log lines, as a person would have read them. */
export class Screen {
  private readonly emulator: Emulator;
  private readonly sink: ScreenSink;
  private readonly transcript: Transcript;
  private readonly takeAnswers: () => string;
  private readonly queue = new ByteQueue();
  /** How many bytes at the front of the queue are known to need the emulator. */
  private bytesToEmulate = 0;
  /** Whether the queue is just the last screenful of a plain flood, which is drawn only if it has to be. */
  private isDeferred = false;
  private nextTurn: Promise<void> | undefined;
  private ending: Promise<void> | undefined;
  private isClosed = false;

  static async open(size: Size, sink: ScreenSink): Promise<Screen> {
    return new Screen(await Emulator.open(size), sink);
  }

  private constructor(emulator: Emulator, sink: ScreenSink) {
    this.emulator = emulator;
    this.sink = sink;
    this.transcript = new Transcript(emulator);
    this.takeAnswers = collectAnswers(emulator.terminal);
  }

  /** The buffer is needed only during the call, and may split a character or an escape. */
  write(bytes: Buffer): void {
    if (this.ending) return;
    this.queue.push(bytes);
    this.isDeferred = false;
    if (!this.nextTurn) this.parseForOneTurn();
  }

  /** While too much waits to be parsed, a promise of room. */
  get backlog(): Promise<void> | undefined {
    return this.nextTurn && this.queue.length > MAX_BACKLOG_BYTES ? this.waitForRoom() : undefined;
  }

  /** Whether live() would show all that was written. */
  get isSettled(): boolean {
    return !this.nextTurn;
  }

  live(): LiveLines {
    if (this.isClosed)
      return { lines: [], fullScreenFrom: undefined, cursorLine: 0, cursorColumn: 0, isCursorHidden: false };
    const lines = this.isDeferred ? readPlainLines(this.queue.bytes, this.emulator.size) : undefined;
    if (!lines) {
      this.drawDeferred();
      return this.transcript.live();
    }
    const cursor = { cursorLine: lines.length - 1, cursorColumn: lines.at(-1)?.length ?? 0 };
    lines.length = lines.findLastIndex((line) => unpaint(line) !== "") + 1;
    return { lines, fullScreenFrom: undefined, ...cursor, isCursorHidden: this.emulator.isCursorHidden };
  }

  /** The physical rows with their colours, and the cursor unless it is hidden. */
  view(): { rows: string[]; cursor: { row: number; column: number } | undefined } {
    if (this.isClosed) return { rows: [], cursor: undefined };
    this.drawDeferred();
    const { active, size, isCursorHidden } = this.emulator;
    const { row, column } = active.cursor;
    return {
      rows: Array.from({ length: size.rows }, (_, index) => active.text(index)),
      cursor: isCursorHidden ? undefined : { row, column: Math.min(column, size.columns - 1) },
    };
  }

  get modes(): { applicationCursorKeys: boolean; bracketedPaste: boolean } {
    const { applicationCursorKeysMode, bracketedPasteMode } = this.emulator.terminal.modes;
    return { applicationCursorKeys: applicationCursorKeysMode, bracketedPaste: bracketedPasteMode };
  }

  resize(size: Size): void {
    if (this.isClosed) return;
    this.drawDeferred();
    this.emulator.resize(size);
    this.report();
  }

  /** Parses the rest, commits all live lines, and frees the emulator. */
  end(): Promise<void> {
    return (this.ending ??= this.close());
  }

  private async close(): Promise<void> {
    while (this.nextTurn) await this.nextTurn;
    this.drawDeferred();
    this.transcript.finishAll();
    this.isClosed = true;
    this.queue.release();
    this.emulator.terminal.dispose();
    this.report();
  }

  private async waitForRoom(): Promise<void> {
    while (this.nextTurn && this.queue.length > MAX_BACKLOG_BYTES) await this.nextTurn;
  }

  private parseForOneTurn(): void {
    const deadline = performance.now() + TURN_MS;
    while (this.queue.length > 0 && !this.isDeferred) {
      if (performance.now() > deadline) {
        this.nextTurn = new Promise((resolve) => setImmediate(resolve)).then(() => {
          this.nextTurn = undefined;
          this.parseForOneTurn();
        });
        break;
      }
      if (this.bytesToEmulate <= 0 && this.emulator.isAtFreshLine) this.passPlainLines();
      else this.emulate(sliceLength(this.queue.bytes));
    }
    this.report();
  }

  /** Commits, without drawing them, the plain lines that those behind them are sure to push off the screen. */
  private passPlainLines(): void {
    const run = copyPlainLines(this.queue.bytes, this.emulator.size);
    if (run.fillsScreen) {
      this.emulator.scrollAllOff();
      this.commitFinished();
    }
    if (run.passedBytes > 0) {
      this.queue.drop(run.passedBytes);
      this.transcript.forgetLastFrame();
      this.sink.commit(run.lines);
    }
    const plainBytesLeft = run.plainBytes - run.passedBytes;
    if (run.fillsScreen && plainBytesLeft === this.queue.length && plainBytesLeft <= MAX_DEFERRED_BYTES)
      this.isDeferred = true;
    else if (run.passedBytes === 0) this.bytesToEmulate = Math.min(plainBytesLeft + 1, this.queue.length);
  }

  private emulate(length: number): void {
    this.emulator.parse(this.queue.bytes.subarray(0, length));
    this.queue.drop(length);
    this.bytesToEmulate -= length;
  }

  /** Lines that this pushes off the screen stay live until the next report, so that looking never commits. */
  private drawDeferred(): void {
    if (this.isDeferred) this.emulate(this.queue.length);
    this.isDeferred = false;
  }

  private commitFinished(): void {
    const lines = this.transcript.takeFinished();
    if (lines.length > 0) this.sink.commit(Buffer.from(`${lines.join("\n")}\n`));
  }

  private report(): void {
    this.commitFinished();
    const answers = this.takeAnswers();
    if (answers) this.sink.answer(answers);
    this.sink.changed();
  }
}

/** Ends a slice with a line where it can, since only there can plain lines begin to pass. */
function sliceLength(bytes: Buffer): number {
  const limit = Math.min(bytes.length, SLICE_BYTES);
  let length = 0;
  let lineEnd = 0;
  for (let escapes = 0; length < limit && escapes < SLICE_ESCAPES;) {
    const byte = bytes[length++];
    if (byte === 0x0a) lineEnd = length;
    else if (byte === 0x1b || byte === 0x9b) escapes++;
  }
  return lineEnd || length;
}
