import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { messageOf, oneLine } from "../format.ts";
import type { Shell } from "../types.ts";
import { missingShell, type LaunchPlan } from "./launch-plan.ts";
import type { Pipes } from "./pipes.ts";

export type SpawnedChild = ChildProcess & { pid: number };

export function defaultShell(configuredPath: string | undefined): Shell {
  if (configuredPath) return { path: configuredPath, args: ["-c"] };
  const fallback = process.platform === "win32" ? "bash.exe" : "sh";
  return { path: existsSync("/bin/bash") ? "/bin/bash" : fallback, args: ["-c"] };
}

export function scriptOf({ shell, command }: LaunchPlan): string {
  return shell.prefix ? `${shell.prefix}\n${command}` : command;
}

/** Spawns in a process group of its own. `adopt` gets the child in the same tick, so that it is never unguarded. */
export async function spawnShell<T>(plan: LaunchPlan, pipes: Pipes, adopt: (child: SpawnedChild) => T): Promise<T> {
  const { shell, cwd } = plan;
  const env: NodeJS.ProcessEnv = { PYTHONUNBUFFERED: "1", ...(shell.env ?? process.env) };
  // At level 0, with a socket for stdin or under ssh, bash takes itself for a remote shell and sources ~/.bashrc.
  if (!(Number(env.SHLVL) > 0)) env.SHLVL = "1";
  if (typeof shell.commandVia === "object") env[shell.commandVia.variable] = scriptOf(plan);
  const args = shell.commandVia ? shell.args : [...shell.args, scriptOf(plan)];

  let child: ChildProcess;
  try {
    const detached = process.platform !== "win32";
    child = spawn(shell.path, args, { cwd, env, stdio: pipes.stdio, detached, windowsHide: true });
    if (child.pid === undefined) await once(child, "spawn");
  } catch (error) {
    pipes.discard();
    const isMissing = (error as NodeJS.ErrnoException).code === "ENOENT";
    const reason = `Could not run the shell ${oneLine(shell.path)}: ${oneLine(messageOf(error))}.`;
    const advice = "Check the shellPath setting and the system's limits.";
    throw new Error(isMissing ? missingShell(shell) : `${reason} ${advice}`, { cause: error });
  }
  child.unref();
  return adopt(child as SpawnedChild);
}
