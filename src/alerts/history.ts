import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { MESSAGE_TYPE_PROCESS_UPDATE } from "../limits.ts";

/** A custom entry `{ notice: string }`: what the agent must be told if the session ended there. */
const LAST_WORD_ENTRY = "pi-processes:last-word";

/** Stored ahead of need, because a pi that crashes says nothing more. An empty notice withdraws the one before. */
export function storeLastWord(pi: ExtensionAPI, notice: string): void {
  pi.appendEntry(LAST_WORD_ENTRY, { notice });
}

/** Puts the stored notice, if there is one, into the agent's context. */
export function sayLastWord(pi: ExtensionAPI, ctx: ExtensionContext): void {
  const entry = ctx.sessionManager
    .getBranch()
    .findLast((each) => each.type === "custom" && each.customType === LAST_WORD_ENTRY);
  const notice = (entry as { data?: { notice?: unknown } } | undefined)?.data?.notice;
  if (typeof notice !== "string" || notice === "") return;
  pi.sendMessage({ customType: MESSAGE_TYPE_PROCESS_UPDATE, content: notice, display: true }, { triggerTurn: false });
  storeLastWord(pi, "");
}
