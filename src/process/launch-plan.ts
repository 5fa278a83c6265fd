import { accessSync, constants, existsSync, statSync } from "node:fs";
import { isAbsolute } from "node:path";
import { oneLine } from "../format.ts";
import {
  DEFAULT_START_DELAY,
  MAX_COMMAND_BYTES,
  MAX_NAME_BYTES,
  MAX_PORT,
  MAX_SECONDS,
  SIGKILL_DELAY_MS,
} from "../limits.ts";
import { LineMatcher } from "../logs/line-matcher.ts";
import type { Shell, StartOptions } from "../types.ts";

/** A start whose every argument has been checked. */
export interface LaunchPlan {
  name: string;
  command: string;
  cwd: string;
  /** As given, for a restart. */
  options: StartOptions;
  shell: Shell;
  quietMs: number;
  graceMs: number;
  readyPattern: LineMatcher | undefined;
  readyPort: number | undefined;
  alertPattern: LineMatcher | undefined;
}

/** Throws for anything that is sure to fail, so that nothing is spawned or killed for it. */
export function planLaunch(
  name: string,
  command: string,
  cwd: string,
  options: StartOptions,
  shell: Shell,
): LaunchPlan {
  checkText("name", name, MAX_NAME_BYTES, 'Use a short one, such as "web".');
  if (/^proc_\d+$/.test(name)) throw new Error(`The name "${name}" has the form of an id. Choose another.`);
  checkText("command", command, MAX_COMMAND_BYTES, "Give a shell command; put a long one in a script file.");
  checkFolder(cwd);
  if (isAbsolute(shell.path) && !existsSync(shell.path)) throw new Error(missingShell(shell));
  const { startDelay = DEFAULT_START_DELAY, stopTimeout, readyPattern, readyPort, alertOnPattern } = options;
  if (readyPort !== undefined && !(Number.isInteger(readyPort) && readyPort >= 0 && readyPort <= MAX_PORT)) {
    throw new Error(`ready_port must be a whole number up to ${MAX_PORT}, not ${readyPort}. Use 0 for any port.`);
  }
  return {
    name,
    command,
    cwd,
    options,
    shell,
    quietMs: secondsToMs("start_delay", startDelay),
    graceMs: stopTimeout === undefined ? SIGKILL_DELAY_MS : secondsToMs("stop_timeout", stopTimeout),
    readyPattern: readyPattern ? new LineMatcher("ready_pattern", readyPattern) : undefined,
    readyPort,
    alertPattern: alertOnPattern ? new LineMatcher("The alert pattern", alertOnPattern) : undefined,
  };
}

export function secondsToMs(parameter: string, seconds: number): number {
  if (!(seconds >= 0 && seconds <= MAX_SECONDS)) {
    throw new Error(
      `${parameter} must be from 0 to ${MAX_SECONDS} seconds, not ${seconds}. Correct it or leave it out.`,
    );
  }
  return seconds * 1000;
}

export function missingShell({ path }: Pick<Shell, "path">): string {
  return `The shell ${oneLine(path)} was not found. Install it, or correct the shellPath setting.`;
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
