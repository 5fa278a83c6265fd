import { join } from "node:path";
import type { ProcessTree } from "./process-tree.ts";
import { runSystem, runSystemSync } from "./system.ts";

/** Windows has no groups and no polite signal for console programs: taskkill ends the tree while its shell lives. */
export function windowsTree(pid: number): ProcessTree {
  const program = join(process.env.SystemRoot ?? "C:\\Windows", "System32", "taskkill.exe");
  const args = ["/PID", String(pid), "/T", "/F"];
  let hasShell = true;
  const signal = async (): Promise<void> => void (hasShell && (await runSystem(program, args)));
  return {
    members: undefined,
    leaderExited: () => (hasShell = false),
    survey: () => Promise.resolve([]),
    adopt: () => undefined,
    isAlive: () => Promise.resolve(hasShell),
    beginStop: () => undefined,
    signalNext: signal,
    signalRest: signal,
    killSync: () => void (hasShell && runSystemSync(program, args)),
  };
}
