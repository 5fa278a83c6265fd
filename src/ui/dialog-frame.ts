import type { Theme } from "@earendil-works/pi-coding-agent";
import { visibleWidth } from "@earendil-works/pi-tui";
import { formatRuntime, oneLine, plural } from "../format.ts";
import type { ProcessInfo } from "../types.ts";
import { fit } from "./fit-text.ts";
import { formatPorts, lookOf } from "./process-state.ts";

const TAB_NAME_LENGTH = 24;
/** Room for the marks that say how many tabs lie to either side. */
const TAB_OVERFLOW_WIDTH = 8;

export type Hint = [key: string, action: string];

/** Draws what surrounds the log. Every row has exactly the frame's width. */
export class DialogFrame {
  /** The width between the borders. */
  readonly inner: number;
  private readonly theme: Theme;

  constructor(theme: Theme, width: number) {
    this.theme = theme;
    this.inner = Math.max(0, width - 2);
  }

  /** A horizontal border, such as "╭╮", with an optional label. */
  rule([left, right]: string, label = ""): string {
    const text = label && fit(` ${label} `, Math.max(0, Math.min(this.inner - 2, visibleWidth(label) + 2)));
    const dashes = this.inner - visibleWidth(text);
    const border = (part: string): string => this.theme.fg("border", part);
    return (
      border(`${left ?? ""}${"─".repeat(Math.min(1, dashes))}`) +
      text +
      border(`${"─".repeat(Math.max(0, dashes - 1))}${right ?? ""}`)
    );
  }

  /** For content that is `inner` wide already. */
  between(content: string): string {
    const side = this.theme.fg("border", "│");
    return side + content + side;
  }

  row(text = ""): string {
    return this.between(fit(` ${text}`, this.inner));
  }

  /** As many tabs as fit around the active one. */
  tabs(processes: ProcessInfo[], active: number): string {
    const { theme } = this;
    const tabs = processes.map((info, index) => {
      const { symbol, colour } = lookOf(info);
      const [mark, name] = [theme.fg(colour, symbol), oneLine(info.name, TAB_NAME_LENGTH)];
      if (index !== active) return ` ${mark} ${theme.fg("muted", name)} `;
      return theme.bg("selectedBg", `[${mark} ${theme.fg("accent", theme.bold(name))}]`);
    });
    let [from, to] = [active, active + 1];
    let room = this.inner - TAB_OVERFLOW_WIDTH - visibleWidth(tabs[active] ?? "") - 1;
    const fits = (tab: string | undefined): boolean => tab !== undefined && (room -= visibleWidth(tab) + 1) >= 0;
    for (let grew = true; grew;) {
      const [left, right] = [fits(tabs[from - 1]), fits(tabs[to])];
      [from, to, grew] = [from - Number(left), to + Number(right), left || right];
    }
    const before = from > 0 ? [theme.fg("dim", `‹${from}`)] : [];
    const after = to < tabs.length ? [theme.fg("dim", `${tabs.length - to}›`)] : [];
    return this.row([...before, ...tabs.slice(from, to), ...after].join(" "));
  }

  diagnostics(info: ProcessInfo): string {
    const { theme } = this;
    const { symbol, colour, word } = lookOf(info);
    const facts = [
      `PID ${info.pid}`,
      `${info.running ? "uptime" : "ran"} ${formatRuntime(info)}`,
      plural(info.logLines, "line"),
    ];
    const ports = info.ports.length > 0 ? [theme.fg("accent", formatPorts(info))] : [];
    const parts = [theme.fg(colour, `${symbol} ${word}`), ...facts.map((fact) => theme.fg("muted", fact)), ...ports];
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
      rows.at(-1)?.push(`${this.theme.fg("muted", key)} ${this.theme.fg("dim", action)}`);
    }
    return rows.map((row) => this.row(row.join("  ")));
  }
}
