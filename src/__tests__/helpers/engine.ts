import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { ProcessLog } from "../../logs/process-log.ts";
import { ProcessManager } from "../../process-manager.ts";
import { killProcess } from "../../tools/kill-process.ts";
import { listProcesses } from "../../tools/list-processes.ts";
import { processLogs } from "../../tools/process-logs.ts";
import { runProcessAction } from "../../tools/process.ts";
import { restartProcess } from "../../tools/restart-process.ts";
import { startProcess } from "../../tools/start-process.ts";
import { HOLD, notedPids, scratchFolder } from "./children.ts";

/** A manager in a scratch folder, with the tools on it. */
export function makeEngine(options?) {
  const cwd = scratchFolder();
  const manager = new ProcessManager(options);
  onTestFinished(() => manager.cleanup());
  const tool = (run) => async (params?, call?) => {
    const { content, details } = await run(params, { manager, cwd, ...call });
    return { text: content[0].text, details };
  };
  const spawn = (name, command, more?) => manager.start(name, command, cwd, more);
  async function ended(id) {
    await expect.poll(() => manager.get(id).running).toBe(false);
    return manager.get(id);
  }
  return {
    manager,
    cwd,
    spawn,
    ended,
    /** Runs a command to its end. */
    run: async (name, command, more?) => ended((await spawn(name, command, more)).id),
    /** Starts a command that then stays alive, and waits for so many lines. */
    async printing(name, command, lines, more?) {
      await spawn(name, `${command}; ${HOLD}`, more);
      await expect.poll(() => manager.get(name).logLines).toBe(lines);
      return manager.record(name);
    },
    texts: (id) => manager.getLogs(id).map(({ text }) => text),
    pids: (count) => notedPids(cwd, count),
    open: (file = "go") => writeFileSync(join(cwd, file), ""),
    start: tool(startProcess),
    restart: tool(restartProcess),
    kill: tool(killProcess),
    list: tool(listProcesses),
    logs: tool(processLogs),
    act: tool(runProcessAction),
  };
}

export function logOf(...chunks) {
  const log = new ProcessLog();
  for (const chunk of chunks) log.write("stdout", Buffer.from(chunk), 0);
  return log;
}

/** The texts of the log rows in a result. */
export const rowsOf = ({ text }) =>
  [...text.matchAll(/^\[\d+\] \+\d+ms \[std(?:out|err)\] (.*)$/gm)].map((row) => row[1]);

export function expectWithinLimits({ text, details }) {
  expect(Buffer.byteLength(text)).toBeLessThanOrEqual(50 * 1024);
  expect(text.split("\n").length).toBeLessThanOrEqual(2000);
  expect(Buffer.byteLength(JSON.stringify(details))).toBeLessThanOrEqual(50 * 1024);
}
