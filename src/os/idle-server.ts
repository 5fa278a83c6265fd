import { systemPorts } from "./ports.ts";
import { SessionTree } from "./session-tree.ts";

/** An idle dev server still wakes for its timers. */
const MAX_IDLE_CPU_SECONDS = 0.3;

/** The CPU time of a session that listens on a port. One with a `sleep` in it has more to do, and gives undefined too. */
export async function sampleServer(sid: number): Promise<number | undefined> {
  const tree = new SessionTree({ sid, isTerminal: false, mark: undefined, onOwnedChange: () => undefined });
  await tree.survey();
  const { members = [] } = tree;
  if (members.some(({ program }) => program === "sleep" || program === "timeout")) return undefined;
  const { listeners } = await systemPorts.listenersOf(members);
  return listeners.length > 0 ? members.reduce((sum, { cpu }) => sum + cpu, 0) : undefined;
}

export function isIdle(cpuSamples: number[]): boolean {
  return Math.max(...cpuSamples) - Math.min(...cpuSamples) <= MAX_IDLE_CPU_SECONDS;
}
