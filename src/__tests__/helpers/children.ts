import { once } from "node:events";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { isAlive, readPids } from "./commands.js";

export * from "./commands.js";

/** Waits until so many commands have noted their pid. */
export async function notedPids(cwd, count) {
  await expect.poll(() => readPids(cwd).length).toBeGreaterThanOrEqual(count);
  return readPids(cwd);
}

/** For processes of a test's own that are meant to outlive the product. */
export function killAtEnd(...pids) {
  onTestFinished(() => pids.filter(isAlive).forEach((pid) => process.kill(pid, "SIGKILL")));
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

export async function pageAt(port) {
  return (await fetch(`http://127.0.0.1:${port}/`)).text();
}
