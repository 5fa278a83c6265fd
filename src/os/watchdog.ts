import { spawn, type ChildProcess } from "node:child_process";
import { closeSync, constants, fstatSync, openSync } from "node:fs";
import { SYSTEM_COMMAND_TIMEOUT_MS } from "../limits.ts";
import { within } from "../waiting.ts";
import { detachInput, systemEnv } from "./system.ts";
import { WATCHDOG_SCRIPT } from "./watchdog-script.ts";

const PIPE_FDS = { stdin: 3, stdout: 4, stderr: 5 };
/** The next watchdog is started after the call that took one has returned. */
const SPARE_DELAY_MS = 100;

/** What a watchdog ends if pi dies. */
export interface Guarded {
  graceMs: number;
  sid: number;
  isTerminal: boolean;
  /** Given for a server: a descendant that bears it and listens on a port is ended too. */
  daemonMark: number | undefined;
  owned: string[];
}

/** Both ends of the pipes of a child's standard streams. Ours do not block. */
export type PipeEnds = Record<keyof typeof PIPE_FDS, { child: number; ours: number }>;

/** A shell outside our process group that ends one tree, and removes the log folder, if pi dies without doing so. */
export class Watchdog {
  readonly folder: string | undefined;
  private child: ChildProcess | undefined;
  private state = "";
  private readonly hasPipes: Promise<unknown> | undefined;

  /** It keeps the child's output open after pi's death: the `heldFds`, or else pipes that it makes itself. */
  constructor(folder: string | undefined, heldFds?: number[]) {
    this.folder = folder;
    if (process.platform === "win32") return;
    const child = this.launch(heldFds ?? [], !heldFds && process.platform === "linux");
    const stdout = child?.stdout;
    if (!stdout) return;
    this.hasPipes = new Promise((resolve) => {
      child.once("error", resolve);
      stdout.once("data", resolve).once("close", resolve).on("error", resolve);
    }).then(() => stdout.destroy());
  }

  /**
   * Node makes only sockets, on which `echo >/dev/stderr` fails, and a named FIFO makes `cat /dev/stdin` hang after
   * its writer has closed. The watchdog's pipes are real ones, which Linux lets us open through /proc.
   */
  async openPipes(): Promise<PipeEnds | undefined> {
    if (!this.hasPipes) return undefined;
    await within(this.hasPipes, { timeoutMs: SYSTEM_COMMAND_TIMEOUT_MS });
    const { O_RDONLY, O_WRONLY, O_NONBLOCK } = constants;
    const opened: number[] = [];
    const open = (stream: keyof PipeEnds, flags: number): number => {
      const fd = openSync(`/proc/${String(this.child?.pid)}/fd/${PIPE_FDS[stream]}`, flags);
      opened.push(fd);
      if (!fstatSync(fd).isFIFO()) throw new Error("This sh keeps here-documents in files.");
      return fd;
    };
    try {
      return {
        stdin: { child: open("stdin", O_RDONLY), ours: open("stdin", O_WRONLY | O_NONBLOCK) },
        stdout: { child: open("stdout", O_WRONLY), ours: open("stdout", O_RDONLY | O_NONBLOCK) },
        stderr: { child: open("stderr", O_WRONLY), ours: open("stderr", O_RDONLY | O_NONBLOCK) },
      };
    } catch {
      for (const fd of opened) closeSync(fd);
      return undefined;
    }
  }

  guard({ graceMs, sid, isTerminal, daemonMark, owned }: Guarded): void {
    this.state = `${[Math.ceil(graceMs / 100), sid, isTerminal ? sid : "none", daemonMark ?? "none", ...owned].join(" ")}\n`;
    this.child?.stdin?.write(this.state);
  }

  /** With `keepsReading` it drains the pipes for as long as an escaped process holds them. */
  dismiss(keepsReading = false): void {
    const { child } = this;
    this.child = undefined;
    if (keepsReading) child?.stdin?.end("dismissed\n");
    else child?.kill("SIGKILL");
  }

  /** A machine that is out of memory makes the spawn throw, which in a timer would crash pi. */
  private launch(heldFds: number[], makesPipes: boolean): ChildProcess | undefined {
    try {
      return (this.child = this.spawn(heldFds, makesPipes));
    } catch {
      return (this.child = undefined);
    }
  }

  private spawn(heldFds: number[], makesPipes: boolean): ChildProcess {
    const args = [this.folder ?? "", process.platform === "linux" ? "proc_rows" : "ps_rows", makesPipes ? "pipes" : ""];
    // In the environment, the script does not fill the user's `ps` listing.
    const child = spawn("sh", ["-c", 'eval "$SCRIPT"', "watchdog", ...args], {
      cwd: "/",
      env: { ...systemEnv(), SCRIPT: WATCHDOG_SCRIPT },
      detached: true,
      stdio: ["pipe", makesPipes ? "pipe" : "ignore", "ignore", "ignore", ...heldFds],
    });
    child.on("error", () => undefined).unref();
    child.on("exit", (_code, signal) => {
      if (this.child === child && signal === "SIGKILL") this.launch([], false)?.stdin?.write(this.state);
    });
    if (child.stdin) detachInput(child.stdin);
    return child;
  }
}

/** Keeps one watchdog in reserve. It guards the log folder while nothing runs, and saves the next start its wait. */
export class WatchdogSupply {
  private spare: Watchdog | undefined;
  private timer: NodeJS.Timeout | undefined;

  take(folder: string | undefined): Watchdog {
    this.refill(folder);
    const taken = this.spare as Watchdog;
    this.spare = undefined;
    this.timer = setTimeout(() => this.refill(folder), SPARE_DELAY_MS).unref();
    return taken;
  }

  refill(folder: string | undefined): void {
    if (this.spare && this.spare.folder === folder) return;
    this.dismiss();
    this.spare = new Watchdog(folder);
  }

  dismiss(): void {
    clearTimeout(this.timer);
    this.spare?.dismiss();
    this.spare = undefined;
  }
}
