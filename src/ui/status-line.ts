import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { oneLine } from "../format.ts";
import type { ProcessInfo } from "../types.ts";
import { formatPorts, lookOf } from "./process-state.ts";

const STATUS_KEY = "processes";
const NAME_LENGTH = 24;

/** The live and the failed processes, in pi's footer. It shows no times, so it changes only when they do. */
export class StatusLine {
  private text: string | undefined;
  private readonly ctx: ExtensionContext;

  constructor(ctx: ExtensionContext) {
    this.ctx = ctx;
  }

  show(processes: ProcessInfo[]): void {
    if (!this.ctx.hasUI) return;
    const { ui } = this.ctx;
    const entry = (info: ProcessInfo): string => {
      const { symbol, colour, word } = lookOf(info);
      const state = ui.theme.fg(colour === "error" ? colour : "dim", word);
      const ports = info.ports.length > 0 ? ` ${ui.theme.fg("accent", formatPorts(info))}` : "";
      return `${ui.theme.fg(colour, symbol)} ${ui.theme.fg("muted", oneLine(info.name, NAME_LENGTH))} ${state}${ports}`;
    };
    // Failures come first, where a narrow footer does not cut them off.
    const failed = processes.filter((info) => info.success === false && !info.stoppedBy);
    const entries = [...failed, ...processes.filter((info) => info.running)].map(entry);
    const text =
      entries.length > 0 ? [...entries, ui.theme.fg("dim", "/ps")].join(ui.theme.fg("dim", " · ")) : undefined;
    if (text !== this.text) ui.setStatus(STATUS_KEY, (this.text = text));
  }
}
