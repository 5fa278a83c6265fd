export type Stream = "stdout" | "stderr";

export type LiveStatus = "running" | "terminating" | "terminate_timeout";
export type ProcessStatus = LiveStatus | "exited" | "killed";

export const LIVE_STATUSES: ReadonlySet<ProcessStatus> = new Set(["running", "terminating", "terminate_timeout"]);

/** Who asked for a stop: a tool or an embedding program, or the person in the dialog. */
export type Stopper = "caller" | "user";

export interface AlertFlags {
  alertOnSuccess: boolean;
  alertOnFailure: boolean;
  alertOnKill: boolean;
}

/** A process of the machine, as messages name it. */
export interface NamedProcess {
  pid: number;
  command: string;
}

/** How the shell of a process ended. */
export interface ShellExit {
  code: number | null;
  signal: NodeJS.Signals | null;
}

/** A snapshot of one process. */
export interface ProcessInfo extends AlertFlags {
  id: string;
  name: string;
  pid: number;
  command: string;
  cwd: string;
  startTime: number;
  endTime: number | null;
  status: ProcessStatus;
  running: boolean;
  exitCode: number | null;
  /** The signal that ended the shell. */
  signal: string | null;
  stoppedBy: Stopper | null;
  success: boolean | null;
  uptimeSec: number;
  /** Every line ever captured, evicted ones included. */
  logLines: number;
  startupComplete: boolean;
  ports: number[];
  tty: boolean;
  waitingForInput: boolean;
  /** It was ready and had a port, and has had none for some seconds. */
  notListening: boolean;
  /** Set once the shell has ended and other members have lived on. */
  shellExit: ShellExit | null;
  /** Descendants that escaped, and were left running when it ended. */
  leftRunning: NamedProcess[];
  /** Empty when the log folder could not be made. */
  stdoutFile: string;
  stderrFile: string;
}

/** How a command is handed to a shell. */
export interface Shell {
  path: string;
  args: string[];
  /** Where the command goes instead of the last argument. */
  commandVia?: "stdin" | { variable: string };
  /** Shell code that runs before the command. */
  prefix?: string;
  env?: NodeJS.ProcessEnv;
}

/** When a process counts as started. A pattern or a port replaces the silence. */
export interface ReadyConditions {
  /** Seconds of silence. */
  startDelay?: number;
  readyPattern?: string;
  /** 0 stands for any port of the process tree. */
  readyPort?: number;
}

export interface AlertSettings extends Partial<AlertFlags> {
  alertOnPattern?: string;
}

export interface StartOptions extends AlertSettings, ReadyConditions {
  /** Gives it a terminal instead of pipes. */
  tty?: boolean;
  /** Seconds between SIGTERM and SIGKILL. */
  stopTimeout?: number;
  shell?: Shell;
}

export interface RestartOptions extends ReadyConditions {
  command?: string;
  by?: Stopper;
  /** Once aborted, the stop goes on and nothing new is spawned. */
  signal?: AbortSignal;
}

export interface WaitOptions {
  /** With `Infinity` the wait does not keep Node running. */
  timeoutMs: number;
  signal?: AbortSignal;
}

/** What is sent to a process: the text, then the keys, then the end of input. */
export interface Input {
  text?: string;
  keys?: readonly string[];
  end?: boolean;
}

export interface KillOptions {
  signal?: NodeJS.Signals;
  timeoutMs?: number;
  by?: Stopper;
}

export type KillOutcome = { ok: true; info: ProcessInfo } | { ok: false; reason: "timeout"; info: ProcessInfo };

export type StartupOutcome = "ready" | "input" | "ended" | "stopped" | "timeout" | "aborted";

export type WaitReason = StartupOutcome | "matched";

export interface LogLine {
  /** Counted from 1 over both streams, and stable through eviction. */
  number: number;
  /** Counted from 1 within its stream. Unlike `number`, it stays the same when an unfinished line is finished. */
  ordinal: number;
  /** Milliseconds since the spawn. */
  time: number;
  stream: Stream;
  /** What a terminal would show, with no escapes. */
  text: string;
  /** As printed. */
  raw: string;
  unfinished: boolean;
}

export interface LogFilePaths {
  stdoutFile: string;
  stderrFile: string;
  combinedFile: string;
}

export interface ProcessOutput {
  stdout: string[];
  stderr: string[];
  status: ProcessStatus;
}

export type ManagerEvent =
  | { type: "process_started"; info: ProcessInfo }
  | { type: "process_ended"; info: ProcessInfo }
  | { type: "processes_changed" }
  | { type: "shell_failed"; info: ProcessInfo }
  | { type: "input_wanted"; info: ProcessInfo }
  | { type: "port_lost"; info: ProcessInfo }
  | { type: "pattern_matched"; info: ProcessInfo; line: LogLine }
  | { type: "pattern_failed"; info: ProcessInfo; error: Error };

/** One alert in the `details` of a message, as its renderer draws it. */
export interface AlertItem {
  headline: string;
  isBad: boolean;
  /** What the process printed. */
  output: string[];
}

export interface StartupResult {
  name: string;
  pid: number;
  startupTime: number;
  maxDelay: number;
  logs: string;
  id: string;
  outcome: StartupOutcome;
  ports: number[];
}

export interface ListProcessesResult {
  processes: ProcessInfo[];
  count: number;
}

export interface KillResult {
  name: string;
  pid: number;
  totalRuntime: number;
}

export interface ProcessLogsResult {
  logs: string;
  totalLines: number;
  returnedLines: number;
}

export type ProcessAction = "start" | "list" | "output" | "logs" | "kill" | "clear" | "write" | "wait" | "alert";

export interface ProcessesDetails {
  action: ProcessAction;
  success: boolean;
  message: string;
  process?: ProcessInfo;
  processes?: ProcessInfo[];
  output?: ProcessOutput;
  logFiles?: LogFilePaths;
  cleared?: number;
  /** Why a `write` or a `wait` returned. */
  outcome?: WaitReason;
  /** The lines that it returned, in the form of `ProcessLogsResult`. */
  logs?: string;
}
