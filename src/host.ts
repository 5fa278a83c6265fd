import { delimiter, join } from "node:path";
import { SettingsManager, getAgentDir, getShellConfig, type ExtensionContext } from "@earendil-works/pi-coding-agent";
import { messageOf } from "./format.ts";
import type { Shell } from "./types.ts";

// What we ask of pi beyond its events, and every place where 0.74 and 1.x differ.

/** What pi 0.74 lacks. */
type AnyContext = Omit<ExtensionContext, Newer> & Partial<Pick<ExtensionContext, Newer>>;
type Newer = "mode" | "isProjectTrusted";

/** pi 0.74 steers every message that comes during a run, and calls itself idle while it compacts. */
export function isOldHost(ctx: AnyContext): boolean {
  return ctx.mode === undefined;
}

/** A context throws once its session is over, which an embedder's `dispose()` brings about with no event. */
export function isSessionOver(ctx: ExtensionContext): boolean {
  try {
    ctx.isIdle();
    return false;
  } catch {
    return true;
  }
}

/** The shell, prefix and environment of pi's bash tool. */
export function bashToolShell(ctx: AnyContext): Shell {
  const settings = SettingsManager.create(ctx.cwd, getAgentDir(), { projectTrusted: ctx.isProjectTrusted?.() ?? true });
  try {
    const { shell, args, commandTransport } = getShellConfig(settings.getShellPath());
    const commandVia = { argv: undefined, stdin: "stdin", env: { variable: "PI_BASH_COMMAND" } } as const;
    return {
      path: shell,
      args,
      commandVia: commandVia[commandTransport ?? "argv"],
      prefix: settings.getShellCommandPrefix(),
      env: bashToolEnv(ctx),
    };
  } catch (error) {
    throw new Error(`${messageOf(error)}\nInstall that shell, or correct shellPath in pi's settings.`, {
      cause: error,
    });
  }
}

function bashToolEnv(ctx: AnyContext): NodeJS.ProcessEnv {
  const pathKey = Object.keys(process.env).find((key) => key.toUpperCase() === "PATH") ?? "PATH";
  const folders = (process.env[pathKey] ?? "").split(delimiter).filter(Boolean);
  const binFolder = join(getAgentDir(), "bin");
  return {
    ...process.env,
    [pathKey]: (folders.includes(binFolder) ? folders : [binFolder, ...folders]).join(delimiter),
    PI_SESSION_ID: ctx.sessionManager.getSessionId(),
    PI_SESSION_FILE: ctx.sessionManager.getSessionFile(),
    PI_PROVIDER: ctx.model?.provider,
    PI_MODEL: ctx.model?.id,
    PI_REASONING_LEVEL: ctx.thinkingLevel,
  };
}
