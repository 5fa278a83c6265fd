import { copyToClipboard, type ExtensionContext } from "@earendil-works/pi-coding-agent";
import { unlessStale } from "../surface.ts";
import { LogDialog, type DialogSource } from "./log-dialog.ts";
import type { Quote } from "./quote.ts";

/** Shows the dialog over the whole terminal until it is closed or the session ends. In RPC mode pi shows nothing. */
export async function openLogDialog(
  ctx: ExtensionContext,
  source: DialogSource,
  sessionEnd: AbortSignal,
): Promise<void> {
  let requestRender: (() => void) | undefined;
  let dismiss = (): void => undefined;
  const onSessionEnd = (): void => unlessStale(dismiss);
  sessionEnd.addEventListener("abort", onSessionEnd);
  const insertion = await ctx.ui.custom<Quote | undefined>(
    (tui, theme, _keybindings, close) => {
      requestRender = (): void => tui.requestRender();
      const rows = (): number => tui.terminal.rows;
      const dialog = new LogDialog(source, { theme, rows, requestRender, close, copy: copyToClipboard });
      dismiss = (): void => {
        dialog.dispose();
        close(undefined);
      };
      return dialog;
    },
    { overlay: true, overlayOptions: { width: "100%", maxHeight: "100%", anchor: "top-left" } },
  );
  sessionEnd.removeEventListener("abort", onSessionEnd);
  if (!insertion || sessionEnd.aborted) return;

  // Pasting keeps the draft. pi folds a long paste into a marker, so the heading goes by itself to stay readable.
  const draft = ctx.ui.getEditorText();
  ctx.ui.pasteToEditor(`${draft === "" || draft.endsWith("\n") ? "" : "\n"}${insertion.heading}\n`);
  ctx.ui.pasteToEditor(insertion.text);
  ctx.ui.pasteToEditor("\n");
  requestRender?.();
}
