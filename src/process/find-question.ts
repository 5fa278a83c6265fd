import type { ProcessLog } from "../logs/process-log.ts";
import type { InputUse } from "../os/input-probe.ts";
import type { LogLine } from "../types.ts";

/** How a prompt ends, or a prompt that is only punctuation, such as "... ". */
const PROMPT = /(?:[>?:$#\])›❯»]|[%=] |^[^\p{L}\p{N}]+ ) *$/u;
/** The heading of a menu that leaves the cursor below itself. */
const MENU_HEADING = /^\s*(?:[?◆▲] |\* {2})|\?(?: [›»(].*)?\s*$/;
const PROMPT_END_LENGTH = 200;

/** How long a process must have been silent for each sign to count, from the surest to the weakest. */
const SILENCE_MS = { sure: 0, repainted: 30, likely: 250, possible: 1000 };

export interface Signs {
  /** The line that asks. */
  line: LogLine | undefined;
  prompt: string;
  /** What the system must say of the process's stdin, and how long the process must then have been silent. */
  silenceFor: Partial<Record<InputUse, number>>;
}

/**
 * What the log shows of a question, or undefined if the system need not even be asked.
 * Watching stdin is not asking: dev servers do it for their keys. With a prompt or a menu, it is.
 */
export function findQuestion(log: ProcessLog, isTerminal: boolean, isListening: boolean): Signs | undefined {
  const { sure, repainted, likely, possible } = SILENCE_MS;
  const { cursorLine, unfinished } = log;
  if (log.fullScreenFrom !== undefined) {
    const silenceFor = { "only reads": sure, reads: sure, polls: repainted, unknown: likely };
    return isListening ? undefined : { line: cursorLine ?? unfinished.at(-1), prompt: "", silenceFor };
  }

  const said = cursorLine && log.saidOn(cursorLine);
  // On a terminal, text that was typed after a prompt leaves the cursor on that prompt.
  const isPrompt =
    said === undefined ? isTerminal && cursorLine !== undefined : PROMPT.test(said.slice(-PROMPT_END_LENGTH));
  const paragraph = unfinished.slice(unfinished.slice(0, -1).findLastIndex(({ text }) => text.trim() === "") + 1);
  const menu = isTerminal
    ? paragraph.findLast(({ text }) => MENU_HEADING.test(text.slice(0, PROMPT_END_LENGTH)))
    : undefined;
  const reading = { "only reads": sure, reads: sure };
  if (isPrompt) {
    return {
      line: cursorLine,
      prompt: said ?? cursorLine?.text ?? "",
      silenceFor: { ...reading, polls: sure, unknown: likely },
    };
  }
  if (menu) return { line: menu, prompt: menu.text, silenceFor: { ...reading, polls: repainted, unknown: possible } };
  if (said?.trim()) {
    return {
      line: cursorLine,
      prompt: said,
      silenceFor: isListening ? reading : { ...reading, polls: possible, unknown: possible },
    };
  }
  return isListening ? undefined : { line: undefined, prompt: "", silenceFor: { "only reads": sure } };
}
