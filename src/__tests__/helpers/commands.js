import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";

export const NODE = JSON.stringify(process.execPath);
/** Keeps a command alive, for longer than any test and not for ever. */
export const HOLD = "exec sleep 120";
export const NOTE_PID = "echo $$ >>pids";
export const SLEEPER = `sh -c '${NOTE_PID}; ${HOLD}'`;
export const STUBBORN = `sh -c 'trap "" TERM; ${NOTE_PID}; ${HOLD}'`;
/** Runs a command in a session of its own. macOS has no `setsid`. */
export const regrouped = (command) => `perl -MPOSIX -e 'setsid; exec @ARGV' ${command}`;
/** Four descendants: willing and stubborn, inside the group and outside. It prints "planted" when all run. */
export const UNRULY =
  [SLEEPER, STUBBORN, regrouped(SLEEPER), regrouped(STUBBORN)].join(" & ") +
  ` & until [ "$(cat pids | wc -l)" -ge 4 ]; do sleep 0.01; done; echo planted; wait`;
/** Waits until the test makes this file. */
export const gate = (file = "go") => `until [ -e ${file} ]; do sleep 0.01; done`;
export const server = (port = 0, more = "") =>
  `${NODE} -e 'require("net").createServer().listen(${port}, "127.0.0.1", function () { console.log("port", this.address().port); ${more} })'`;

export function isAlive(pid) {
  return /^[^Z]/.test(spawnSync("ps", ["-o", "stat=", "-p", String(pid)], { encoding: "utf8" }).stdout.trim());
}

/** The pids that commands have noted so far. */
export function readPids(cwd) {
  const file = join(cwd, "pids");
  return existsSync(file) ? readFileSync(file, "utf8").split("\n").filter(Boolean).map(Number) : [];
}

/** On SIGTERM it asks its detached child to save, which the child does only if no signal has reached it first. */
export const SUPERVISOR =
  `trap 'sleep 0.2; touch save; wait' TERM; ` +
  regrouped(`sh -c '${NOTE_PID}; ${gate("save")}; touch saved'`) +
  " & wait";
/** A server that notes its pid once it listens. */
export const LISTENER = server(0, 'require("fs").appendFileSync("pids", process.pid + "\\n")');
