import { delimiter, join } from "node:path";
import { SettingsManager, getAgentDir, getShellConfig } from "@earendil-works/pi-coding-agent";
import { procfileEnv } from "../commands/procfile.ts";
import { messageOf } from "../format.ts";
import type { Definition } from "../process/definition.ts";
import type { Shell } from "../types.ts";
import type { AnyApi, AnyContext } from "./versions.ts";

/** The shell, prefix and environment of pi's bash tool. */
export function bashToolShell(pi: AnyApi, ctx: AnyContext, definition: Definition): Shell {
  // Only pi's own copy has an embedder's in-memory settings, and leaves out those of an untrusted project.
  const settings = pi.getSettings
    ? SettingsManager.inMemory(pi.getSettings())
    : SettingsManager.create(ctx.cwd, getAgentDir());
  const projectEnv = procfileEnv(definition);
  try {
    const { shell, args, commandTransport } = getShellConfig(settings.getShellPath());
    const commandVia = { argv: undefined, stdin: "stdin", env: { variable: "PI_BASH_COMMAND" } } as const;
    return {
      path: shell,
      args,
      commandVia: commandVia[commandTransport ?? "argv"],
      prefix: settings.getShellCommandPrefix(),
      env: { ...(definition.isUsers ? usersEnv() : bashToolEnv(ctx)), ...projectEnv },
    };
  } catch (error) {
    throw new Error(`${messageOf(error)}\nInstall that shell, or correct shellPath in pi's settings.`, {
      cause: error,
    });
  }
}

/** Tools that see an agent's variables drop their colours, and vitest stops watching. */
function usersEnv(): NodeJS.ProcessEnv {
  return { ...process.env, AI_AGENT: undefined, PI_CODING_AGENT: undefined };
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
