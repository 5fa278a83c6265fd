import { execFileSync, spawnSync } from "node:child_process";
import { join } from "node:path";
import { HOST, PROBE, ROOT } from "./host.js";

export const hasTmux = spawnSync("tmux", ["-V"]).status === 0;
/** Ctrl+Alt+P, as a plain terminal sends it. */
export const OPEN = "\x1b\x10";
/** pi draws its editor a moment before it takes keys, and this when it does. */
export const STARTED = /probe is up/;

/** The real pi TUI, in a tmux server of its own. */
export function startTui(home, { columns = 80, rows = 24, sessionFlag = "--no-session" } = {}) {
  const options = { env: home.env, cwd: home.cwd, encoding: "utf8" };
  const flags = ["-u", "-S", join(home.root, "tmux"), "-f", "/dev/null"];
  const tmux = (...args) => execFileSync("tmux", [...flags, ...args], options);
  const size = ["-x", String(columns), "-y", String(rows)];
  tmux("new-session", "-d", ...size, HOST.runtime, HOST.cli, sessionFlag, "-e", ROOT, "-e", PROBE);
  const type = (text) => tmux("send-keys", "-l", "--", text);
  return {
    pid: Number(tmux("display-message", "-p", "#{pane_pid}")),
    tmux,
    type,
    screen: () => tmux("capture-pane", "-p"),
    press: (...keys) => tmux("send-keys", ...keys),
    submit(text) {
      type(`\x1b[200~${text}\x1b[201~`);
      type("\r");
    },
    closeTerminal: () => spawnSync("tmux", [...flags, "kill-server"], options),
  };
}
