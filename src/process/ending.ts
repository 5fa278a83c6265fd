import { constants } from "node:os";
import type { ShellExit } from "../types.ts";

const CRASH_SIGNALS = /^SIG(?:SEGV|ABRT|BUS|FPE|ILL|TRAP|SYS|XCPU|XFSZ)$/;

export interface Ending {
  status: "exited" | "killed";
  exitCode: number | null;
  signal: string | null;
}

/** A stop is a kill, whatever the code. A crash is a failure, with the code that a shell would give it. */
export function classify({ code, signal }: ShellExit, wasStopped: boolean): Ending {
  if (!wasStopped && signal && CRASH_SIGNALS.test(signal)) {
    return { status: "exited", exitCode: 128 + constants.signals[signal], signal };
  }
  return { status: wasStopped || signal ? "killed" : "exited", exitCode: code, signal };
}

/** Whether an exit is what SIGTERM brings about, by itself or as a shell reports it. */
export function isAnswerToStop({ code, signal }: ShellExit): boolean {
  return signal === "SIGTERM" || code === 128 + constants.signals.SIGTERM;
}
