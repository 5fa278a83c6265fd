import { clip } from "../format.ts";
import { PROGRESS_LINES, QUOTED_TEXT_LENGTH, REPAINT_MS } from "../limits.ts";
import type { Run, WaitFor, WaitOutcome } from "../process/run.ts";
import { Throttle } from "../waiting.ts";
import type { ToolCall } from "./tool-call.ts";

/** Waits on behalf of a call, and shows the person the latest lines meanwhile. */
export async function waitWithProgress(
  run: Run,
  conditions: WaitFor,
  timeoutMs: number,
  call: ToolCall,
): Promise<WaitOutcome> {
  const { onProgress, waitSignal = call.signal } = call;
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
    return await run.wait(conditions, { timeoutMs, signal: waitSignal });
  } finally {
    unsubscribe();
    progress.cancel();
  }
}
