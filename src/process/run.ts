import type { TerminalView } from "../io/process-io.ts";
import type { LineCondition } from "../logs/line-watches.ts";
import type { LogReader } from "../logs/process-log.ts";
import type {
  AlertSettings,
  Input,
  KillOptions,
  LogFilePaths,
  LogLine,
  ProcessInfo,
  Stopper,
  WaitOptions,
  WaitReason,
} from "../types.ts";
import type { Observable } from "../waiting.ts";
import type { Definition } from "./definition.ts";

/** What a wait is for. The end of the process ends every wait. */
export interface WaitFor {
  ready?: boolean;
  /** That it waits for input: `true` when that is the expected answer, or a test for a question that would be a surprise. */
  input?: true | ((question: Question) => boolean);
  line?: LineCondition & {
    /** A match from before this time, in milliseconds since the spawn, may be an old verdict. */
    staleBefore?: number;
  };
}

export interface WaitOutcome {
  reason: WaitReason;
  match?: LogLine;
  /** For a match that came before the wait began, how long before. */
  ageMs?: number;
}

export interface Startup {
  /** Milliseconds from the spawn to the moment it was ready. */
  readonly readyAt: number | undefined;
  /** The longest gap between two outputs before then. */
  readonly maxGapMs: number;
  readonly pending: ReadonlySet<"silence" | "pattern" | "port">;
  /** The line that met the ready pattern. */
  readonly match: LogLine | undefined;
  /** Why the ready pattern was switched off. */
  readonly failure: Error | undefined;
}

/** One spell of waiting for input. */
export interface Question {
  /** The text that asks, which may be empty. */
  readonly prompt: string;
  /** The line that shows it, if one does. */
  readonly line: LogLine | undefined;
  /** Milliseconds since the latest write. */
  readonly sinceInputMs: number;
}

/** What is kept of a replaced run, so that its log array can go. */
export interface PreviousRun {
  readonly info: ProcessInfo;
  readonly wasForced: boolean;
  readonly lastLines: readonly LogLine[];
  /** Names its combined file, the only one that is left. */
  readonly file: Promise<string>;
}

/** The handle to one run of a definition. It stays readable after the run is replaced or removed. */
export interface Run extends Observable {
  readonly id: string;
  readonly name: string;
  readonly definition: Definition;
  readonly log: LogReader;
  readonly isLive: boolean;
  /** Milliseconds since the spawn, which is the clock of its lines. It goes on after the end. */
  readonly elapsedMs: number;
  readonly startup: Startup;
  /** Set while it waits for input. */
  readonly question: Question | undefined;
  /** The line that last set off its alert pattern. */
  readonly alertMatch: LogLine | undefined;
  /** Whether its stop took SIGKILL. */
  readonly wasForced: boolean;
  readonly previous: PreviousRun | undefined;
  readonly terminal: TerminalView | undefined;
  info(): ProcessInfo;
  /** Undefined when the log folder could not be made. */
  filePaths(): LogFilePaths | undefined;
  /** Brings its ports up to date. They also are by themselves, soon after it prints. */
  refreshPorts(): Promise<void>;
  /** Throws if a pattern runs away. */
  wait(conditions: WaitFor, options: WaitOptions): Promise<WaitOutcome>;
  /** Throws unless the input was taken. */
  write(input: Input): Promise<void>;
  /** Sends one signal and waits. Gives whether it ended in time. */
  kill(options: Required<KillOptions>): Promise<boolean>;
  /** Sends SIGTERM, and SIGKILL after the grace. Throws if even that does not end it. */
  stop(by: Stopper): Promise<void>;
  /** Settings that are left out keep their values. */
  setAlerts(settings: AlertSettings): void;
  /** Lets an alert pattern that has fired fire again, for later lines. */
  rearmAlert(): void;
}
