import type { ExtensionUIContext, Theme } from "@earendil-works/pi-coding-agent";
import { visibleWidth } from "@earendil-works/pi-tui";
import type { ProcessManager } from "../process-manager.ts";
import type { ProcessInfo } from "../types.ts";
import { formatPorts, lookOf, shortenNames } from "./process-state.ts";

const STATUS_KEY = "processes";
const NAME_LENGTH = 24;
const MAX_PORTS = 3;
/** In RPC mode there is no terminal to measure. */
const DEFAULT_WIDTH = 120;

type WithUi = (draw: (ui: ExtensionUIContext) => void) => void;

/** The live and the failed processes, in pi's footer. It shows no times, so it changes only when they do. */
export class StatusLine {
  private text: string | undefined;
  private readonly manager: ProcessManager;
  private readonly withUi: WithUi;
  private readonly unsubscribe: () => void;

  constructor(manager: ProcessManager, withUi: WithUi) {
    this.manager = manager;
    this.withUi = withUi;
    this.unsubscribe = manager.onEvent(this.update, { ref: false });
    // pi hands a status no width.
    if (process.stdout.isTTY) process.stdout.on("resize", this.update);
    this.update();
  }

  dispose(): void {
    this.unsubscribe();
    process.stdout.off("resize", this.update);
    this.show(() => undefined);
  }

  private readonly update = (): void => {
    const processes = this.manager.runs().map((run) => run.info());
    const width = process.stdout.isTTY ? process.stdout.columns : DEFAULT_WIDTH;
    this.show((theme) => summarizeProcesses(processes, width, theme));
  };

  private show(draw: (theme: Theme) => string | undefined): void {
    this.withUi((ui) => {
      const text = draw(ui.theme);
      if (text !== this.text) ui.setStatus(STATUS_KEY, (this.text = text));
    });
  }
}

/** As many whole entries as fit, those that need attention first, and then "+N". */
export function summarizeProcesses(all: ProcessInfo[], width: number, theme: Theme): string | undefined {
  const shown = all.filter((info) => info.running || lookOf(info).urgency > 0);
  if (shown.length === 0) return undefined;
  shown.sort((a, b) => lookOf(b).urgency - lookOf(a).urgency);
  const nameLength = Math.max(7, Math.min(NAME_LENGTH, Math.floor(width / 3)));
  const names = shortenNames(shown, nameLength);
  const entry = (info: ProcessInfo, index: number, isBrief: boolean): string => {
    const { symbol, colour, word, urgency } = lookOf(info);
    const parts = [theme.fg(colour, symbol), theme.fg("muted", names[index] as string)];
    if (!isBrief && word !== "ready") parts.push(theme.fg(urgency > 0 ? colour : "dim", word));
    const ports = formatPorts({ ...info, ports: info.ports.slice(0, isBrief ? 0 : MAX_PORTS) });
    return [...parts, ...(ports ? [theme.fg("accent", ports)] : [])].join(" ");
  };
  const join = (entries: string[], last: string): string =>
    [...entries, ...(last ? [theme.fg("dim", last)] : [])].join(theme.fg("dim", " · "));
  const rest = (count: number): string => (count < shown.length ? `+${shown.length - count}` : "");
  const fits = (text: string): boolean => visibleWidth(text) <= width;

  const entries: string[] = [];
  for (const [index, info] of shown.entries()) {
    // The first may go without its state, rather than leave only a count.
    const forms = index === 0 ? [entry(info, 0, false), entry(info, 0, true)] : [entry(info, index, false)];
    const form = forms.find((text) => fits(join([...entries, text], rest(index + 1))));
    if (!form) return join(entries, rest(index));
    entries.push(form);
  }
  return fits(join(entries, "/ps")) ? join(entries, "/ps") : join(entries, "");
}
