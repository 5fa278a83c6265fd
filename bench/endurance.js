// What stays flat over time. These are long, so they run once.
import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { ProcessManager } from "../src/sdk.ts";
import { inputFile } from "./inputs.js";
import { cpuMs, gated, rssMb, underLoad, withPi } from "./meter.js";

export const rounds = 1;

const minuteOf = (producer) => (note) =>
  withPi(async (pi) => {
    await pi.call("process", { action: "start", name: "load", command: gated(`timeout --foreground 60 ${producer}`) });
    const load = await underLoad(pi);
    const disk = parseInt(execFileSync("du", ["-sm", join(pi.tmp, pi.logFolders()[0])]));
    const figures = { ...load, "disk MB": disk };
    for (const [what, value] of Object.entries(figures)) note(`a minute of ${producer}: ${what}`, "value", value);
  });

export const measures = {
  yes: minuteOf("yes"),
  zeros: minuteOf("cat /dev/zero"),
  idle: (note) =>
    withPi(async (pi) => {
      const command = "echo up; exec sleep 120";
      await pi.calls(...Array.from({ length: 50 }, (_, i) => ["process", { action: "start", name: `p${i}`, command }]));
      // By then the search for ports has ended.
      await sleep(40_000);
      const before = cpuMs(pi.child.pid);
      await sleep(30_000);
      note("50 idle processes for 30 s: pi CPU ms", "value", cpuMs(pi.child.pid) - before);
    }),
  wide: (note) =>
    withPi(async (pi) => {
      await pi.call("list_processes");
      const before = rssMb(pi.child.pid);
      for (let index = 0; index < 50; index++) {
        const job = { action: "start", name: `p${index}`, command: `cat ${inputFile("8 KB lines", 80)}` };
        await pi.call("process", job);
        await pi.call("process_logs", { name: job.name, waitFor: "never", tail: 1 });
      }
      note("50 finished logs of 10 000 lines of 8 KB: RSS growth MB", "value", rssMb(pi.child.pid) - before);
    }),
  async soak(note) {
    const manager = new ProcessManager();
    async function stateAfter(cycles) {
      for (let cycle = 0; cycle < cycles; cycle++) {
        await manager.start("a", "seq 1000; sleep 120 & echo up; wait", ".", {
          readyPattern: "up",
          tty: cycle % 4 === 0,
        });
        await manager.waitForStartup("a");
        await manager.stop("a");
        manager.clearFinished();
      }
      await sleep(1000);
      for (let pass = 0; pass < 3; pass++) globalThis.gc();
      const { heapUsed, arrayBuffers } = process.memoryUsage();
      return {
        descriptors: readdirSync("/proc/self/fd").length,
        listeners: process.eventNames().flatMap((event) => process.listeners(event)).length,
        "heap and buffers MB": (heapUsed + arrayBuffers) / 2 ** 20,
      };
    }
    const [before, after] = [await stateAfter(100), await stateAfter(1000)];
    await manager.shutdown();
    for (const what in before) note(`1000 starts and kills: added ${what}`, "value", after[what] - before[what]);
  },
};
