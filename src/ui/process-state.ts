import type { ThemeColor } from "@earendil-works/pi-coding-agent";
import { hasFailedShell, oneLine } from "../format.ts";
import { MAX_NAME_BYTES } from "../limits.ts";
import type { ProcessInfo } from "../types.ts";

/** How a process's state is drawn. The symbol tells as much as the colour. */
export interface StateLook {
  symbol: string;
  colour: ThemeColor;
  word: string;
  /** Above 0 it needs attention, and the highest needs it first. */
  urgency: number;
}

const DORMANT: StateLook = { symbol: "○", colour: "muted", word: "not started", urgency: 0 };

/** A dormant definition has no info. */
export function lookOf(info: ProcessInfo | undefined): StateLook {
  if (!info) return DORMANT;
  const { status, stoppedBy, signal, exitCode, shellExit } = info;
  if (status === "running") return lookOfRunning(info);
  if (status === "terminating") return { symbol: "◐", colour: "warning", word: "stopping", urgency: 0 };
  if (status === "terminate_timeout") return { symbol: "◐", colour: "error", word: "not stopping", urgency: 1 };
  if (stoppedBy) return { symbol: "■", colour: "muted", word: "stopped", urgency: 0 };
  if (info.success) return { symbol: "✓", colour: "success", word: "exited (0)", urgency: 0 };
  const cause = signal ?? exitCode ?? shellExit?.signal ?? shellExit?.code;
  return { symbol: "✗", colour: "error", word: `${status} (${String(cause)})`, urgency: 2 };
}

export function formatPorts(info: ProcessInfo | undefined): string {
  return info?.ports.map((port) => `:${port}`).join(" ") ?? "";
}

/** Cuts names to a length so that they stay distinct: a name keeps its end, or else the part in which it differs. */
export function shortenNames(named: readonly { name: string }[], length: number): string[] {
  const whole = named.map(({ name }) => oneLine(name, 6 * MAX_NAME_BYTES));
  const head = Math.floor((length - 1) / 2);
  const tail = length - 1 - head;
  const short = whole.map((name) => (name.length <= length ? name : cut(name, head, name.length - tail, Infinity)));
  return short.map((label, index) => {
    const name = whole[index] as string;
    const twins = name === label ? [] : whole.filter((_, other) => other !== index && short[other] === label);
    if (twins.length === 0) return label;
    const shared = Math.max(...twins.map((twin) => sharedLength(name, twin)));
    const from = Math.max(head, shared - Math.floor((tail - 1) / 2));
    return `${cut(name, head, from, from + tail - 1)}…`;
  });
}

function lookOfRunning(info: ProcessInfo): StateLook {
  if (info.waitingForInput) return { symbol: "?", colour: "warning", word: "waiting for input", urgency: 3 };
  if (info.notListening) return { symbol: "!", colour: "error", word: "not listening", urgency: 1 };
  if (hasFailedShell(info)) return { symbol: "!", colour: "error", word: "shell failed", urgency: 1 };
  if (info.startupComplete) return { symbol: "●", colour: "success", word: "ready", urgency: 0 };
  return { symbol: "◐", colour: "warning", word: "starting", urgency: 0 };
}

function cut(name: string, head: number, from: number, to: number): string {
  // Either cut may split a surrogate pair.
  return `${name.slice(0, head)}…${name.slice(from, to)}`.replace(/\p{Cs}/gu, "");
}

function sharedLength(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}
