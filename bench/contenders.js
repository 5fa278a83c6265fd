import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { ROOT } from "../src/__tests__/helpers/host.js";
import { CACHE } from "./inputs.js";
import { until } from "./meter.js";

const PEERS = ["@harms-haus/pi-processes@0.1.0", "@aliou/pi-processes@0.12.0", "pi-unified-exec@0.11.0"];
const flags = ["--prefix", CACHE, "--legacy-peer-deps", "--prefer-offline", "--loglevel=error"];
execFileSync("npm", ["install", ...flags, ...PEERS], { stdio: ["ignore", "ignore", "inherit"] });
const peer = (name) => join(CACHE, "node_modules", name);

const fiveTools = (path, readyWhen) => ({
  path,
  start: (pi, name, command) => pi.call("start_process", { name, command, start_delay: 1 }).then(() => name),
  tail: (pi, name) => pi.call("process_logs", { name, tail: 100 }),
  grep: (pi, name, grep) => pi.call("process_logs", { name, grep, tail: 100 }),
  kill: (pi, name) => pi.call("kill_process", { name }),
  ready: (pi, name, command, pattern) => pi.call("start_process", { name, command, ...readyWhen(pattern) }),
});

/** Each takes each step in its own quickest documented way, and lacks a step that it has no way for. */
export const CONTENDERS = {
  ours: {
    ...fiveTools(ROOT, (pattern) => ({ ready_pattern: pattern })),
    terminal: (pi, name, command) =>
      pi.call("start_process", { name, command, start_delay: 1, tty: true }).then(() => name),
    say: (pi, id, input) => pi.call("process", { action: "write", id, input }),
    catchUp: (pi, name) => pi.call("process_logs", { name, unread: true }),
  },
  "harms-haus": {
    ...fiveTools(peer("@harms-haus/pi-processes"), () => ({ start_delay: 1 })),
    catchUp: (pi, name) => pi.call("process_logs", { name }),
  },
  aliou: {
    path: peer("@aliou/pi-processes"),
    start: async (pi, name, command) =>
      (await pi.call("process", { action: "start", name, command })).details.process.id,
    tail: (pi, id) => pi.call("process", { action: "output", id, tailLines: 100 }),
    grep: (pi, id, pattern) => pi.call("process", { action: "output", id, pattern, mode: "regex" }),
    kill: (pi, id) => pi.call("process", { action: "stop", id }),
    catchUp: (pi, id) => pi.call("process", { action: "output", id, tailLines: 400 }),
    async ready(pi, name, command, pattern) {
      await pi.call("process", { action: "start", name, command, notify: { logMatches: [{ pattern }] } });
      if (!(await until(() => pi.model.notices().length > 0, 20_000, 2))) throw new Error("No match was reported.");
    },
  },
  "unified-exec": {
    path: peer("pi-unified-exec"),
    start: async (pi, _name, cmd) => (await pi.call("exec_command", { cmd, yield_time_ms: 250 })).details.session_id,
    kill: (pi, id) => pi.call("kill_session", { session_id: id }),
    terminal: async (pi, _name, cmd) =>
      (await pi.call("exec_command", { cmd, tty: true, yield_time_ms: 1000 })).details.session_id,
    say: (pi, id, chars) => pi.call("write_stdin", { session_id: id, chars }),
    catchUp: (pi, id) => pi.call("write_stdin", { session_id: id, chars: " " }),
  },
};
