import { clip } from "../format.ts";
import { PROGRESS_LINES, QUOTED_TEXT_LENGTH, REPAINT_MS } from "../limits.ts";
import type { Run, WaitFor, WaitOutcome } from "../process/run.ts";
import { Throttle } from "../waiting.ts";
import type { ToolCall } from "./tool-call.ts";

/** `interruption` says why an aborted wait returned. */
export type Waited = WaitOutcome & { interruption: string };

/** Waits on behalf of a call, and shows the person the latest lines meanwhile. */
export async function waitWithProgress(
  run: Run,
  conditions: WaitFor,
  timeoutMs: number,
  call: ToolCall,
): Promise<Waited> {
  const { onProgress, signal, interruptible } = call;
  const wait = async (news?: AbortSignal): Promise<Waited> => {
    const either = AbortSignal.any([signal, news].filter((each) => each !== undefined));
    const outcome = await run.wait(conditions, { timeoutMs, signal: either });
    return { ...outcome, interruption: typeof either.reason === "string" ? either.reason : "the wait was interrupted" };
  };
  const show = (): void => {
    if (run.log.last > 0)
      onProgress?.(
        run.log
          .tail(PROGRESS_LINES)
          .map(({ text }) => clip(text, QUOTED_TEXT_LENGTH))
          .join("\n"),
      );
  };
  // A quick answer is not worth a repaint.
  const progress = new Throttle(show, REPAINT_MS, performance.now());
  const unsubscribe = run.onChange(progress.request);
  try {
    return await (interruptible?.(wait) ?? wait());
  } finally {
    unsubscribe();
    progress.cancel();
  }
}
