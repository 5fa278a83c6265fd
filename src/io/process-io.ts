import type { Span } from "../logs/block.ts";
import type { Watchdog } from "../os/watchdog.ts";
import type { Input, Shell, ShellExit, Stream } from "../types.ts";
import type { LiveLines, Screen } from "./terminal/screen/screen.ts";

/** Where a process's output goes. */
export interface OutputSink {
  /** Bytes for the log: as printed to a pipe, or the lines that have left a terminal's screen. */
  write(stream: Stream, span: Span): void;
  /** A terminal got output, which may have changed only its screen. */
  screenChanged(): void;
  /** While the disk is behind, a promise of room. */
  congestion(stream: Stream): Promise<void> | undefined;
}

/** A terminal, as the dialog uses it. */
export interface TerminalView {
  view: Screen["view"];
  resize: Screen["resize"];
}

/** A spawned shell and its input and output, on pipes or on a terminal. */
export interface ProcessIo {
  /** The shell's. On a terminal it is known once `started` has settled. */
  readonly pid: number;
  readonly started: Promise<unknown>;
  /** The leader of its session: the shell, or on a terminal a helper that outlives it. */
  readonly leaderPid: number;
  readonly leaderExit: Promise<unknown>;
  readonly exit: Promise<ShellExit>;
  /** Settles when no process holds its output open any more. */
  readonly outputClosed: Promise<unknown>;
  readonly watchdog: Watchdog;
  readonly takesInput: boolean;
  /** What its stdin is called in /proc. */
  readonly stdinNames: readonly string[];
  readonly terminal?: TerminalView & { live: () => LiveLines };
  /** Output flows from now on. Call it in the tick of the spawn. */
  connect(sink: OutputSink): void;
  /** Gives the reason and the next step if the input was not taken. */
  send(input: Input): Promise<string | undefined>;
  /** Hands the sink everything that has been printed so far. */
  catchUp(): Promise<void>;
  /** Reads what the ended tree has left, and frees everything. */
  close(): Promise<void>;
}

export interface Launch {
  command: string;
  cwd: string;
  shell: Shell;
  /** The number that proves descent from this shell. */
  mark: number;
}

/** Pipes or a terminal that are ready for a child. */
export interface OpenIo {
  /** Gives the error of a spawn that failed, which Node reports only later. */
  spawn(launch: Launch): ProcessIo | Promise<Error>;
  /** For when the spawn does not happen. */
  discard(): void;
}
