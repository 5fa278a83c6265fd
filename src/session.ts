import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { joinAlerts, restartHeadline, runningNotice, stoppedNotice } from "./alerts/alert-text.ts";
import { Courier } from "./alerts/courier.ts";
import { sayLastWord, storeLastWord } from "./alerts/history.ts";
import { Outbox } from "./alerts/outbox.ts";
import { bashToolShell, isSessionOver } from "./host.ts";
import { WATCHER_INTERVAL_MS } from "./limits.ts";
import { ProcessManager } from "./process-manager.ts";
import type { ProcessRecord } from "./process/process-record.ts";
import { killProcess } from "./tools/kill-process.ts";
import { listProcesses } from "./tools/list-processes.ts";
import { processLogs } from "./tools/process-logs.ts";
import { runProcessAction } from "./tools/process.ts";
import { restartProcess } from "./tools/restart-process.ts";
import { startProcess } from "./tools/start-process.ts";
import type { ToolCall, ToolResult } from "./tools/tool-call.ts";
import type { ManagerEvent, ProcessInfo } from "./types.ts";
import { StatusLine } from "./ui/status-line.ts";

const TOOLS = {
  start_process: startProcess,
  list_processes: listProcesses,
  kill_process: killProcess,
  process_logs: processLogs,
  restart_process: restartProcess,
  process: runProcessAction,
};

/** One pi session's manager, joined to its alerts, its history and its screen. */
export class Session {
  readonly manager = new ProcessManager();
  readonly courier: Courier;
  private readonly outbox = new Outbox();
  private readonly status: StatusLine;
  private readonly closed = new AbortController();
  private hasDialog = false;
  private lastWord = "";
  private watcher: NodeJS.Timeout | undefined;
  private readonly pi: ExtensionAPI;
  private readonly ctx: ExtensionContext;

  constructor(pi: ExtensionAPI, ctx: ExtensionContext) {
    this.pi = pi;
    this.ctx = ctx;
    this.courier = new Courier(pi, ctx, this.outbox);
    this.status = new StatusLine(ctx);
    this.manager.onEvent((event) => this.onEvent(event), { ref: false });
  }

  /** pi has checked `params` against the tool's declaration. */
  async runTool(
    name: string,
    params: unknown,
    call: Pick<ToolCall, "signal" | "onProgress">,
  ): Promise<ToolResult<unknown>> {
    if (this.closeIfOver()) throw new Error("The pi session has ended.");
    const { manager, ctx } = this;
    const run = TOOLS[name as keyof typeof TOOLS];
    return run(params as never, { ...call, manager, cwd: ctx.cwd, getShell: () => bashToolShell(ctx) });
  }

  async openDialog(ctx: ExtensionContext, name?: string): Promise<void> {
    if (this.hasDialog) return;
    this.hasDialog = true;
    try {
      const { openLogDialog } = await import("./ui/open-log-dialog.ts");
      const restart = (record: ProcessRecord): Promise<void> => this.restartForUser(record);
      if (!this.closeIfOver()) await openLogDialog(ctx, { manager: this.manager, restart, name }, this.closed.signal);
    } finally {
      this.hasDialog = false;
    }
  }

  onCompacted(): void {
    this.courier.onRewriteEnd();
    const notice = runningNotice(this.running());
    if (notice) this.courier.inform(notice);
  }

  /** Leaves word in the history, and stops everything. */
  close(): Promise<void> {
    if (this.closed.signal.aborted) return this.manager.shutdown();
    const undelivered = joinAlerts(this.courier.close());
    this.closed.abort();
    clearInterval(this.watcher);
    const running = this.running();
    const stopped = this.manager.shutdown();
    if (!isSessionOver(this.ctx)) {
      this.status.show([]);
      this.setLastWord([undelivered, stoppedNotice(running)].filter(Boolean).join("\n"));
      // During a run it would land between a tool call and its result. Then the next start says it.
      if (this.courier.isIdle) sayLastWord(this.pi, this.ctx);
    }
    return stopped;
  }

  /** Gives whether the session is closed. */
  closeIfOver(): boolean {
    if (!this.closed.signal.aborted && isSessionOver(this.ctx)) void this.close();
    return this.closed.signal.aborted;
  }

  private onEvent(event: ManagerEvent): void {
    if (this.closeIfOver()) return;
    if (event.type === "processes_changed") {
      const running = this.running();
      this.status.show(this.manager.list());
      this.setLastWord(stoppedNotice(running));
      clearInterval(this.watcher);
      if (running.length > 0) this.watcher = setInterval(() => this.closeIfOver(), WATCHER_INTERVAL_MS).unref();
    } else if (event.type !== "process_started") {
      this.outbox.note(event, this.manager.record(event.info.id));
      this.courier.schedule();
    }
  }

  private async restartForUser(record: ProcessRecord): Promise<void> {
    const { isLive, plan } = record;
    const info = await this.manager.restart(record.id, { by: "user", startDelay: plan.options.startDelay });
    if (isLive) record.told.add("ending");
    this.outbox.post({ headline: restartHeadline(info), wakes: false });
    this.courier.schedule();
  }

  private setLastWord(notice: string): void {
    if (notice !== this.lastWord) storeLastWord(this.pi, (this.lastWord = notice));
  }

  private running(): ProcessInfo[] {
    return this.manager.list().filter((info) => info.running);
  }
}
