import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

/** One manager's folder of log files, which only the user can read. */
export class LogFolder {
  path: string | undefined;

  /** Makes the folder at first use, and again if a temp cleaner took it. Gives its path, or why there is none. */
  ensure(): string | Error {
    survivePassingFileSizeLimit();
    try {
      if (!this.path || !existsSync(this.path)) this.path = mkdtempSync(join(resolve(tmpdir()), "pi-processes-"));
      return this.path;
    } catch (error) {
      return error as Error;
    }
  }

  remove(): void {
    try {
      if (this.path) rmSync(this.path, { recursive: true, force: true });
    } catch {
      // A folder that cannot be removed must not stop a shutdown.
    }
    this.path = undefined;
  }
}

/** Under `ulimit -f` a full log file raises SIGXFSZ. Node ignores it, but a library of pi's exits unless someone listens. */
function survivePassingFileSizeLimit(): void {
  const ignoreFileSizeLimit = (): void => undefined;
  // By name, because a reload makes this module anew.
  const isListening = process.listeners("SIGXFSZ").some(({ name }) => name === ignoreFileSizeLimit.name);
  if (!isListening) process.on("SIGXFSZ", ignoreFileSizeLimit);
}
