import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { ProcessManager } from "../process-manager.ts";
import type { Run } from "../process/run.ts";
import { Dock } from "./dock.ts";
import { StatusLine } from "./status-line.ts";
import { unlessStale } from "./surface.ts";

const DOCK_KEY = "processes";

/** What the person can do by hand. The host implements it, and tells the agent. Each rejects with a message to show. */
export interface UserActions {
  /** The argument of `/ps start`: "[NAME:] COMMAND", a package script or a Procfile entry. */
  start(line: string): Promise<Run>;
  /** Also brings back a dormant definition. */
  restart(name: string): Promise<void>;
  stop(name: string): Promise<void>;
}

/** What survives a /reload. The host keeps the object, and the screens change its fields. */
export interface ViewState {
  hasDock?: boolean;
  lastViewed?: string;
}

export interface ScreensOptions {
  manager: ProcessManager;
  actions: UserActions;
  view: ViewState;
  /** It rejects if the files on disk have changed. */
  loadDialog(): Promise<typeof import("./dialog/open-log-dialog.ts")>;
}

/** The footer, the dock and the dialog of one pi session. */
export class Screens {
  private readonly ctx: ExtensionContext;
  private readonly options: ScreensOptions;
  private readonly closed = new AbortController();
  private status: StatusLine | undefined;
  private dock: Dock | undefined;
  private isDialogOpen = false;

  constructor(ctx: ExtensionContext, options: ScreensOptions) {
    this.ctx = ctx;
    this.options = options;
    unlessStale(() => {
      if (!ctx.hasUI) return;
      this.status = new StatusLine(options.manager, (draw) => unlessStale(() => draw(ctx.ui)));
      if (options.view.hasDock) this.showDock(true);
    });
  }

  /** Resolves when the dialog has closed. */
  async openDialog(ctx: ExtensionContext, name?: string): Promise<void> {
    if (!ctx.hasUI || this.isDialogOpen) return;
    const { manager, actions, view } = this.options;
    this.isDialogOpen = true;
    try {
      const { openLogDialog } = await this.options.loadDialog();
      const source = { manager, actions, view, name, toggleDock: (): void => this.toggleDock() };
      if (!this.closed.signal.aborted) await openLogDialog(ctx, source, this.closed.signal);
    } finally {
      this.isDialogOpen = false;
    }
  }

  toggleDock(): void {
    const { view } = this.options;
    view.hasDock = !view.hasDock;
    if (!this.closed.signal.aborted) this.showDock(view.hasDock);
  }

  /** Closes the dialog, and clears the footer and the dock. It never throws. */
  close(): void {
    this.closed.abort();
    this.status?.dispose();
    if (this.dock) this.showDock(false);
  }

  private showDock(isShown: boolean): void {
    this.dock?.dispose();
    this.dock = undefined;
    unlessStale(() => {
      const { ui } = this.ctx;
      if (!isShown) return ui.setWidget(DOCK_KEY, undefined);
      ui.setWidget(DOCK_KEY, (tui, theme) => {
        const screen = { theme, rows: (): number => tui.terminal.rows, requestRender: (): void => tui.requestRender() };
        return (this.dock = new Dock(this.options.manager, screen));
      });
    });
  }
}
