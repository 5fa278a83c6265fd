import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";

export const NODE = JSON.stringify(process.execPath);
/** Keeps a command alive, for longer than any test and not for ever. */
export const HOLD = "exec sleep 120";
export const NOTE_PID = "echo $$ >>pids";
export const SLEEPER = `sh -c '${NOTE_PID}; ${HOLD}'`;
export const STUBBORN = `sh -c 'trap "" TERM; ${NOTE_PID}; ${HOLD}'`;
/** Runs a command in a session of its own. macOS has no `setsid`. */
export const regrouped = (command) => `perl -MPOSIX -e 'setsid; exec @ARGV' ${command}`;
/** Waits until the test makes this file. */
export const gate = (file = "go") => `until [ -e ${file} ]; do sleep 0.01; done`;
export const server = (port = 0, more = "") =>
  `${NODE} -e 'require("net").createServer().listen(${port}, "127.0.0.1", function () { console.log("port", this.address().port); ${more} })'`;

export function isAlive(pid) {
  return /^[^Z]/.test(spawnSync("ps", ["-o", "stat=", "-p", String(pid)], { encoding: "utf8" }).stdout.trim());
}

/** Waits until so many commands have noted their pid. */
export async function notedPids(cwd, count) {
  const file = join(cwd, "pids");
  const read = () => (existsSync(file) ? readFileSync(file, "utf8").split("\n").filter(Boolean).map(Number) : []);
  await expect.poll(() => read().length).toBeGreaterThanOrEqual(count);
  return read();
}

export function scratchFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "pp-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export async function listen(port = 0, host = "127.0.0.1") {
  const holder = createServer((socket) => socket.destroy());
  await once(holder.listen(port, host), "listening");
  const close = () => new Promise((resolve) => holder.close(resolve));
  onTestFinished(close);
  return { port: holder.address().port, close };
}

export async function freePort() {
  const { port, close } = await listen();
  await close();
  return port;
}
