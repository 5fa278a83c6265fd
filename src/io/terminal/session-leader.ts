import type { Socket } from "node:net";
import { constants } from "node:os";
import { shellWord } from "../../format.ts";
import { markCommand } from "../../os/marks.ts";
import type { ShellExit } from "../../types.ts";
import type { Launch } from "../process-io.ts";
import { spawnShell, wrapperShell, type SpawnedChild } from "../spawn-shell.ts";

/** Pagers would wait for a key, and what describes pi's own terminal is false of this one. */
const TERMINAL_ENV = {
  ...{ TERM: "xterm-256color", PAGER: "cat", GIT_PAGER: "cat", GH_PAGER: "cat", MANPAGER: "cat", SYSTEMD_PAGER: "cat" },
  ...{
    AWS_PAGER: "",
    COLUMNS: undefined,
    LINES: undefined,
    TERM_PROGRAM: undefined,
    TMUX: undefined,
    TMUX_PANE: undefined,
  },
};
const SIGNALS = "HUP INT QUIT TERM TSTP TTIN TTOU USR1 USR2 PIPE";

/** A shell that takes the terminal and runs the user's shell in it. */
export interface SessionLeader {
  child: SpawnedChild;
  shellPid: Promise<number>;
  shellExit: Promise<ShellExit>;
  exit: Promise<unknown>;
}

/**
 * When a session's leader exits, the kernel hangs up on the rest, which would end `server &`. So the leader is a
 * helper that stays until it is killed, and reports the shell's pid and status on its stdout.
 */
export function spawnLeader(launch: Launch, slavePath: string): SessionLeader | Promise<Error> {
  const wrapper = [
    `trap : ${SIGNALS}; ${markCommand(launch.mark)}; exec 2>&1 <>${shellWord(slavePath)}; stty iutf8 -ixon 2>/dev/null`,
    `${shellWord(wrapperShell(launch.shell))} -c 'echo "pid $$"; exec "$@" >&0 2>&0' "$0" "$@"`,
    `status=$?; trap '' ${SIGNALS}; printf '\\nstatus %s\\n' $status; exec sleep 2000000000`,
  ].join("\n");
  const child = spawnShell(launch, { stdio: ["ignore", "pipe", "ignore"], wrapper, env: TERMINAL_ENV });
  if (child instanceof Promise) return child;

  const exit = new Promise<ShellExit>((resolve) => child.on("exit", (code, signal) => resolve({ code, signal })));
  const reports = child.stdout as Socket;
  let text = "";
  reports.setEncoding("latin1").on("data", (more: string) => (text += more));
  reports.on("error", () => undefined).unref();
  const report = (pattern: RegExp): Promise<string[]> =>
    new Promise((resolve) => {
      reports.on("data", () => {
        const found = pattern.exec(text);
        if (found) resolve(found);
      });
    });
  const status = report(/^pid \d+\n([^]*)\nstatus (\d+)\n/m).then(([, said = "", code]) => exitOf(Number(code), said));
  return {
    child,
    exit,
    shellPid: Promise.race([report(/^pid (\d+)\n/m).then(([, pid]) => Number(pid)), exit.then(() => child.pid)]),
    shellExit: Promise.race([status, exit]),
  };
}

/** A shell gives 128 plus the signal both for a signal and for `exit 137`, but complains only of the first. */
function exitOf(code: number, complaint: string): ShellExit {
  const [signal] = Object.entries(constants.signals).find(([, number]) => number === code - 128) ?? [];
  return signal && complaint.trim() ? { code: null, signal: signal as NodeJS.Signals } : { code, signal: null };
}
