import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { makeHome } from "../src/__tests__/helpers/home.js";
import { PROBE, ROOT } from "../src/__tests__/helpers/host.js";
import { startPi } from "../src/__tests__/helpers/rpc.js";
import { CACHE, inputFile } from "./inputs.js";

const MS_PER_TICK = 10;

const statOf = (pid) => readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ");
export const cpuMs = (pid) => MS_PER_TICK * (Number(statOf(pid)[11]) + Number(statOf(pid)[12]));
export const rssMb = (pid) => Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]) / 1024;

export async function timed(work) {
  const from = performance.now();
  await work();
  return performance.now() - from;
}

export const callMs = async (call) => (await call).details.stopwatchMs;

export async function median(times, measure) {
  const values = [];
  for (let index = 0; index < times; index++) values.push(await measure(index));
  return values.sort((a, b) => a - b)[times >> 1];
}

/** Polls until `probe` holds, and gives whether it did in time. */
export async function until(probe, timeoutMs = 120_000, intervalMs = 10) {
  for (const end = Date.now() + timeoutMs; Date.now() < end; await sleep(intervalMs)) if (await probe()) return true;
  return false;
}

/** Gives `work` a new pi with one extension. */
export async function withPi(work, extension = ROOT) {
  const home = await makeHome();
  const extensions = [extension, join(import.meta.dirname, "stopwatch.js"), PROBE];
  const pi = await startPi(home, { extensions, args: ["--no-session"] });
  try {
    return await work(pi);
  } finally {
    await pi.quit();
    home.remove();
  }
}

/** Copies the 100 MB server log into so many files, and deletes them. */
export function tee(copies) {
  const sinks = Array.from({ length: copies }, (_, index) => join(CACHE, `sink-${index}`));
  execFileSync("sh", ["-c", 'cat "$0" | tee "$@" >/dev/null; rm "$@"', inputFile("server log"), ...sinks]);
}

/** A VM hands idle memory back to its host, and touching it again triples the cost of a write. */
export const warmPages = () => tee(4);

/** A command that runs `producer` when `underLoad` says so. */
export const gated = (producer) => `until [ -e go ]; do sleep 0.01; done; ${producer}; touch done; sleep 120`;

/** Opens the gate and watches pi until the producer is done. The stall is the longest that `ping` took. */
export async function underLoad(pi, pid = pi.child.pid, ping = () => pi.send({ type: "get_state" })) {
  warmPages();
  const [cpu, rss] = [cpuMs(pid), rssMb(pid)];
  let [stall, peak] = [0, rss];
  const wall = await timed(async () => {
    pi.write("go");
    const isDone = await until(async () => {
      stall = Math.max(stall, await timed(ping));
      peak = Math.max(peak, rssMb(pid));
      return existsSync(join(pi.cwd, "done"));
    });
    if (!isDone) throw new Error("The producer did not finish.");
  });
  // Work that was put off still counts.
  await sleep(300);
  return { "wall ms": wall, "pi CPU ms": cpuMs(pid) - cpu, "worst stall ms": stall, "RSS growth MB": peak - rss };
}
