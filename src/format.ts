import { QUOTED_TEXT_LENGTH } from "./limits.ts";
import type { NamedProcess, ProcessInfo, ShellExit } from "./types.ts";

const UNPRINTABLE = /[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu;
const NAMED_ESCAPES: Partial<Record<string, string>> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

/** Cuts text to a length without splitting a surrogate pair. */
export function clip(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 3).replace(/[\ud800-\udbff]$/, "")}...`;
}

/** Makes a name, command or path safe on one line of a message or a screen: control characters are spelled out. */
export function oneLine(text: string, length: number = QUOTED_TEXT_LENGTH): string {
  const spell = (char: string): string =>
    NAMED_ESCAPES[char] ?? `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return clip(text.slice(0, length + 1).replace(UNPRINTABLE, spell), length);
}

/** Makes text one word of a shell command. */
export function shellWord(text: string): string {
  return /^[\w:.@/-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function formatSeconds(ms: number): string {
  return `${(ms / 1000).toFixed(1)}s`;
}

export function formatRuntime({ uptimeSec }: ProcessInfo): string {
  if (uptimeSec < 60) return formatSeconds(uptimeSec * 1000);
  const minutes = Math.floor(uptimeSec / 60);
  return minutes < 60 ? `${minutes}m ${Math.floor(uptimeSec % 60)}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

/** The name and id by which messages refer to a process. */
export function formatLabel({ name, id }: Pick<ProcessInfo, "name" | "id">): string {
  return `"${oneLine(name)}" (${id})`;
}

/** How a finished process ended, as a predicate: "exited with code 1". */
export function describeEnding({ status, stoppedBy, signal, exitCode, shellExit }: ProcessInfo): string {
  if (stoppedBy) return stoppedBy === "user" ? "was stopped by the user" : "was stopped";
  // Only a parent learns an exit code, and theirs was gone.
  if (shellExit) return `ended (its shell ${describeExit(shellExit)} earlier)`;
  if (signal) return status === "killed" ? `was killed by ${signal}` : `crashed with ${signal}`;
  return `exited with code ${String(exitCode)}`;
}

export function describeExit({ code, signal }: ShellExit): string {
  return signal ? `died of ${signal}` : `exited with code ${String(code)}`;
}

/** What is true of a process now, in a few words. */
export function describeState(info: ProcessInfo): string {
  if (!info.running) return describeEnding(info);
  if (info.status !== "running") return info.status;
  if (info.waitingForInput) return "waiting for input";
  if (info.notListening) return "not listening";
  if (hasFailedShell(info)) return `its shell ${describeExit(info.shellExit)}, children run on`;
  return info.startupComplete ? "ready" : "starting";
}

export function hasFailedShell(info: ProcessInfo): info is ProcessInfo & { shellExit: ShellExit } {
  return info.shellExit !== null && info.shellExit.code !== 0;
}

export function describeProcess({ pid, command }: NamedProcess): string {
  return `PID ${pid} (${oneLine(command, 80)})`;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
