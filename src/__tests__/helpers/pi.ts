import { execFile } from "node:child_process";
import { cpSync, symlinkSync, writeFileSync } from "node:fs";
import { promisify } from "node:util";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { isAlive } from "./children.ts";
import { makeHome } from "./home.js";
import { HOST, ROOT } from "./host.js";
import { script, textOf } from "./model.js";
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

/** Runs `pi -p` on these tool calls. */
export function printPi(home, calls, { extensions = [ROOT], args = [] } = {}) {
  const flags = [...args, ...extensions.flatMap((path) => ["-e", path])];
  const run = promisify(execFile)(HOST.runtime, [HOST.cli, ...flags, "-p", script(...calls)], home);
  run.child.stdin.end();
  return run;
}

/** Writes another extension, and gives its path. */
export function addExtension(home, name, source) {
  writeFileSync(join(home.root, `${name}.ts`), source);
  return join(home.root, `${name}.ts`);
}

/** A copy of this extension that a test may change. */
export function copyExtension(home, { withLibraries = true } = {}) {
  const copy = join(home.root, "copy");
  for (const part of ["src", "package.json"]) {
    cpSync(join(ROOT, part), join(copy, part), { recursive: true, filter: (path) => !path.endsWith("__tests__") });
  }
  if (withLibraries) symlinkSync(join(ROOT, "node_modules"), join(copy, "node_modules"));
  return copy;
}

/** What the extension has told the model, outside tool results, on the branch that it is on. */
export async function toldSoFar(pi) {
  await pi.say("anything else?");
  const said = pi.model.requests.at(-1).body.messages.filter(({ role }) => role === "user");
  return said.map(({ content }) => textOf(content)).filter((text) => !/^(CALL|SAY) /.test(text));
}

export const extensionErrors = (pi) =>
  [pi.stderr(), ...pi.events.filter(({ type }) => type === "extension_error")].filter(Boolean);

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
export const storedNotice = (pi) =>
  pi.history().findLast(({ customType }) => customType === "pi-processes:last-word").data.notice;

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
