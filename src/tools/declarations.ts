import { Type, type Static, type TObject, type TOptional, type TProperties, type TSchema } from "@sinclair/typebox";
import {
  DEFAULT_REPLY_SECONDS,
  DEFAULT_START_DELAY,
  DEFAULT_TIMEOUT_SECONDS,
  DEFAULT_WAIT_SECONDS,
  SIGKILL_DELAY_MS,
} from "../limits.ts";
import type { ProcessAction } from "../types.ts";
import { mendArguments } from "./arguments.ts";

// All that the model is told about the tools. Every request pays for these words.
// Ranges are checked in code, where the error can name the next step.

export interface ToolDeclaration<Parameters extends TSchema = TObject> {
  name: string;
  label: string;
  description: string;
  promptSnippet?: string;
  promptGuidelines?: string[];
  parameters: Parameters;
  /** What a codemode script gets: the fields of `details`, and the text. */
  outputSchema: TSchema;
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
const texts = optional((options) => Type.Array(Type.String(), options));

// Results are described in plain JSON Schema, which costs pi's start less.
const [STRING, NUMBER, BOOLEAN] = [{ type: "string" }, { type: "number" }, { type: "boolean" }];
const listOf = (items: object): object => ({ type: "array", items });
const objectOf = (always: Record<string, object>, sometimes?: Record<string, object>): TSchema =>
  ({ type: "object", properties: { ...always, ...sometimes }, required: Object.keys(always) }) as unknown as TSchema;
const INFO = objectOf({
  ...{ id: STRING, name: STRING, pid: NUMBER, command: STRING, cwd: STRING, status: STRING, running: BOOLEAN },
  ...{ startupComplete: BOOLEAN, waitingForInput: BOOLEAN, notListening: BOOLEAN, ports: listOf(NUMBER) },
  ...{ uptimeSec: NUMBER, logLines: NUMBER, exitCode: { type: ["number", "null"] } },
});
const STARTUP_OUTPUT = objectOf({
  ...{ text: STRING, id: STRING, name: STRING, pid: NUMBER, outcome: STRING, ports: listOf(NUMBER) },
  ...{ startupTime: NUMBER, maxDelay: NUMBER, logs: STRING },
});

function declare<Properties extends TProperties>(
  about: Omit<ToolDeclaration, "label" | "parameters" | "prepareArguments" | "outputSchema">,
  properties: Properties,
  outputSchema: TSchema,
): ToolDeclaration<TObject<Properties>> {
  const parameters = Type.Object(properties);
  const prepareArguments = (args: unknown): Static<typeof parameters> =>
    mendArguments(args, parameters as TObject) as Static<typeof parameters>;
  return {
    ...about,
    label: about.name,
    parameters,
    prepareArguments,
    outputSchema,
  };
}

const TTY = "Run in a terminal: for prompts, REPLs, full-screen programs and buffered output";

export const START_PROCESS = declare(
  {
    name: "start_process",
    description:
      "Start a server, watcher or interactive program. Returns its output once it is ready or asks for input. You are woken if it ends.",
    promptSnippet: "Start a server, watcher or REPL",
    promptGuidelines: [
      "Run servers, watchers and anything that asks questions with start_process, not bash. Pass ready_port for a server, ready_pattern for a watcher or docker compose.",
    ],
    annotations: RUNS_COMMANDS,
  },
  {
    name: Type.String(),
    command: Type.String({ description: "Shell command; set variables in it" }),
    cwd: text(),
    tty: flag(TTY),
    ready_pattern: text("Ready when a line matches this regex"),
    ready_port: number("Ready when it listens on this port; 0 = any"),
    start_delay: number(`Otherwise, after this many silent seconds (${DEFAULT_START_DELAY})`),
    timeout: number(`Seconds to wait (${DEFAULT_TIMEOUT_SECONDS}); it runs on`),
    alert_pattern: text("Wake me at a line matching this regex; reading the log re-arms it"),
    stop_timeout: number(`Seconds until SIGKILL (${SIGKILL_DELAY_MS / 1000})`),
  },
  STARTUP_OUTPUT,
);

const LIST_PROCESSES = declare(
  { name: "list_processes", description: "List managed processes with state and ports.", annotations: READS },
  {},
  objectOf({ text: STRING, processes: listOf(INFO), count: NUMBER }),
);

export const KILL_PROCESS = declare(
  {
    name: "kill_process",
    description: "Stop a process and its children, by force if need be, and drop its log.",
    annotations: STOPS,
  },
  { name: Type.String() },
  objectOf({ text: STRING, name: STRING, pid: NUMBER, totalRuntime: NUMBER }),
);

export const PROCESS_LOGS = declare(
  {
    name: "process_logs",
    description:
      "Read or wait for output. unread and waitFor fold repeats and keep rare lines; the rest give exact rows. One of head, tail, start/end; grep combines with any.",
    promptSnippet: "Read or wait for a process's output",
    promptGuidelines: ["Never sleep or poll: after an edit call process_logs with waitFor; to catch up, with unread."],
    annotations: READS,
  },
  {
    name: Type.String(),
    unread: flag("Only what you have not seen"),
    waitFor: text("Like unread, once a line matches this regex"),
    timeout: number(`Seconds for waitFor (${DEFAULT_TIMEOUT_SECONDS})`),
    head: number("First N lines"),
    tail: number("Last N lines"),
    start: number("Line number"),
    end: number(),
    grep: text("Regex, over the whole log"),
    context: number("Lines around each match"),
    grepLiteral: flag(),
    grepIgnoreCase: flag(),
  },
  objectOf({ text: STRING, logs: STRING, totalLines: NUMBER, returnedLines: NUMBER }),
);

export const RESTART_PROCESS = declare(
  {
    name: "restart_process",
    description:
      "Stop and start again, like start_process. Keeps its settings; a new command drops the ready conditions.",
    annotations: RUNS_COMMANDS,
  },
  {
    name: Type.String(),
    command: text(),
    tty: flag(),
    ready_pattern: text(),
    ready_port: number(),
    start_delay: number(),
    timeout: number(),
  },
  STARTUP_OUTPUT,
);

const ACTIONS: ProcessAction[] = ["start", "wait", "write", "alert", "list", "output", "logs", "kill", "clear"];

export const PROCESS = declare(
  {
    name: "process",
    description:
      "Background jobs, and input to any process. start (name, command): returns at once. wait (id, or the first job to end): result and digest. " +
      "write (id, input and/or keys): returns the reply. alert (id): change alert settings. output (id): last lines. logs (id): file paths. " +
      "kill (id): SIGTERM only. list. clear: drop finished ones.",
    promptSnippet: "Run builds and tests in the background; answer prompts",
    promptGuidelines: [
      "Run long builds and tests with process start. Then call process wait, or set alertOnSuccess and end your turn.",
    ],
    annotations: RUNS_COMMANDS,
  },
  {
    // A plain enum, because some providers refuse a union of constants.
    action: Type.Unsafe<ProcessAction>(Type.String({ enum: ACTIONS })),
    name: text(),
    command: text(),
    cwd: text(),
    tty: flag(),
    id: text("proc_N or name"),
    input: text("Text; end a line with \\n"),
    keys: texts("Sent after input: Enter, Down, Left, Tab, Escape, C-c, q"),
    end: flag("Then close stdin"),
    waitFor: text("write: wait for this regex"),
    timeout: number(`Seconds: write ${DEFAULT_REPLY_SECONDS}, wait ${DEFAULT_WAIT_SECONDS}`),
    alertOnSuccess: flag("Wake me; default false"),
    alertOnFailure: flag("Default true"),
    alertOnKill: flag("Default: as alertOnSuccess"),
    alertOnPattern: text("As alert_pattern"),
  },
  objectOf(
    { text: STRING, action: STRING, success: BOOLEAN, message: STRING },
    {
      ...{ outcome: STRING, logs: STRING, cleared: NUMBER, process: INFO, processes: listOf(INFO) },
      output: objectOf({ stdout: listOf(STRING), stderr: listOf(STRING), status: STRING }),
      logFiles: objectOf({ stdoutFile: STRING, stderrFile: STRING, combinedFile: STRING }),
    },
  ),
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
