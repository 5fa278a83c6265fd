import { Input, matchesKey, visibleWidth } from "@earendil-works/pi-tui";
import { TERMINAL_SIZE } from "../../limits.ts";
import { plainText } from "../../logs/terminal-text.ts";
import type { Run } from "../../process/run.ts";
import type { Input as Sent } from "../../types.ts";
import { fit } from "../fit-text.ts";
import { invert } from "../lines/colours.ts";
import type { Hint, Size } from "./dialog-frame.ts";
import { commandOf } from "./dialog-keys.ts";
import { plainKeys } from "./plain-keys.ts";

const SECRET_PROMPT = /pass(?:word|phrase)|secret|token/i;
const MIN_TERMINAL_COLUMNS = 2;

/** The person's keys on their way to one run: each at once on a terminal, and a line at a time on pipes. */
export class Typing {
  readonly run: Run;
  /** Pipes do not echo, so there the line is edited here. */
  readonly line: Input | undefined;
  private sent: Promise<unknown> = Promise.resolve();
  private size: Size | undefined;
  private readonly onError: (error: unknown) => void;

  constructor(run: Run, onError: (error: unknown) => void) {
    this.run = run;
    this.onError = onError;
    this.line = run.terminal ? undefined : new Input();
  }

  get isSecret(): boolean {
    return SECRET_PROMPT.test(this.run.question?.prompt ?? this.run.log.unfinished.at(-1)?.text ?? "");
  }

  get hints(): Hint[] {
    if (!this.run.isLive) return [["Esc", "leave"]];
    if (!this.line) return [["Ctrl+]", "leave"]];
    return [
      ["Enter", "send"],
      ["Esc", "leave"],
      ["Ctrl+C", "interrupt"],
      ["Ctrl+D", "end input"],
    ];
  }

  /** Gives false when the person leaves. Keys for a run that has ended are dropped, so that none acts as a command. */
  handleInput(data: string): boolean {
    const { line, run } = this;
    const keys = plainKeys(data);
    if (keys === "\x1d") return false;
    if (!run.isLive) return commandOf(data) !== "cancel" && commandOf(data) !== "insert";
    if (!line) this.send(keys === "\n" && data === keys ? { keys: ["C-j"] } : { text: keys });
    else if (matchesKey(data, "escape")) return false;
    else if (matchesKey(data, "ctrl+c")) this.send({ keys: ["C-c"] });
    else if (matchesKey(data, "ctrl+d") && line.getValue() === "") this.send({ keys: ["C-d"] });
    else if (commandOf(data) === "insert") this.sendLines(line, "\n");
    // pi's input would join pasted lines into one.
    else if (/[\r\n]/.test(keys) && data.startsWith("\x1b[200~")) this.sendLines(line, keys.replace(/\r\n?/g, "\n"));
    else line.handleInput(data);
    return true;
  }

  /** The live terminal, at this size. */
  render({ width, height }: Size): string[] | undefined {
    const { terminal } = this.run;
    if (!terminal) return undefined;
    if (this.size?.width !== width || this.size.height !== height) {
      terminal.resize({ columns: Math.max(MIN_TERMINAL_COLUMNS, width), rows: height });
      this.size = { width, height };
    }
    const { rows, cursor } = terminal.view();
    return rows.map((row, index) => fit(index === cursor?.row ? withCursor(row, cursor.column) : row, width));
  }

  dispose(): void {
    if (this.size) this.run.terminal?.resize(TERMINAL_SIZE);
    this.size = undefined;
  }

  /** Sends the whole lines, and keeps the rest for editing. */
  private sendLines(line: Input, more: string): void {
    const text = line.getValue() + more;
    const end = text.lastIndexOf("\n") + 1;
    this.send({ text: text.slice(0, end) });
    line.setValue("");
    line.handleInput(`\x1b[200~${text.slice(end)}\x1b[201~`);
  }

  private send(input: Sent): void {
    if (input.text !== "")
      this.sent = this.sent.then(() => (this.run.isLive ? this.run.write(input) : undefined)).catch(this.onError);
  }
}

function withCursor(row: string, column: number): string {
  const padded = row + " ".repeat(Math.max(0, column + 1 - visibleWidth(row)));
  let cells = 0;
  for (const { index, 0: cell } of plainText(padded).matchAll(/\P{M}\p{M}*/gu)) {
    if ((cells += visibleWidth(cell)) > column) return invert(padded, [[index, index + cell.length]]);
  }
  return padded;
}
