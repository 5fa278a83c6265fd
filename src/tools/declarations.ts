import { Type, type Static, type TObject, type TOptional, type TProperties, type TSchema } from "@sinclair/typebox";
import {
  DEFAULT_START_DELAY,
  DEFAULT_TIMEOUT_SECONDS,
  MAX_LOG_ENTRIES,
  SIGKILL_DELAY_MS,
  TERMINATE_TIMEOUT_MS,
} from "../limits.ts";
import type { ProcessAction } from "../types.ts";

// All that the model is told about the tools. Every request pays for these words, and pi's start for this file alone.
// Ranges are checked in code, where the error can name the next step.

export interface ToolDeclaration<Parameters extends TSchema = TObject> {
  name: string;
  label: string;
  description: string;
  promptSnippet?: string;
  promptGuidelines?: string[];
  parameters: Parameters;
  annotations: { readOnlyHint: boolean; destructiveHint: boolean; openWorldHint: boolean };
  prepareArguments: (args: unknown) => Static<Parameters>;
}

const READS = { readOnlyHint: true, destructiveHint: false, openWorldHint: false };
const STOPS = { readOnlyHint: false, destructiveHint: true, openWorldHint: false };
const RUNS_COMMANDS = { readOnlyHint: false, destructiveHint: true, openWorldHint: true };

function optional<Schema extends TSchema>(make: (options: object) => Schema) {
  return (description?: string) => Type.Optional(make(description ? { description } : {})) as TOptional<Schema>;
}
const text = optional((options) => Type.String(options));
const number = optional((options) => Type.Number(options));
const flag = optional((options) => Type.Boolean(options));

function declare<Properties extends TProperties>(
  about: Omit<ToolDeclaration, "label" | "parameters" | "prepareArguments">,
  properties: Properties,
): ToolDeclaration<TObject<Properties>> {
  // Strict providers send null for what they leave out, and pi 0.74 would turn that into "null", 0 or false.
  const prepareArguments = (args: unknown): Static<TObject<Properties>> =>
    Object.fromEntries(Object.entries(args ?? {}).filter(([, value]) => value !== null)) as Static<TObject<Properties>>;
  return { ...about, label: about.name, parameters: Type.Object(properties), prepareArguments };
}

export const START_PROCESS = declare(
  {
    name: "start_process",
    description:
      "Start a server or watcher and return its boot output once it is ready. You are alerted if it later fails.",
    promptSnippet: "Start a dev server or watcher and wait until it is ready",
    promptGuidelines: [
      "Run servers and watchers with start_process, never with & or nohup in bash. Pass ready_port (0 if unknown) for a server, ready_pattern for a watcher or docker compose.",
    ],
    annotations: RUNS_COMMANDS,
  },
  {
    name: Type.String({ description: "Unique name" }),
    command: Type.String({ description: "Shell command" }),
    cwd: text(),
    ready_pattern: text("Ready when a line matches this regex"),
    ready_port: number("Ready when it listens on this TCP port; 0 = any"),
    start_delay: number(`Otherwise, ready after this many silent seconds (default ${DEFAULT_START_DELAY})`),
    timeout: number(`Seconds to wait (default ${DEFAULT_TIMEOUT_SECONDS}); it runs on afterwards`),
    alert_pattern: text("Alert me when a later line matches this regex"),
    stop_timeout: number(`Seconds from SIGTERM to SIGKILL (default ${SIGKILL_DELAY_MS / 1000})`),
  },
);

const LIST_PROCESSES = declare(
  { name: "list_processes", description: "List managed processes with their state and ports.", annotations: READS },
  {},
);

export const KILL_PROCESS = declare(
  {
    name: "kill_process",
    description: "Stop a process and its children (SIGTERM, then SIGKILL), and remove it and its logs.",
    annotations: STOPS,
  },
  { name: Type.String() },
);

export const PROCESS_LOGS = declare(
  {
    name: "process_logs",
    description: `Read or wait for a process's output (last ${MAX_LOG_ENTRIES} lines). Use at most one of head, tail, start/end; grep combines with any.`,
    promptSnippet: "Read or wait for the output of a managed process",
    promptGuidelines: [
      "Never sleep or poll for a process: after an edit or a write, call process_logs with waitFor; to catch up, with unread.",
    ],
    annotations: READS,
  },
  {
    name: Type.String(),
    unread: flag("Only lines you have not seen"),
    waitFor: text("Return the unread lines once one matches this regex, or the process ends"),
    timeout: number(`Seconds for waitFor (default ${DEFAULT_TIMEOUT_SECONDS})`),
    head: number("First N lines"),
    tail: number("Last N lines"),
    start: number("First line number, from 1"),
    end: number("Last line number"),
    grep: text("Regex filter"),
    grepLiteral: flag(),
    grepIgnoreCase: flag(),
  },
);

export const RESTART_PROCESS = declare(
  {
    name: "restart_process",
    description:
      "Stop a process and start it again, like start_process. Keeps its cwd and alerts, and its ready conditions unless the command changes.",
    annotations: RUNS_COMMANDS,
  },
  {
    name: Type.String(),
    command: text("Default: the previous command"),
    ready_pattern: text(),
    ready_port: number(),
    start_delay: number(),
    timeout: number(),
  },
);

const ACTIONS: ProcessAction[] = ["start", "list", "output", "logs", "kill", "clear", "write"];

export const PROCESS = declare(
  {
    name: "process",
    description:
      "Background jobs. start (name, command) returns at once and alerts you when the job ends; list; output (id): recent lines; " +
      `logs (id): log file paths; kill (id): SIGTERM, waits ${TERMINATE_TIMEOUT_MS / 1000}s; clear: remove finished jobs; write (id, input): send to stdin.`,
    promptSnippet: "Run builds and tests in the background; write to a process's stdin",
    promptGuidelines: [
      "Run long builds and tests with process start and alertOnSuccess, then carry on or end your turn: the alert wakes you.",
    ],
    annotations: RUNS_COMMANDS,
  },
  {
    // A plain enum, because some providers refuse a union of constants.
    action: Type.Unsafe<ProcessAction>(Type.String({ enum: ACTIONS })),
    name: text(),
    command: text(),
    cwd: text(),
    id: text("proc_N or name"),
    input: text("Sent as is; end lines with \\n"),
    end: flag("Close stdin after the write"),
    alertOnSuccess: flag("Default false"),
    alertOnFailure: flag("Default true"),
    alertOnKill: flag("On an outside signal; default false"),
    alertOnPattern: text("Alert when a line matches this regex"),
  },
);

export const DECLARATIONS: ToolDeclaration<TSchema>[] = [
  START_PROCESS,
  LIST_PROCESSES,
  KILL_PROCESS,
  PROCESS_LOGS,
  RESTART_PROCESS,
  PROCESS,
];

export type ParamsOf<Declaration extends { parameters: TSchema }> = Static<Declaration["parameters"]>;
export type ProcessesParamsType = ParamsOf<typeof PROCESS>;
