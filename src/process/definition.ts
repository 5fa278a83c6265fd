import { accessSync, constants, existsSync, statSync } from "node:fs";
import { delimiter, join } from "node:path";
import { oneLine } from "../format.ts";
import { missingShell } from "../io/spawn-shell.ts";
import {
  DEFAULT_START_DELAY,
  MAX_COMMAND_BYTES,
  MAX_DELAY_SECONDS,
  MAX_NAME_BYTES,
  MAX_PORT,
  MAX_TIMEOUT_SECONDS,
  SIGKILL_DELAY_MS,
} from "../limits.ts";
import { LineMatcher } from "../logs/line-matcher.ts";
import type { AlertFlags, AlertSettings, ReadyConditions, Shell, StartOptions } from "../types.ts";

/** What to run and how. It is plain data that outlives its runs, and can be stored. */
export interface Definition extends Omit<StartOptions, "shell"> {
  name: string;
  command: string;
  /** An absolute path. */
  cwd: string;
  /** A server is meant to run on, and its daemons belong to it. A job is meant to end. */
  kind: "server" | "job";
  /** The person started it, and the agent has not restarted it since. */
  isUsers?: boolean;
  /** For an entry of a Procfile: its `PORT`. It also gets the variables of `.env`. */
  procfilePort?: number;
}

/** A server's every ending is news. */
export const SERVER_ALERTS: AlertFlags = { alertOnSuccess: true, alertOnFailure: true, alertOnKill: true };

/** The settings of a definition in the form in which a run uses them. */
export interface Conditions {
  quietMs: number;
  graceMs: number;
  readyPattern: LineMatcher | undefined;
  readyPort: number | undefined;
}

/** Throws for anything that is sure to fail, so that nothing is spawned or killed for it. */
export function checkDefinition(definition: Definition): Conditions {
  const { name, command, cwd, startDelay = DEFAULT_START_DELAY, stopTimeout, readyPattern, readyPort } = definition;
  checkText("name", name, MAX_NAME_BYTES, 'Use a short one, such as "web".');
  if (/^proc_\d+$/.test(name)) throw new Error(`The name "${name}" has the form of an id. Choose another.`);
  checkText("command", command, MAX_COMMAND_BYTES, "Give a shell command; put a long one in a script file.");
  checkFolder(cwd);
  if (readyPort !== undefined && !(Number.isInteger(readyPort) && readyPort >= 0 && readyPort <= MAX_PORT)) {
    throw new Error(`ready_port must be a whole number up to ${MAX_PORT}, not ${readyPort}. Use 0 for any port.`);
  }
  alertMatcher(definition);
  return {
    quietMs: secondsToMs("start_delay", startDelay, MAX_DELAY_SECONDS),
    graceMs: stopTimeout === undefined ? SIGKILL_DELAY_MS : secondsToMs("stop_timeout", stopTimeout, MAX_DELAY_SECONDS),
    readyPattern: readyPattern ? new LineMatcher("ready_pattern", readyPattern) : undefined,
    readyPort,
  };
}

/** The definition for a restart. The ready conditions carry over unless the command changes. */
export function redefine(old: Definition, changes: ReadyConditions & { command?: string }): Definition {
  const { command = old.command, startDelay } = changes;
  const kept: ReadyConditions = command === old.command ? old : {};
  const { readyPattern = kept.readyPattern, readyPort = kept.readyPort } = changes;
  return { ...old, command, startDelay, readyPattern, readyPort };
}

export function alertMatcher({ alertOnPattern }: AlertSettings): LineMatcher | undefined {
  return alertOnPattern ? new LineMatcher("The alert pattern", alertOnPattern) : undefined;
}

/** Whoever waits for a job to succeed also needs to hear that it was killed. */
export function alertFlags({
  alertOnSuccess = false,
  alertOnFailure = true,
  alertOnKill = alertOnSuccess,
}: AlertSettings): AlertFlags {
  return { alertOnSuccess, alertOnFailure, alertOnKill };
}

export function secondsToMs(parameter: string, seconds: number, maxSeconds: number = MAX_TIMEOUT_SECONDS): number {
  if (seconds >= 0 && seconds <= maxSeconds) return seconds * 1000;
  const advice =
    seconds > maxSeconds ? `If you meant milliseconds, pass ${seconds / 1000}` : "Correct it or leave it out";
  throw new Error(`${parameter} must be from 0 to ${maxSeconds} seconds, not ${seconds}. ${advice}.`);
}

export function checkShell(shell: Shell): void {
  if (process.platform === "win32") return;
  const folders = shell.path.includes("/") ? [""] : ((shell.env ?? process.env).PATH ?? "").split(delimiter);
  const path = folders.map((folder) => join(folder, shell.path)).find(existsSync);
  if (!path) throw new Error(missingShell(shell));
  if (!statSync(path).isFile())
    throw new Error(`The shell ${oneLine(path)} is no program. Correct the shellPath setting.`);
}

function checkText(parameter: string, text: string, maxBytes: number, advice: string): void {
  if (text.trim() === "") throw new Error(`${parameter} is empty. ${advice}`);
  if (text.includes("\0")) throw new Error(`${parameter} contains a NUL character. Remove it.`);
  const bytes = Buffer.byteLength(text);
  if (bytes > maxBytes) throw new Error(`${parameter} has ${bytes} bytes; the limit is ${maxBytes}. ${advice}`);
}

function checkFolder(cwd: string): void {
  let problem: string | undefined;
  try {
    if (statSync(cwd).isDirectory()) accessSync(cwd, constants.X_OK);
    else problem = "is not a directory";
  } catch (error) {
    problem = (error as NodeJS.ErrnoException).code === "EACCES" ? "may not be entered" : "does not exist";
  }
  if (problem)
    throw new Error(`The working directory ${oneLine(cwd, 1000)} ${problem}. Pass an existing folder as cwd.`);
}
