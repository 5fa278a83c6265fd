import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { Outbox } from "../../agent/outbox.ts";
import { Block } from "../../logs/block.ts";
import { LogFiles } from "../../logs/log-files.ts";
import { ProcessLog } from "../../logs/process-log.ts";
import { ProcessController } from "../../sdk.ts";
import { DECLARATIONS } from "../../tools/declarations.ts";
import { runTool } from "../../tools/run-tool.ts";
import { HOLD, notedPids, scratchFolder } from "./children.ts";

/** A manager in a scratch folder, with the tools on it. */
export function makeEngine(options?) {
  const cwd = scratchFolder();
  const controller = new ProcessController(options);
  const [manager, { manager: core, knowledge }] = [controller.getManager(), controller.toolContext];
  onTestFinished(() => manager.cleanup());
  let calls = 0;
  const tool = (name) => async (params?, more?) => {
    const call = { ...controller.toolContext, id: `call_${++calls}`, cwd, ...more };
    const prepared = DECLARATIONS.find((each) => each.name === name).prepareArguments(params);
    const { content, details } = await runTool(name, prepared, call);
    return { text: content[0].text, details };
  };
  const spawn = (name, command, more?) => manager.start(name, command, cwd, more);
  async function ended(id) {
    await expect.poll(() => manager.get(id).running).toBe(false);
    return manager.get(id);
  }
  return {
    manager,
    core,
    knowledge,
    outbox: new Outbox(core, knowledge),
    print,
    cwd,
    spawn,
    ended,
    /** Runs a command to its end. */
    run: async (name, command, more?) => ended((await spawn(name, command, more)).id),
    /** Starts a command that then stays alive, and waits for so many lines. */
    async printing(name, command, lines, more?) {
      await spawn(name, `${command}; ${HOLD}`, more);
      await expect.poll(() => manager.get(name).logLines).toBe(lines);
      return core.get(name);
    },
    texts: (id) => manager.getLogs(id).map(({ text }) => text),
    pids: (count) => notedPids(cwd, count),
    open: (file = "go") => writeFileSync(join(cwd, file), ""),
    start: tool("start_process"),
    restart: tool("restart_process"),
    kill: tool("kill_process"),
    list: tool("list_processes"),
    logs: tool("process_logs"),
    act: tool("process"),
  };
}

/** Feeds text into a log, in chunks no larger than a block. */
export function feed(log, text, stream = "stdout", time = 0) {
  const bytes = Buffer.from(text);
  for (let at = 0; at < bytes.length;) {
    const block = Block.take();
    const span = block.add(bytes.subarray(at, (at += block.free)));
    log.write(stream, span, time);
    block.release();
  }
}

/** Feeds text into the log of a run on pipes. */
export function print(run, text, stream = "stdout", time = 0) {
  feed(run.log, text, stream, time);
  run.notify();
}

/** A log with no files. */
export function logOf(...chunks) {
  const log = new ProcessLog(new LogFiles(new Error("no folder"), "proc_1"));
  for (const chunk of chunks) feed(log, chunk);
  return log;
}

/** The texts of the log rows in a result. */
export const rowsOf = ({ text, details }) =>
  [...(details?.logs ?? text).matchAll(/^\[\d+\] \+\d+ms \[std(?:out|err)\] (.*)$/gm)].map((row) => row[1]);

export function expectWithinLimits({ text, details }) {
  expect(Buffer.byteLength(text)).toBeLessThanOrEqual(50 * 1024);
  expect(text.split("\n").length).toBeLessThanOrEqual(2000);
  expect(Buffer.byteLength(JSON.stringify(details))).toBeLessThanOrEqual(50 * 1024);
}
