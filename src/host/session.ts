import type { AgentEndEvent, ExtensionAPI, ExtensionContext, MessageEndEvent } from "@earendil-works/pi-coding-agent";
import { Knowledge } from "../agent/knowledge.ts";
import { Outbox } from "../agent/outbox.ts";
import { completePs, runPs, type PsContext } from "../commands/ps.ts";
import { Stack } from "../commands/stack.ts";
import { WATCHER_INTERVAL_MS } from "../limits.ts";
import { ProcessManager, type LaunchOptions } from "../process-manager.ts";
import { SERVER_ALERTS, type Definition } from "../process/definition.ts";
import { nameFor } from "../process/names.ts";
import type { Run } from "../process/run.ts";
import { describeAlerts, runningNotice } from "../tools/results/alert-text.ts";
import { describeHandOver } from "../tools/results/wording.ts";
import { runTool } from "../tools/run-tool.ts";
import type { ToolCall, ToolResult } from "../tools/tool-call.ts";
import { Screens, type ViewState } from "../ui/screens.ts";
import type { Adopt } from "./bash-handover.ts";
import { Courier } from "./courier.ts";
import { Gates } from "./gates.ts";
import { HeadlessHold, alertReach } from "./headless-hold.ts";
import { Interruptions } from "./interruptions.ts";
import { loadPart } from "./loader.ts";
import { park } from "./reload.ts";
import { bashToolShell } from "./shell.ts";
import { sendStoppedNotice } from "./stopped-notice.ts";
import { StoredState } from "./stored-state.ts";
import { isSessionOver } from "./versions.ts";

/** What outlives a reload. Nothing in it refers to pi. */
export interface SessionState {
  manager: ProcessManager;
  knowledge: Knowledge;
  outbox: Outbox;
  view: ViewState;
  /** The reasons for running unconfined that the user has accepted. */
  acceptedEscapes: Set<string>;
}

export interface Opening {
  parked?: SessionState | undefined;
  /** The model's latest message. */
  lastMessage?: MessageEndEvent | undefined;
}

/** One pi session's manager, joined to its gates, its alerts, its history and its screens. */
export class Session {
  readonly courier: Courier;
  readonly screens: Screens;
  private readonly state: SessionState;
  private readonly gates: Gates;
  private readonly interruptions: Interruptions;
  private readonly headless: HeadlessHold;
  private readonly stored: StoredState;
  private readonly ps: PsContext;
  private readonly closed = new AbortController();
  private readonly unsubscribe: () => void;
  private isParked = false;
  private watcher: NodeJS.Timeout | undefined;
  private readonly pi: ExtensionAPI;
  private readonly ctx: ExtensionContext;

  constructor(pi: ExtensionAPI, ctx: ExtensionContext, { parked, lastMessage }: Opening) {
    this.pi = pi;
    this.ctx = ctx;
    this.stored = new StoredState(pi, ctx, parked !== undefined);
    this.state = parked ?? newState(this.stored.definitions);
    const { manager, knowledge, outbox, view } = this.state;
    this.courier = new Courier(pi, ctx, outbox, knowledge, lastMessage);
    this.gates = new Gates(pi, this.state.acceptedEscapes);
    this.interruptions = new Interruptions(ctx, outbox);
    this.headless = new HeadlessHold(manager, outbox);
    const stack = new Stack(
      manager,
      outbox,
      ctx.cwd,
      this.prepareWith(ctx, (command) => Promise.resolve(command)),
    );
    this.screens = new Screens(ctx, {
      manager,
      actions: stack,
      view,
      loadDialog: () => loadPart("ui/dialog/open-log-dialog.ts"),
    });
    this.ps = { manager, stack, screens: this.screens, cwd: ctx.cwd };
    this.unsubscribe = manager.onEvent(({ type }) => type === "processes_changed" && this.storeState(), { ref: false });
    this.storeState();
  }

  /** pi has checked `params` against the tool's declaration. */
  runTool(
    name: string,
    params: unknown,
    ctx: ExtensionContext,
    about: Pick<ToolCall, "id" | "isScript" | "signal" | "onProgress">,
  ): Promise<ToolResult<object>> {
    if (this.closeIfOver()) throw new Error("The pi session has ended.");
    const { manager, knowledge } = this.state;
    const checkCommand = (command: string): Promise<string> =>
      this.gates.check(
        ctx,
        about.id,
        command,
        AbortSignal.any([this.closed.signal, about.signal ?? this.closed.signal]),
      );
    return runTool(name, params, {
      ...about,
      manager,
      knowledge,
      checkCommand,
      prepare: this.prepareWith(ctx, checkCommand),
      cwd: ctx.cwd,
      alertReach: alertReach(ctx),
      // No alert reaches a script, so its waits would end at once, again and again.
      interruptible: about.isScript ? undefined : this.interruptions.during,
    });
  }

  runCommand(args: string, ctx: ExtensionContext): Promise<void> {
    return runPs(args, ctx, this.ps);
  }

  complete(prefix: string): ReturnType<typeof completePs> {
    return completePs(prefix, this.ps);
  }

  readonly adoptBashCall: Adopt = ({ id, command, kind }, child) => {
    if (this.closeIfOver()) throw new Error("The pi session has ended.");
    const { manager, knowledge } = this.state;
    const name = nameFor(command, (each) => manager.find(each) !== undefined);
    const alerts = kind === "server" ? SERVER_ALERTS : { alertOnSuccess: true };
    const run = manager.adopt({ name, command, cwd: this.ctx.cwd, kind, startDelay: 0, ...alerts }, child);
    knowledge.record({ id }, [{ run, info: run.info(), readTo: run.log.position }]);
    return describeHandOver(run, alertReach(this.ctx));
  };

  onUserPrompt(): void {
    this.courier.onUserPrompt();
    this.interruptions.noteUserMessage();
  }

  onEdit(): void {
    this.state.knowledge.lastEditAt = performance.now();
  }

  async onRunEnd(event: AgentEndEvent, ctx: ExtensionContext): Promise<void> {
    if (await this.headless.hold(event, ctx, this.closed.signal)) this.courier.continueRun();
  }

  onCompacted(): void {
    this.courier.onRewriteEnd();
    const notice = runningNotice(this.running().map((run) => run.info()));
    if (notice) this.courier.inform(notice);
  }

  onBranchChanged(): void {
    const { knowledge, outbox } = this.state;
    this.courier.onRewriteEnd();
    const carriers = new Set(
      this.ctx.sessionManager.getBranch().map((entry) => {
        if (entry.type === "custom_message") return (entry.details as { id?: string } | undefined)?.id;
        return entry.type === "message" && entry.message.role === "toolResult" ? entry.message.toolCallId : undefined;
      }),
    );
    knowledge.rewind((carrier) => carriers.has(carrier));
    outbox.postDifferences();
    this.stored.noteBranchChange();
    this.storeState();
  }

  /** Hands everything to the extension that a reload brings. */
  async park(): Promise<void> {
    if (this.closeIfOver()) return this.close();
    this.detach();
    this.isParked = true;
    park(this.ctx.sessionManager.getSessionId(), this.state);
  }

  /** Leaves word in the history, and stops everything. */
  async close(): Promise<void> {
    const { manager, knowledge, outbox } = this.state;
    if (this.isParked) return;
    if (this.closed.signal.aborted) return manager.shutdown();
    this.detach();
    if (!isSessionOver(this.ctx)) {
      this.stored.update(manager, describeAlerts(outbox.take(), knowledge).content);
      // During a run it would land between a tool call and its result. Then the next start says it.
      if (this.courier.isIdle) sendStoppedNotice(this.pi, this.ctx);
    }
    return manager.shutdown();
  }

  /** Gives whether the session is closed. */
  closeIfOver(): boolean {
    if (!this.closed.signal.aborted && isSessionOver(this.ctx)) void this.close();
    return this.closed.signal.aborted;
  }

  private detach(): void {
    this.closed.abort();
    this.unsubscribe();
    this.interruptions.interrupt("the pi session has ended");
    this.courier.close();
    this.screens.close();
    clearInterval(this.watcher);
  }

  private prepareWith(ctx: ExtensionContext, check: (command: string) => Promise<string>): LaunchOptions["prepare"] {
    return async (definition) => ({
      shell: bashToolShell(this.pi, ctx, definition),
      command: await check(definition.command),
    });
  }

  /** Stored ahead of need, because a pi that crashes says nothing more. */
  private storeState(): void {
    if (this.closeIfOver()) return;
    this.stored.update(this.state.manager);
    if (this.running().length > 0) this.watcher ??= setInterval(() => this.closeIfOver(), WATCHER_INTERVAL_MS).unref();
    else this.watcher = void clearInterval(this.watcher);
  }

  private running(): Run[] {
    return this.state.manager.runs().filter((run) => run.isLive);
  }
}

function newState(dormant: Map<string, Definition>): SessionState {
  const [manager, knowledge] = [new ProcessManager(), new Knowledge()];
  for (const [name, definition] of dormant) manager.dormant.set(name, definition);
  return { manager, knowledge, outbox: new Outbox(manager, knowledge), view: {}, acceptedEscapes: new Set() };
}
