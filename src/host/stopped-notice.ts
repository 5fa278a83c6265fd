import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { MESSAGE_TYPE_PROCESS_UPDATE } from "../limits.ts";

/** A custom entry `{ notice: string }`: what the agent must be told if the session ended there. */
const NOTICE_ENTRY = "pi-processes:last-word";

/** An empty notice withdraws the one before. */
export function storeStoppedNotice(pi: ExtensionAPI, notice: string): void {
  pi.appendEntry(NOTICE_ENTRY, { notice });
}

/** Puts the stored notice, if there is one, into the agent's context. */
export function sendStoppedNotice(pi: ExtensionAPI, ctx: ExtensionContext): void {
  const entry = ctx.sessionManager
    .getBranch()
    .findLast((each) => each.type === "custom" && each.customType === NOTICE_ENTRY);
  const notice = (entry as { data?: { notice?: unknown } } | undefined)?.data?.notice;
  if (typeof notice !== "string" || notice === "") return;
  pi.sendMessage({ customType: MESSAGE_TYPE_PROCESS_UPDATE, content: notice, display: true }, { triggerTurn: false });
  storeStoppedNotice(pi, "");
}
