import { execFileSync, spawnSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { makeHome } from "./home.js";
import { HOST, ROOT } from "./host.js";
import { script } from "./model.js";
import { startPi } from "./rpc.js";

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

export const job = (name, command, more?) => ["process", { action: "start", name, command, ...more }];

export const hasTmux = spawnSync("tmux", ["-V"]).status === 0;

/** The real pi TUI, in a tmux server of its own. */
export async function testTui({ columns = 80, rows = 24, settings = {} } = {}) {
  const home = await testHome(settings);
  const options = { env: home.env, cwd: home.cwd, encoding: "utf8" };
  const flags = ["-u", "-S", join(home.root, "tmux"), "-f", "/dev/null"];
  const tmux = (...args) => execFileSync("tmux", [...flags, ...args], options);
  const size = ["-x", String(columns), "-y", String(rows)];
  tmux("new-session", "-d", ...size, process.execPath, HOST.cli, "--no-session", "-e", ROOT);
  const pid = Number(tmux("display-message", "-p", "#{pane_pid}"));
  const closeTerminal = () => spawnSync("tmux", [...flags, "kill-server"], options);
  onTestFinished(closeTerminal);

  const screen = (...more) => tmux("capture-pane", "-p", ...more);
  const sees = (pattern) => expect.poll(screen).toMatch(pattern);
  const type = (text) => tmux("send-keys", "-l", "--", text);
  async function submit(text) {
    type(`\x1b[200~${text}\x1b[201~`);
    type("\r");
  }
  await sees(/script/);
  // pi draws its editor a moment before it takes prompts.
  await expect.poll(() => (type("\x1b\x10"), screen()), { interval: 1000 }).toMatch(/No processes yet|Process Logs/);
  type("q");
  await expect.poll(screen).not.toMatch(/Process Logs/);
  return {
    ...home,
    pid,
    tmux,
    screen,
    sees,
    type,
    submit,
    closeTerminal,
    lacks: (pattern) => expect.poll(screen).not.toMatch(pattern),
    press: (...keys) => tmux("send-keys", ...keys),
    async call(...calls) {
      const before = home.model.requests.length;
      await submit(script(...calls));
      await expect.poll(() => home.model.requests.length).toBeGreaterThanOrEqual(before + 2);
      await expect.poll(screen).not.toMatch(/Working/);
    },
  };
}
