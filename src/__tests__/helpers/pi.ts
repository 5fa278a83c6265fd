import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { isAlive } from "./children.ts";
import { makeHome } from "./home.js";
import { ROOT } from "./host.js";
import { script } from "./model.js";
import { startPi } from "./rpc.js";
import { STARTED, startTui } from "./tui.js";

export async function testHome(settings?) {
  const home = await makeHome(settings);
  onTestFinished(() => home.remove());
  return home;
}

/** The real pi in RPC mode, for the length of one test. */
export async function testPi({ home, settings, ...options } = {}) {
  const pi = await startPi(home ?? (await testHome(settings)), options);
  onTestFinished(() => pi.quit());
  return pi;
}

/** Makes the scratch project one with Vite, TypeScript and Vitest. */
export function addWebProject(home) {
  symlinkSync(join(ROOT, "node_modules"), join(home.cwd, "node_modules"));
  home.write("package.json", JSON.stringify({ type: "module", scripts: { dev: "vite --host 127.0.0.1" } }));
  home.write("vite.config.js", 'export default { cacheDir: ".cache" };');
  home.write("index.html", "<p>hello from vite</p>");
}

export async function expectNothingLeft(home, pids) {
  await expect.poll(() => [pids.filter(isAlive), home.logFolders()]).toEqual([[], []]);
}

/** The list of what still runs, which is stored anew at each ending. */
export const lastWord = (pi) => pi.history().findLast(({ type }) => type === "custom").data.notice;

export const job = (name, command, more?) => ["process", { action: "start", name, command, ...more }];

/** The real pi TUI, for the length of one test. */
export async function testTui({ settings, ...size } = {}) {
  const home = await testHome(settings);
  const tui = startTui(home, size);
  onTestFinished(async () => {
    tui.closeTerminal();
    await expect.poll(() => isAlive(tui.pid)).toBe(false);
  });
  const sees = (pattern) => expect.poll(tui.screen).toMatch(pattern);
  const lacks = (pattern) => expect.poll(tui.screen).not.toMatch(pattern);
  async function call(...calls) {
    const before = home.model.requests.length;
    tui.submit(script(...calls));
    await expect.poll(() => home.model.requests.length).toBeGreaterThanOrEqual(before + 2);
    await lacks(/Working/);
  }
  await sees(STARTED);
  return { ...home, ...tui, sees, lacks, call };
}
