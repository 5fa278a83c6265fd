import type { Theme } from "@earendil-works/pi-coding-agent";
import { Input, type Component, type TuiMouseEvent, type TuiMouseEventResult } from "@earendil-works/pi-tui";
import { messageOf, oneLine } from "../format.ts";
import { CLOCK_TICK_MS, MAX_PATTERN_LENGTH, REPAINT_MS } from "../limits.ts";
import { colouredText } from "../logs/terminal-text.ts";
import type { ProcessManager } from "../process-manager.ts";
import type { ProcessRecord } from "../process/process-record.ts";
import { Throttle } from "../waiting.ts";
import { DialogFrame, type Hint } from "./dialog-frame.ts";
import { commandOf, moveOf, type Command, type Move } from "./dialog-keys.ts";
import { fit, wrap } from "./fit-text.ts";
import { LogPane } from "./log-pane.ts";

export interface Insertion {
  heading: string;
  text: string;
}

export interface DialogSource {
  manager: ProcessManager;
  restart: (record: ProcessRecord) => Promise<void>;
  /** The name or id of the process to show first. */
  name?: string | undefined;
}

export interface DialogScreen {
  theme: Theme;
  rows: () => number;
  requestRender: () => void;
  close: (insertion?: Insertion) => void;
}

const EMPTY_STATE = [
  "No processes yet.",
  "",
  "Ask the agent to start a dev server, a watcher or a build, for example:",
  '"start the dev server". Its logs will appear here as they are printed.',
];
/** Below this height the frame gives its rules and its second row of hints to the log. */
const ROOMY_HEIGHT = 14;
/** The borders, the marks and one column of text. */
const MIN_WIDTH = 7;

/** The Ctrl+Alt+P overlay: a tab for each process, its live log, and keys to act on it. */
export class LogDialog implements Component {
  private readonly source: DialogSource;
  private readonly screen: DialogScreen;
  private readonly panes = new WeakMap<ProcessRecord, LogPane>();
  private pane: LogPane | undefined;
  private tabIndex = 0;
  private wraps = false;
  private readonly filter = new Input();
  private isFiltering = false;
  private problem = "";
  private readonly repaint = new Throttle(() => this.refresh(), REPAINT_MS);
  private readonly clock: NodeJS.Timeout;
  private readonly unsubscribe: () => void;

  constructor(source: DialogSource, screen: DialogScreen) {
    this.source = source;
    this.screen = screen;
    const { manager, name } = source;
    const wanted = name ? manager.get(name) : undefined;
    if (name && !wanted) this.problem = `No process is named "${oneLine(name)}".`;
    this.showTab(
      Math.max(
        0,
        manager.records().findIndex(({ id }) => id === wanted?.id),
      ),
    );
    this.unsubscribe = manager.onEvent(this.repaint.request, { ref: false });
    this.clock = setInterval(() => this.pane?.record.isLive && this.repaint.request(), CLOCK_TICK_MS).unref();
    void manager.refreshPorts();
  }

  dispose(): void {
    this.unsubscribe();
    clearInterval(this.clock);
    this.repaint.cancel();
    this.pane?.record.off("output", this.repaint.request);
  }

  invalidate(): void {
    // Only the child's own colours are cached, so a new theme needs nothing.
  }

  handleInput(data: string): void {
    this.problem = "";
    this.followRecords();
    const move = moveOf(data);
    if (move && this.navigate(move)) this.screen.requestRender();
    else if (this.isFiltering) this.editFilter(commandOf(data), data);
    else this.act(commandOf(data));
  }

  handleMouse({ type, wheelDelta = 0 }: TuiMouseEvent): TuiMouseEventResult | undefined {
    if (type !== "wheel") return undefined;
    this.pane?.viewport.scroll(this.pane, wheelDelta);
    return { handled: true };
  }

  render(width: number): string[] {
    this.followRecords();
    const { theme } = this.screen;
    const { pane } = this;
    const frame = new DialogFrame(theme, width);
    const height = this.screen.rows();
    const isRoomy = height >= ROOMY_HEIGHT;
    const info = pane?.record.info();

    const above = [frame.rule("╭╮", theme.fg("accent", theme.bold("Process Logs")))];
    if (info) above.push(frame.tabs(this.source.manager.list(), this.tabIndex));
    if (info && isRoomy) above.push(frame.rule("├┤", theme.fg("dim", `$ ${oneLine(info.command, width)}`)));
    const below = [frame.rule("├┤", this.describeView())];
    if (this.isFiltering)
      below.push(frame.row(`Filter ${colouredText(this.filter.render(Math.max(4, frame.inner - 9))[0] ?? "")}`));
    else if (info) below.push(frame.diagnostics(info));
    below.push(...frame.hints(this.hints(), isRoomy ? 2 : 1), frame.rule("╰╯"));

    const room = Math.max(1, height - above.length - below.length);
    let body = pane
      ?.render({ width: frame.inner, height: room, wraps: this.wraps }, theme)
      .map((row) => frame.between(row));
    if (!body?.length) {
      const rows = this.describeEmpty().flatMap((line) => wrap(line, Math.max(1, frame.inner - 3)));
      body = ["", ...rows].slice(0, room).map((row) => frame.row(` ${theme.fg("muted", row)}`));
    }
    const rows = [...above, ...body, ...Array<string>(room - body.length).fill(frame.row()), ...below];
    return width < MIN_WIDTH ? rows.map((row) => fit(row, width)) : rows;
  }

  private navigate({ key, shift }: Move): boolean {
    const { pane } = this;
    if (!pane) return false;
    if (key === "up" || key === "down") pane.viewport.moveLines(pane, key === "up" ? -1 : 1, shift);
    else if (key === "pageUp" || key === "pageDown") pane.viewport.movePages(pane, key === "pageUp" ? -1 : 1, shift);
    else if (key === "tab") this.showTab(this.tabIndex + (shift ? -1 : 1));
    else if (this.isFiltering) return false;
    else pane.viewport.moveLines(pane, key === "home" ? -Infinity : Infinity, shift);
    return true;
  }

  private editFilter(command: Command | undefined, data: string): void {
    if (command === "cancel") this.filter.setValue("");
    if (command === "cancel" || command === "insert") this.isFiltering = false;
    else this.filter.handleInput(data);
    this.refresh();
  }

  private act(command: Command | undefined): void {
    const { manager, restart } = this.source;
    const record = this.pane?.record;
    if (command === "cancel" || command === "close") return this.screen.close();
    if (!record) return;
    if (command === "insert") {
      const insertion = this.pane?.quoteSelection();
      if (insertion) return this.screen.close(insertion);
    } else if (command === "filter") this.isFiltering = true;
    else if (command === "wrap") this.wraps = !this.wraps;
    else if (command === "clear") manager.clearFinished();
    else if (command === "restart") this.attempt(restart(record));
    else if (command === "stop" && record.life.stoppedBy)
      this.attempt(manager.kill(record.id, { signal: "SIGKILL", by: "user" }));
    else if (command === "stop") this.attempt(manager.stop(record.id, "user"));
    this.screen.requestRender();
  }

  private attempt(action: Promise<unknown>): void {
    action.catch((error: unknown) => {
      this.problem = oneLine(messageOf(error), 500);
      this.repaint.request();
    });
  }

  /** Stays on the same name through a restart, and moves to a neighbour when the process is removed. */
  private followRecords(): void {
    const records = this.source.manager.records();
    const index = records.findIndex(({ name }) => name === this.pane?.record.name);
    this.showTab(index >= 0 ? index : Math.min(this.tabIndex, records.length - 1));
  }

  private showTab(index: number): void {
    const records = this.source.manager.records();
    this.tabIndex = records.length > 0 ? (index + records.length) % records.length : 0;
    const record = records[this.tabIndex];
    if (record === this.pane?.record) return;
    this.pane?.record.off("output", this.repaint.request);
    this.pane = record && (this.panes.get(record) ?? new LogPane(record));
    if (this.pane) this.panes.set(this.pane.record, this.pane);
    record?.on("output", this.repaint.request);
    this.refresh();
  }

  private refresh(): void {
    const updated = this.pane?.update(this.filter.getValue().slice(0, MAX_PATTERN_LENGTH)) ?? Promise.resolve();
    void updated.then(this.screen.requestRender);
  }

  private describeView(): string {
    const { theme } = this.screen;
    if (this.problem) return theme.fg("error", this.problem);
    if (!this.pane) return "";
    const { lines, viewport, record, selectedIndexes } = this.pane;
    const parts = [
      lines.filter && theme.fg("accent", `/${oneLine(lines.filter, 30)}: ${lines.count} found`),
      viewport.hasSelection && theme.fg("accent", `${selectedIndexes[1] - selectedIndexes[0]} selected`),
      !viewport.isFollowing && theme.fg("warning", `line ${viewport.cursor.number}, End to follow`),
      viewport.isFollowing && record.isLive && theme.fg("dim", "following"),
    ];
    return parts.filter(Boolean).join(theme.fg("dim", " · "));
  }

  private describeEmpty(): string[] {
    if (!this.pane) return EMPTY_STATE;
    if (this.pane.lines.isBehind) return ["Searching…"];
    if (this.pane.lines.filter) return ["No line contains the filter's text. Press / and then Esc to drop it."];
    return [this.pane.record.isLive ? "No output yet." : "It printed nothing."];
  }

  private hints(): Hint[] {
    if (this.isFiltering)
      return [
        ["Enter", "keep filter"],
        ["Esc", "drop filter"],
        ["↑↓", "scroll"],
      ];
    const record = this.pane?.record;
    if (!record) return [["Esc", "close"]];
    const stop: Hint[] = record.isLive ? [["x", record.life.stoppedBy ? "force kill" : "stop"]] : [];
    return [
      ["Esc", "close"],
      ["Tab", "switch"],
      ["↑↓", "scroll"],
      ["Shift+↑↓", "select"],
      ["Ctrl+Enter/Enter", "insert"],
      ["/", "filter"],
      ["w", this.wraps ? "unwrap" : "wrap"],
      ...stop,
      ["r", "restart"],
      ["c", "clear finished"],
      ["PgUp/PgDn", "page"],
    ];
  }
}
