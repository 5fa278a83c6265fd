import {
  Input,
  matchesKey,
  type Component,
  type TuiMouseEvent,
  type TuiMouseEventResult,
} from "@earendil-works/pi-tui";
import { messageOf, oneLine, plural } from "../../format.ts";
import { CLOCK_TICK_MS, KILL_FORCE_RESOLVE_MS, REPAINT_MS } from "../../limits.ts";
import type { Run } from "../../process/run.ts";
import { Throttle } from "../../waiting.ts";
import { Filter, looksLikeRegex } from "../lines/filter.ts";
import { lookOf } from "../process-state.ts";
import type { ScreensOptions } from "../screens.ts";
import { RunWatcher, type Surface } from "../surface.ts";
import { commandOf, moveOf, type Command, type Move } from "./dialog-keys.ts";
import { drawDialog, type DialogState, type Drawing, type Mode } from "./dialog-view.ts";
import { LogPane } from "./log-pane.ts";
import { itemsOf, type Item } from "./process-list.ts";
import type { Quote } from "./quote.ts";
import { Typing } from "./typing.ts";

/** An echo must not wait as long as a log may. */
const ECHO_REPAINT_MS = 25;
const MAX_FILTER_LENGTH = 1000;
const MAX_NOTICE_LENGTH = 1000;
const HELP_PAGE_ROWS = 10;

export interface DialogSource extends Omit<ScreensOptions, "loadDialog"> {
  toggleDock: () => void;
  /** The name or id of the process to show first. */
  name?: string | undefined;
}

export interface DialogScreen extends Surface {
  close: (insertion?: Quote) => void;
  copy: (text: string) => Promise<void>;
}

/** The Ctrl+Alt+P overlay: the processes, a live log, and keys to act on them. This part takes the keys. */
export class LogDialog implements Component {
  private readonly source: DialogSource;
  private readonly screen: DialogScreen;
  private readonly pane = new LogPane();
  private readonly state: DialogState = { items: [], active: 0, pane: this.pane, mode: { kind: "log" } };
  private drawing: Drawing | undefined;
  private isDisposed = false;
  private readonly repaint = new Throttle(() => this.refresh(), REPAINT_MS);
  private readonly echo = new Throttle(() => this.refresh(), ECHO_REPAINT_MS);
  private readonly watcher = new RunWatcher(() =>
    (this.state.mode.kind === "typing" ? this.echo : this.repaint).request(),
  );
  private readonly clock: NodeJS.Timeout;
  private readonly unsubscribe: () => void;

  constructor(source: DialogSource, screen: DialogScreen) {
    this.source = source;
    this.screen = screen;
    const { manager, name, view } = source;
    const items = itemsOf(manager);
    const wanted = items.find((item) => item.name === name) ?? (name ? manager.find(name) : undefined);
    if (name && !wanted) this.fail(`No process is named "${oneLine(name)}".`);
    const rank = (item: Item): number => 2 * lookOf(item.run?.info()).urgency + Number(item.name === view.lastViewed);
    this.show((wanted ?? items.toSorted((a, b) => rank(b) - rank(a))[0])?.name);
    this.unsubscribe = manager.onEvent(this.repaint.request, { ref: false });
    this.clock = setInterval(() => this.item?.run?.isLive && this.repaint.request(), CLOCK_TICK_MS).unref();
    this.attempt(manager.refresh());
  }

  dispose(): void {
    this.isDisposed = true;
    this.unsubscribe();
    clearInterval(this.clock);
    this.setMode({ kind: "log" });
    this.pane.filter?.dispose();
    this.watcher.watchOnly([]);
    this.repaint.cancel();
    this.echo.cancel();
  }

  invalidate(): void {
    // Only the child's own colours are cached, so a new theme needs nothing.
  }

  handleInput(data: string): void {
    const { mode, notice } = this.state;
    const [move, command] = [moveOf(data), commandOf(data)];
    this.state.notice = undefined;
    this.show(this.item?.name);
    if (matchesKey(data, "ctrl+alt+p")) this.screen.close();
    else if (mode.kind === "typing") this.type(mode.typing, data, move);
    else if (mode.kind === "help") this.readHelp(mode, move);
    else if (mode.kind === "start") this.editCommand(mode.input, data, command);
    else if (move && (mode.kind === "log" || (move.key !== "home" && move.key !== "end"))) this.navigate(move);
    else if (mode.kind === "filter") this.editFilter(mode, data, command);
    else if (command === "copy" && notice?.path) this.copy(notice.path, "the path");
    else if (command) this.act(command);
    this.refresh();
  }

  handleMouse({ type, button, x, y, wheelDelta = 0 }: TuiMouseEvent): TuiMouseEventResult | undefined {
    const { mode, items } = this.state;
    const clicked = type === "press" && button === "left" ? items[this.drawing?.itemAt(x, y) ?? -1] : undefined;
    if (clicked) this.open(clicked.name);
    else if (type !== "wheel") return undefined;
    else if (mode.kind === "help") mode.top += wheelDelta;
    else this.pane.scroll(wheelDelta);
    this.refresh();
    return { handled: true };
  }

  render(width: number): string[] {
    this.show(this.item?.name);
    this.drawing = drawDialog(this.state, { width, height: this.screen.rows() }, this.screen.theme);
    return this.drawing.rows;
  }

  private get item(): Item | undefined {
    return this.state.items[this.state.active];
  }

  private navigate(move: Move): void {
    const { items, active } = this.state;
    if (move.key === "tab") this.show(items.at((active + (move.shift ? -1 : 1)) % items.length)?.name);
    else this.pane.move(move);
  }

  private type(typing: Typing, data: string, move: Move | undefined): void {
    const showsLog = !typing.run.terminal;
    if (showsLog && move && ["up", "down", "pageUp", "pageDown"].includes(move.key)) this.pane.move(move);
    else if (!typing.handleInput(data)) this.setMode({ kind: "log" });
  }

  private readHelp(help: { top: number }, move: Move | undefined): void {
    const rows = { up: -1, down: 1, pageUp: -HELP_PAGE_ROWS, pageDown: HELP_PAGE_ROWS, home: -1000, end: 1000, tab: 0 };
    if (move) help.top += rows[move.key];
    else this.setMode({ kind: "log" });
  }

  private editCommand(input: Input, data: string, command: Command | undefined): void {
    const line = input.getValue().trim();
    if (command !== "cancel" && command !== "insert") return input.handleInput(data);
    this.setMode({ kind: "log" });
    if (command === "cancel" || !line) return;
    const isIdle = (): boolean => this.state.mode.kind === "log" && !this.isDisposed;
    const started = this.source.actions.start(line).then(
      ({ name }) => isIdle() && this.open(name),
      (error: unknown) => {
        // The line comes back, to be corrected.
        if (isIdle()) this.setMode({ kind: "start", input });
        throw error;
      },
    );
    this.attempt(started);
  }

  private editFilter(mode: Mode & { kind: "filter" }, data: string, command: Command | undefined): void {
    const { pane } = this;
    if (command === "cancel" && pane.isFiltered) pane.showContext();
    if (command === "cancel" || command === "insert") return this.setMode({ kind: "log" });
    const before = mode.input.getValue();
    if (command === "regex") mode.isRegex = !(mode.isRegex ?? looksLikeRegex(before));
    else mode.input.handleInput(data);
    if (command !== "regex" && mode.input.getValue() === before) return;
    const text = mode.input.getValue().slice(0, MAX_FILTER_LENGTH);
    pane.setFilter(text ? new Filter(text, mode.isRegex ?? looksLikeRegex(text), () => pane.runs) : undefined);
  }

  private act(command: Command): void {
    const { pane, item, screen, source } = this;
    const actions: Record<Command, () => unknown> = {
      cancel: () => (pane.isFiltered ? pane.showContext() : screen.close()),
      close: () => screen.close(),
      insert: () => this.withSelection(screen.close),
      copy: () => this.withSelection(({ text }) => this.copy(text, plural(text.split("\n").length, "line"))),
      filter: () => item && this.openFilter(),
      regex: () => undefined,
      nextMatch: () => (pane.filter ? pane.jump(1) : this.tell("Press / to search first.")),
      previousMatch: () => (pane.filter ? pane.jump(-1) : this.tell("Press / to search first.")),
      wrap: () => (pane.wraps = !pane.wraps),
      times: () => (pane.showsTimes = !pane.showsTimes),
      merge: () => this.toggleMerge(),
      help: () => this.setMode({ kind: "help", top: 0 }),
      start: () => this.setMode({ kind: "start", input: new Input() }),
      type: () => item && this.beginTyping(item),
      restart: () => item && this.attempt(source.actions.restart(item.name)),
      stop: () => item?.run?.isLive && this.attempt(this.stop(item.run)),
      clear: () => source.manager.clearFinished(),
      path: () => item?.run && this.attempt(this.showPath(item.run)),
      dock: () => {
        source.toggleDock();
        this.tell(source.view.hasDock ? "The dock is on. It shows above the editor." : "The dock is off.");
      },
    };
    actions[command]();
  }

  private openFilter(): void {
    const { filter, isFiltered } = this.pane;
    const input = new Input();
    // Unlike `setValue`, a paste leaves the cursor at the end.
    if (filter && isFiltered) input.handleInput(`\x1b[200~${filter.text}\x1b[201~`);
    else if (filter) this.pane.setFilter(undefined);
    const wasChosen = filter && isFiltered && filter.isRegex !== looksLikeRegex(filter.text);
    this.setMode({ kind: "filter", input, ...(wasChosen && { isRegex: filter.isRegex }) });
  }

  /** A reader who has moved to a line in the merged view stays on that line. */
  private toggleMerge(): void {
    const { pane } = this;
    const entry = pane.viewport.isFollowing ? undefined : pane.cursorEntry;
    pane.isMerged = !pane.isMerged;
    this.show(entry?.run.name ?? this.item?.name);
    if (entry) pane.centre(entry);
    else pane.viewport.follow();
  }

  private beginTyping({ name, run }: Item): void {
    if (!run?.isLive) return this.tell("It is not running. Press r to start it.");
    this.open(name);
    this.pane.setFilter(undefined);
    this.pane.viewport.follow();
    this.setMode({ kind: "typing", typing: new Typing(run, (error) => this.fail(messageOf(error))) });
  }

  private stop(run: Run): Promise<unknown> {
    if (!run.info().stoppedBy) return this.source.actions.stop(run.name);
    return run.kill({ signal: "SIGKILL", timeoutMs: KILL_FORCE_RESOLVE_MS, by: "user" });
  }

  private async showPath(run: Run): Promise<void> {
    const file = oneLine(await run.log.describeFile("combined"), MAX_NOTICE_LENGTH);
    const path = run.filePaths()?.combinedFile;
    this.state.notice = { text: path ? `Log file (y copies): ${file}` : `Log file: ${file}`, path };
  }

  private withSelection(use: (quote: Quote) => void): void {
    const quote = this.pane.quoteSelection();
    if (quote) use(quote);
  }

  private copy(text: string, what: string): void {
    this.attempt(this.screen.copy(text).then(() => this.tell(`Copied ${what}.`)));
  }

  private attempt(action: Promise<unknown>): void {
    action.then(this.repaint.request, (error: unknown) => this.fail(messageOf(error)));
  }

  private tell(text: string): void {
    this.state.notice = { text };
  }

  private fail(message: string): void {
    this.state.notice = { text: oneLine(message, MAX_NOTICE_LENGTH), isError: true };
    this.repaint.request();
  }

  private setMode(mode: Mode): void {
    if (this.state.mode.kind === "typing") this.state.mode.typing.dispose();
    this.state.mode = mode;
  }

  private open(name: string): void {
    this.pane.isMerged = false;
    this.setMode({ kind: "log" });
    this.show(name);
  }

  /** Reads the processes anew. A name stays through a restart, and a neighbour takes the place of one that is gone. */
  private show(name: string | undefined): void {
    const { state, pane, source } = this;
    if (this.isDisposed) return;
    state.items = itemsOf(source.manager);
    const index = state.items.findIndex((item) => item.name === name);
    state.active = index >= 0 ? index : Math.max(0, Math.min(state.active, state.items.length - 1));
    pane.runs = (pane.isMerged ? state.items : state.items.slice(state.active, state.active + 1)).flatMap(
      ({ run }) => run ?? [],
    );
    this.watcher.watchOnly(pane.runs);
    if (this.item) source.view.lastViewed = this.item.name;
  }

  private refresh(): void {
    if (this.isDisposed) return;
    this.show(this.item?.name);
    this.screen.requestRender();
    void this.pane.filter?.update().then(() => this.isDisposed || this.screen.requestRender());
  }
}
