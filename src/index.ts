import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { sayLastWord } from "./alerts/history.ts";
import { MESSAGE_TYPE_PROCESS_UPDATE } from "./limits.ts";
import type { Session } from "./session.ts";
import { DECLARATIONS } from "./tools/declarations.ts";
import { completionsFor, renderAlert, toolRenderers } from "./ui/renderers.ts";

export default function piProcesses(pi: ExtensionAPI): void {
  let session: Session | undefined;
  let opening: Promise<Session> | undefined;
  // pi's loader takes about a millisecond a file, so the engine is not loaded while the user waits for pi to start.
  const open = (ctx: ExtensionContext): Promise<Session> =>
    (opening ??= import("./session.ts").then(({ Session }) => (session = new Session(pi, ctx))));
  // pi 0.74 goes on sending the events of a run whose session has ended.
  const live = (): Session | undefined => (session?.closeIfOver() ? undefined : session);

  for (const declaration of DECLARATIONS) {
    pi.registerTool({
      ...declaration,
      ...toolRenderers(declaration.name),
      async execute(_toolCallId, params, signal, onUpdate, ctx) {
        const onProgress = (text: string): void => onUpdate?.({ content: [{ type: "text", text }], details: {} });
        return (await open(ctx)).runTool(declaration.name, params, { signal, onProgress });
      },
    });
  }
  pi.registerMessageRenderer(MESSAGE_TYPE_PROCESS_UPDATE, renderAlert);

  const description = "Show the logs of managed processes";
  const openDialog = async (ctx: ExtensionContext, name?: string): Promise<void> => {
    if (ctx.hasUI) await (await open(ctx)).openDialog(ctx, name);
  };
  pi.registerShortcut("ctrl+alt+p", { description, handler: (ctx) => openDialog(ctx) });
  pi.registerCommand("ps", {
    description,
    getArgumentCompletions: (prefix) => completionsFor(session?.manager.list() ?? [], prefix),
    handler: (name, ctx) => openDialog(ctx, name.trim()),
  });

  pi.on("session_start", (_event, ctx) => sayLastWord(pi, ctx));
  pi.on("session_shutdown", async () => (await opening)?.close());

  pi.on("input", ({ source }) => {
    if (source !== "extension") live()?.courier.onUserPrompt();
  });
  pi.on("before_agent_start", async (_event, ctx) => ({ message: (await open(ctx)).courier.takeForRun() }));
  pi.on("agent_start", (_event, ctx) => live()?.courier.onRunStart(ctx.signal));
  pi.on("message_end", (event) => live()?.courier.onMessageEnd(event));
  // pi 0.74 waits only for the first of these two, and a blocked call has only the second.
  pi.on("tool_result", ({ toolCallId }) => live()?.courier.onToolDone(toolCallId));
  pi.on("tool_execution_end", ({ toolCallId }) => live()?.courier.onToolDone(toolCallId));
  pi.on("turn_end", (event) => live()?.courier.onTurnEnd(event));
  pi.on("agent_settled", ({ aborted }) => {
    if (aborted) live()?.courier.onEscape();
  });
  pi.on("session_before_compact", ({ signal }) => live()?.courier.onRewriteStart(signal));
  pi.on("session_compact", () => live()?.onCompacted());
  pi.on("session_before_tree", ({ signal }) => live()?.courier.onRewriteStart(signal));
  pi.on("session_tree", () => live()?.courier.onRewriteEnd());
}
