import type { Theme } from "@earendil-works/pi-coding-agent";
import { visibleWidth } from "@earendil-works/pi-tui";
import { formatRuntime, oneLine, plural } from "../../format.ts";
import type { ProcessInfo } from "../../types.ts";
import { fit, wrap } from "../fit-text.ts";
import { formatPorts, lookOf } from "../process-state.ts";

export type Hint = [key: string, action: string];

export interface Size {
  width: number;
  height: number;
}

/** Draws what surrounds the log. Every row has exactly the frame's width. */
export class DialogFrame {
  /** The width between the borders. */
  readonly inner: number;
  readonly side: string;
  private readonly theme: Theme;
  private readonly listWidth: number;

  constructor(theme: Theme, width: number, listWidth: number) {
    this.theme = theme;
    this.inner = Math.max(0, width - 2);
    this.listWidth = listWidth;
    this.side = theme.fg("border", "│");
  }

  /** A horizontal border, such as "╭╮". With a third character, such as "╭┬╮", it meets the edge of the list. */
  rule(corners: string, label = "", listLabel = ""): string {
    const border = (part: string): string => this.theme.fg("border", part);
    const stretch = (text: string, width: number): string => {
      const shown = text && width > 3 ? ` ${fit(text, Math.min(width - 4, visibleWidth(text)))} ` : "";
      const dashes = width - visibleWidth(shown);
      return border("─".repeat(Math.min(1, dashes))) + shown + border("─".repeat(Math.max(0, dashes - 1)));
    };
    const isSplit = corners.length === 3 && this.listWidth > 0;
    const list = isSplit ? stretch(listLabel, this.listWidth) + border(corners.charAt(1)) : "";
    const rest = stretch(label, this.inner - (isSplit ? this.listWidth + 1 : 0));
    return border(corners.charAt(0)) + list + rest + border(corners.slice(-1));
  }

  row(text = ""): string {
    return this.side + fit(` ${text}`, this.inner) + this.side;
  }

  paragraph(text: string, maxRows: number): string[] {
    return wrap(text, Math.max(1, this.inner - 2), maxRows).map((row) => this.row(row));
  }

  /** The state, and as many whole facts as fit. */
  diagnostics(info: ProcessInfo | undefined, name?: string): string {
    const { theme } = this;
    const { symbol, colour, word } = lookOf(info);
    const facts = info && [
      `PID ${info.pid}`,
      `${info.running ? "uptime" : "ran"} ${formatRuntime(info)}`,
      plural(info.logLines, "line"),
      ...(info.tty ? ["terminal"] : []),
    ];
    const ports = info?.ports.length ? [theme.fg("accent", formatPorts(info))] : [];
    const state = theme.fg(colour, `${symbol} ${name ? `${oneLine(name, 24)} ` : ""}${word}`);
    const parts = [state, ...ports, ...(facts ?? []).map((fact) => theme.fg("muted", fact))];
    while (parts.length > 1 && visibleWidth(parts.join(" · ")) >= this.inner) parts.pop();
    return this.row(parts.join(theme.fg("dim", " · ")));
  }

  /** The hints that fit in so many rows, the most needed first. */
  hints(hints: Hint[], maxRows: number): string[] {
    const rows: string[][] = [];
    let room = 0;
    for (const [key, action] of hints) {
      const width = key.length + action.length + 3;
      if (width > room) {
        if (rows.length === maxRows) break;
        rows.push([]);
        room = this.inner;
      }
      room -= width;
      rows.at(-1)?.push(`${this.theme.fg("accent", key)} ${this.theme.fg("muted", action)}`);
    }
    return rows.map((row) => this.row(row.join("  ")));
  }
}
