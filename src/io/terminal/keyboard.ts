/* eslint-disable no-control-regex -- keys are control characters */
import { setTimeout as sleep } from "node:timers/promises";
import type { Input } from "../../types.ts";
import { writeDescriptor } from "../descriptors.ts";
import { InputWriter } from "../input-writer.ts";
import { CTRL_D, encodeKeys } from "../keys.ts";
import type { Pty } from "./pty.ts";
import type { Screen } from "./screen/screen.ts";

/** Programs take what comes in one read for one key, and Escape before a letter for Alt. */
const KEY_GAP_MS = 8;
const ESCAPE_GAP_MS = 60;
/** So many characters fit in the kernel's line buffer, which has 1024 bytes on macOS. */
const LINE_PIECE = /[^\r]{250}(?=[^\r])/gu;

/** Types into a terminal. */
export class Keyboard {
  private readonly writer: InputWriter;
  private readonly pty: Pty;
  private readonly screen: Screen;
  private isMidLine = false;

  constructor(pty: Pty, screen: Screen) {
    this.writer = new InputWriter(writeDescriptor(pty.master));
    this.pty = pty;
    this.screen = screen;
  }

  async send({ text = "", keys = [], end = false }: Input): Promise<string | undefined> {
    const strokes = [await this.encodeText(text), ...encodeKeys(keys)].filter(Boolean);
    for (const [index, stroke] of strokes.entries()) {
      if (index > 0) await sleep(strokes[index - 1]?.endsWith("\x1b") ? ESCAPE_GAP_MS : KEY_GAP_MS);
      const isArrow = this.screen.modes.applicationCursorKeys && /^\x1b\[[A-DHF]$/.test(stroke);
      const problem = await this.writer.write(isArrow ? stroke.replace("[", "O") : stroke);
      if (problem) return problem;
      this.isMidLine = !/[\r\x03\x04]$/.test(stroke);
    }
    // The first Ctrl+D after a partial line only hands that line over.
    return end ? this.writer.write(CTRL_D.repeat(this.isMidLine ? 2 : 1)) : undefined;
  }

  /** For the terminal's own answers to queries. */
  answer(data: string): void {
    void this.writer.write(data);
  }

  close(): void {
    this.writer.close();
  }

  private async encodeText(text: string): Promise<string> {
    const typed = text.replace(/\r?\n/g, "\r");
    // A line editor would indent an indented line further, or take its tab for completion.
    const isPaste = this.screen.modes.bracketedPaste && /\r[ \t]/.test(typed) && !/[\0-\x08\x0e-\x1f]/.test(typed);
    if (isPaste && this.screen.live().fullScreenFrom === undefined)
      return typed.replace(/^([^]*?)(\r?)$/, "\x1b[200~$1\x1b[201~$2");
    // Ctrl+D hands over a piece of a line without ending it.
    const pieces = typed.replace(LINE_PIECE, `$&${CTRL_D}`);
    return pieces !== typed && (await this.pty.isCanonical()) ? pieces : typed;
  }
}
