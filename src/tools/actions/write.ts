import { formatLabel, plural } from "../../format.ts";
import { encodeKeys } from "../../io/keys.ts";
import { DEFAULT_REPLY_SECONDS } from "../../limits.ts";
import { LineMatcher } from "../../logs/line-matcher.ts";
import type { LineCondition } from "../../logs/line-watches.ts";
import { SHELL_PROGRAM } from "../../os/session-tree.ts";
import { secondsToMs } from "../../process/definition.ts";
import { hasEnded } from "../../process/refusals.ts";
import type { Run } from "../../process/run.ts";
import type { ProcessesParamsType } from "../declarations.ts";
import { waitWithProgress, type Waited } from "../progress.ts";
import { readUnread } from "../results/unread.ts";
import { describeWait, stateNote } from "../results/wording.ts";
import { untilEscape, type ToolCall } from "../tool-call.ts";
import { missing, need, type ActionAnswer } from "./action.ts";

/** How long `waitFor` goes on after a REPL is back at its prompt, for output from the background. */
const AFTER_PROMPT_MS = 1500;
const FIRST_PROMPT_MS = 2000;

export async function write(params: ProcessesParamsType, call: ToolCall): Promise<ActionAnswer> {
  const id = need(params, "id");
  const { input, keys = [], end = false } = params;
  if (input === undefined && keys.length === 0 && !end) throw missing(params, '"input" or "keys"');
  encodeKeys(keys);
  const matcher = params.waitFor ? new LineMatcher("waitFor", params.waitFor) : undefined;
  const timeoutMs = secondsToMs("timeout", params.timeout ?? DEFAULT_REPLY_SECONDS);

  // The turn lasts until the reply, so that several writes in one message each meet their own prompt.
  const exchange = call.manager.inTurn(id, async (run): Promise<ActionAnswer> => {
    if (!run.isLive)
      return { details: { message: "" }, parts: [hasEnded(run).message], told: [{ info: run.info() }], isError: true };
    await awaitFirstPrompt(run, call);
    if (input?.trim() && isShell(run)) await call.checkCommand?.(input.trimEnd());
    if (call.signal?.aborted) throw new Error("The call was interrupted, so nothing was sent.");
    const [seen, since, prompt] = [call.knowledge.seenPosition(run, call), run.log.position, run.question?.prompt];
    await run.write({ text: input, keys, end });

    const sent = [
      (input !== undefined || keys.length === 0) && plural(Buffer.byteLength(input ?? ""), "byte"),
      keys.length > 0 && plural(keys.length, "key"),
    ];
    const message = `Wrote ${sent.filter(Boolean).join(" and ")} to ${formatLabel(run)}${end ? " and closed its stdin" : ""}`;
    if (timeoutMs === 0)
      return { details: { message }, parts: [message], told: [{ run, readTo: seen, replyTo: seen }] };

    const waited = await awaitReply(run, matcher && { matcher, since }, prompt, timeoutMs, call);
    const { text, rows, readTo, ...told } = await readUnread(run, seen, waited.match?.number);
    const why = describeWait(waited, { timeoutMs, hasPattern: matcher !== undefined, shown: told.shown });
    return {
      details: { message, outcome: waited.reason, logs: rows.join("\n") },
      parts: [message, text || "(no output)", why, stateNote(told.info)],
      told: [{ ...told, readTo: seen, replyTo: readTo }],
    };
  });
  return untilEscape(exchange, call, "The input may have been sent, so check the output before you send it again.");
}

async function awaitReply(
  run: Run,
  line: LineCondition | undefined,
  prompt: string | undefined,
  timeoutMs: number,
  call: ToolCall,
): Promise<Waited> {
  const deadline = run.elapsedMs + timeoutMs;
  const waited = await waitWithProgress(run, { line, input: true }, timeoutMs, call);
  if (!line || waited.reason !== "input" || run.question?.prompt !== prompt) return waited;
  const late = await waitWithProgress(
    run,
    { line },
    Math.min(AFTER_PROMPT_MS, Math.max(0, deadline - run.elapsedMs)),
    call,
  );
  return late.reason === "timeout" ? waited : late;
}

/** A terminal echoes what is typed before the first prompt, a password too, and many programs then discard it. */
async function awaitFirstPrompt(run: Run, { signal }: ToolCall): Promise<void> {
  const timeoutMs = FIRST_PROMPT_MS - run.elapsedMs;
  const isBooting = run.terminal && timeoutMs > 0 && run.log.last === 0;
  if (isBooting) await run.wait({ input: true }, { timeoutMs, signal });
}

/** What is typed to a bare shell is a command too, unless it is a password. */
function isShell({ definition, question }: Run): boolean {
  if (/pass(?:word|phrase)/i.test(question?.prompt ?? "")) return false;
  const [program = "", ...args] = definition.command
    .trim()
    .replace(/^exec\s+/, "")
    .split(/\s+/);
  return SHELL_PROGRAM.test(program.split("/").at(-1) ?? "") && args.every((arg) => arg.startsWith("-"));
}
