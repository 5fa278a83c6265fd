import { execFile, execFileSync, type ExecFileOptionsWithStringEncoding } from "node:child_process";
import type { Writable } from "node:stream";
import { SYSTEM_COMMAND_TIMEOUT_MS } from "../limits.ts";

/** The environment of `ps`, `lsof` and the like: found even on a trimmed PATH, and in a language we can parse. */
export function systemEnv(): NodeJS.ProcessEnv {
  return { PATH: [process.env.PATH, "/usr/bin:/bin:/usr/sbin"].filter(Boolean).join(":"), LC_ALL: "C" };
}

function options(): ExecFileOptionsWithStringEncoding {
  const env = process.platform === "win32" ? process.env : systemEnv();
  return { env, encoding: "utf8", timeout: SYSTEM_COMMAND_TIMEOUT_MS, maxBuffer: Infinity, windowsHide: true };
}

/** A system program's output whatever its exit code, or undefined if it could not be run to its end. */
export function runSystem(program: string, args: string[]): Promise<string | undefined> {
  return new Promise<string | undefined>((resolve) => {
    execFile(program, args, options(), (error, stdout) => {
      resolve(!error || typeof error.code === "number" ? stdout : undefined);
    });
  }).catch(() => undefined);
}

export function runSystemSync(program: string, args: string[]): string | undefined {
  try {
    return execFileSync(program, args, { ...options(), encoding: "utf8", stdio: "pipe" });
  } catch {
    return undefined;
  }
}

/** Keeps a child's stdin from crashing pi or holding it open. Under Bun it is no socket, and holds nothing open. */
export function detachInput(stdin: Writable & { unref?: () => void }): void {
  stdin.on("error", () => undefined).unref?.();
}
