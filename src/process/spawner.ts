import { openPipes } from "../io/pipes/pipe-io.ts";
import type { OpenIo } from "../io/process-io.ts";
import { openTerminal } from "../io/terminal/terminal-io.ts";
import { LogFolder } from "../logs/log-folder.ts";
import { WatchdogSupply } from "../os/watchdog.ts";

/** What a manager needs of the machine for its starts: a log folder, and pipes or a terminal under a watchdog. */
export class Spawner {
  private readonly folder = new LogFolder();
  private readonly watchdogs = new WatchdogSupply();

  /** The log folder, or why there is none. */
  ensureFolder(): string | Error {
    return this.folder.ensure();
  }

  open(tty: boolean | undefined): Promise<OpenIo> {
    const { path } = this.folder;
    return tty ? openTerminal(path) : openPipes(this.watchdogs, path);
  }

  /** Call it when a run has ended, whose watchdog may have been the last to guard the folder. */
  guardFolder(): void {
    if (this.folder.path) this.watchdogs.refill(this.folder.path);
  }

  cleanup(): void {
    this.folder.remove();
    this.watchdogs.dismiss();
  }
}
