// Milliseconds to digest, search and merge what a burst has left.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { SHAPES, inputFile } from "./inputs.js";
import { callMs, median, until, withPi } from "./meter.js";

const backlog = (shape) => (note) =>
  withPi(async (pi) => {
    const logs = (query) => callMs(pi.call("process_logs", { name: "load", ...query }));
    let bursts = 0;
    async function digestAfter(producer) {
      const done = `done-${++bursts}`;
      await pi.call("process", {
        action: "start",
        name: "load",
        command: `${producer}; touch ${done}; exec sleep 120`,
      });
      await until(() => existsSync(join(pi.cwd, done)));
      await sleep(300);
      return logs({ unread: true });
    }
    async function smallDigest() {
      const ms = await digestAfter(`head -10000 ${inputFile(shape)} | head -c 1000000`);
      await pi.call("kill_process", { name: "load" });
      return ms;
    }
    note(shape, "first digest, of a full log", await smallDigest());
    note(shape, "later ones", await median(5, smallDigest));
    note(shape, "digest of 100 MB", await digestAfter(`cat ${inputFile(shape)}`));
    note(shape, "grep through 100 MB", await median(3, () => logs({ grep: "panic: \\w+" })));
    note(shape, "combined file of 100 MB", await callMs(pi.call("process", { action: "logs", id: "load" })));
  });

export const measures = Object.fromEntries(Object.keys(SHAPES).map((shape) => [shape, backlog(shape)]));
