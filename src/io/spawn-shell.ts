import { spawn, type ChildProcess, type StdioOptions } from "node:child_process";
import { existsSync } from "node:fs";
import { basename } from "node:path";
import { messageOf, oneLine } from "../format.ts";
import type { Shell } from "../types.ts";
import type { Launch } from "./process-io.ts";

export type SpawnedChild = ChildProcess & { pid: number };

export function defaultShell(configuredPath: string | undefined): Shell {
  if (configuredPath) return { path: configuredPath, args: ["-c"] };
  const fallback = process.platform === "win32" ? "bash.exe" : "sh";
  return { path: existsSync("/bin/bash") ? "/bin/bash" : fallback, args: ["-c"] };
}

export function missingShell({ path }: Pick<Shell, "path">): string {
  return `The shell ${oneLine(path)} was not found. Install it, or correct the shellPath setting.`;
}

export function scriptOf({ shell, command }: Launch): string {
  return shell.prefix ? `${shell.prefix}\n${command}` : command;
}

/** The shell for our own start-up code. bash hands on every variable, where dash drops those with unusual names. */
export function wrapperShell({ path }: Shell): string {
  return basename(path) === "bash" ? path : "/bin/sh";
}

export interface SpawnOptions {
  stdio: StdioOptions;
  /** Shell code that ends by running "$@", which is the user's shell with its arguments. */
  wrapper: string;
  env?: NodeJS.ProcessEnv;
}

/** Spawns in a session of its own. */
export function spawnShell(launch: Launch, options: SpawnOptions): SpawnedChild | Promise<Error> {
  const { shell, cwd } = launch;
  const env: NodeJS.ProcessEnv = { PYTHONUNBUFFERED: "1", ...(shell.env ?? process.env), ...options.env };
  // At level 0, with a socket for stdin or under ssh, bash takes itself for a remote shell and sources ~/.bashrc.
  if (!(Number(env.SHLVL) > 0)) env.SHLVL = "1";
  if (typeof shell.commandVia === "object") env[shell.commandVia.variable] = scriptOf(launch);
  const words = [shell.path, ...shell.args, ...(shell.commandVia ? [] : [scriptOf(launch)])];
  const detached = process.platform !== "win32";
  const [program = "", ...args] = detached
    ? [wrapperShell(shell), "-c", options.wrapper, "pi-processes", ...words]
    : words;

  const explain = (error: unknown): Error => {
    const isMissing = (error as NodeJS.ErrnoException).code === "ENOENT";
    const reason = `Could not run the shell ${oneLine(shell.path)}: ${oneLine(messageOf(error))}.`;
    const advice = "Check the shellPath setting and the system's limits.";
    return new Error(isMissing ? missingShell(shell) : `${reason} ${advice}`, { cause: error });
  };
  try {
    const child = spawn(program, args, { cwd, env, stdio: options.stdio, detached, windowsHide: true });
    if (child.pid === undefined)
      return new Promise((resolve) => child.once("error", (error) => resolve(explain(error))));
    child.unref();
    return child as SpawnedChild;
  } catch (error) {
    return Promise.resolve(explain(error));
  }
}
