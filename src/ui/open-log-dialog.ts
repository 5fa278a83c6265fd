import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { LogDialog, type DialogSource, type Insertion } from "./log-dialog.ts";

/** Shows the dialog over the whole terminal until it is closed or the session ends. In RPC mode pi shows nothing. */
export async function openLogDialog(
  ctx: ExtensionContext,
  source: DialogSource,
  sessionEnd: AbortSignal,
): Promise<void> {
  let requestRender: (() => void) | undefined;
  let dismiss = (): void => undefined;
  const onSessionEnd = (): void => dismiss();
  sessionEnd.addEventListener("abort", onSessionEnd);
  const insertion = await ctx.ui.custom<Insertion | undefined>(
    (tui, theme, _keybindings, close) => {
      requestRender = (): void => tui.requestRender();
      dismiss = (): void => close(undefined);
      return new LogDialog(source, { theme, rows: () => tui.terminal.rows, requestRender, close });
    },
    { overlay: true, overlayOptions: { width: "100%", maxHeight: "100%", anchor: "top-left" } },
  );
  sessionEnd.removeEventListener("abort", onSessionEnd);
  if (!insertion) return;

  // Pasting keeps the draft. pi folds a long paste into a marker, so the heading goes by itself to stay readable.
  const draft = ctx.ui.getEditorText();
  ctx.ui.pasteToEditor(`${draft === "" || draft.endsWith("\n") ? "" : "\n"}${insertion.heading}\n`);
  ctx.ui.pasteToEditor(insertion.text);
  ctx.ui.pasteToEditor("\n");
  requestRender?.();
}
