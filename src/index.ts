import type { ExtensionAPI, ExtensionContext, MessageEndEvent } from "@earendil-works/pi-coding-agent";
import { messageOf } from "./format.ts";
import type { BashCalls } from "./host/bash-handover.ts";
import { loadPart } from "./host/loader.ts";
import { claim, extendParking } from "./host/reload.ts";
import type { Session, SessionState } from "./host/session.ts";
import { sendStoppedNotice } from "./host/stopped-notice.ts";
import { GATE_CALL_SUFFIX, MESSAGE_TYPE_PROCESS_UPDATE, UNCONFINED_FLAG } from "./limits.ts";
import { DECLARATIONS } from "./tools/declarations.ts";
import { renderAlert, toolRenderers } from "./ui/renderers.ts";

export default function piProcesses(pi: ExtensionAPI): void {
  let session: Session | undefined;
  let opening: Promise<Session> | undefined;
  let bashCalls: BashCalls | undefined;
  let sessionContext: ExtensionContext | undefined;
  let lastMessage: MessageEndEvent | undefined;
  const scriptCalls = new Set<string>();

  // The engine loads when it is first needed, so a session that never uses it pays nothing. A failure is not remembered.
  const open = (ctx: ExtensionContext, parked?: SessionState): Promise<Session> =>
    (opening ??= loadPart<typeof import("./host/session.ts")>("host/session.ts")
      .then(({ Session }) => (session = new Session(pi, ctx, { parked, lastMessage })))
      .finally(() => session ?? (opening = undefined)));
  // pi 0.74 goes on sending the events of a run whose session has ended.
  const live = (): Session | undefined => (session?.closeIfOver() ? undefined : session);
  /** For what the person asks for: a failure is shown, and is no fault of the extension. */
  const forUser = (ctx: ExtensionContext, work: Promise<unknown>): Promise<void> =>
    work.then(
      () => undefined,
      (error: unknown) => ctx.ui.notify(messageOf(error), "error"),
    );

  extendParking();
  for (const declaration of DECLARATIONS) {
    pi.registerTool({
      ...declaration,
      ...toolRenderers(declaration.name),
      async execute(id, params, signal, onUpdate, ctx) {
        const onProgress = (text: string): void => onUpdate?.({ content: [{ type: "text", text }], details: {} });
        const call = { id, signal, onProgress, isScript: scriptCalls.has(id) };
        return (await (await open(ctx)).runTool(declaration.name, params, ctx, call)) as never;
      },
    });
  }
  pi.registerMessageRenderer(MESSAGE_TYPE_PROCESS_UPDATE, renderAlert);
  pi.registerFlag(UNCONFINED_FLAG, {
    type: "boolean",
    description: "Let managed processes run even though bash is replaced or switched off",
  });

  pi.registerCommand("ps", {
    description: "Show the logs of managed processes; or start, up, stop, restart, dock",
    getArgumentCompletions: async (prefix) =>
      sessionContext
        ? open(sessionContext).then(
            (it) => it.complete(prefix),
            () => null,
          )
        : null,
    handler: (args, ctx) =>
      forUser(
        ctx,
        open(ctx).then((it) => it.runCommand(args, ctx)),
      ),
  });
  pi.registerShortcut("ctrl+alt+p", {
    description: "Show the logs of managed processes",
    handler: (ctx) =>
      forUser(
        ctx,
        open(ctx).then((it) => it.runCommand("", ctx)),
      ),
  });
  pi.registerShortcut("ctrl+alt+b", {
    description: "Move the running bash command to the background",
    handler: (ctx) =>
      forUser(
        ctx,
        Promise.resolve(bashCalls?.handOverAll()).then(
          (count) => count || ctx.ui.notify("No bash command can be moved to the background now."),
        ),
      ),
  });

  pi.on("session_start", async (_event, ctx) => {
    sessionContext = ctx;
    const isClaimed = await claim(ctx.sessionManager.getSessionId(), (parked) => open(ctx, parked));
    if (!isClaimed && !session) sendStoppedNotice(pi, ctx);
  });
  pi.on("session_shutdown", async ({ reason }) => {
    bashCalls?.end();
    const opened = await opening?.catch(() => undefined);
    await (reason === "reload" ? opened?.park() : opened?.close());
  });

  pi.on("tool_call", async ({ toolName, toolCallId, parentToolCallId, input }, ctx) => {
    if (parentToolCallId) scriptCalls.add(toolCallId);
    if (toolName === "edit" || toolName === "write") live()?.onEdit();
    if (toolName !== "bash" || parentToolCallId || toolCallId.endsWith(GATE_CALL_SUFFIX)) return;
    // A throw here would block the call.
    const part = bashCalls
      ? undefined
      : await loadPart<typeof import("./host/bash-handover.ts")>("host/bash-handover.ts").catch(() => undefined);
    bashCalls ??= part && new part.BashCalls(pi, async () => (await open(ctx)).adoptBashCall);
    bashCalls?.begin(toolCallId, input);
  });
  // pi 0.74 waits only for the first of these two, and a blocked call has only the second.
  const onToolDone = ({ toolCallId }: { toolCallId: string }): void => {
    scriptCalls.delete(toolCallId);
    bashCalls?.end(toolCallId);
    live()?.courier.onToolDone(toolCallId);
  };
  pi.on("tool_result", onToolDone);
  pi.on("tool_execution_end", onToolDone);

  pi.on("input", ({ source }) => {
    if (source !== "extension") live()?.onUserPrompt();
  });
  pi.on("before_agent_start", () => ({ message: live()?.courier.takeForRun() }));
  pi.on("agent_start", (_event, ctx) => live()?.courier.onRunStart(ctx.signal));
  pi.on("message_end", (event) => {
    if (event.message.role === "assistant") lastMessage = event;
    live()?.courier.onMessageEnd(event);
  });
  pi.on("turn_end", (event) => live()?.courier.onTurnEnd(event));
  pi.on("agent_end", (event, ctx) => live()?.onRunEnd(event, ctx));
  pi.on("agent_settled", ({ aborted }) => {
    if (aborted) live()?.courier.onEscape();
  });
  pi.on("session_before_compact", ({ signal }) => live()?.courier.onRewriteStart(signal));
  pi.on("session_compact", () => live()?.onCompacted());
  pi.on("session_before_tree", ({ signal }) => live()?.courier.onRewriteStart(signal));
  pi.on("session_tree", () => live()?.onBranchChanged());
}
