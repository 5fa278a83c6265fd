import { spawn, type ChildProcess } from "node:child_process";
import { detachInput } from "./input-writer.ts";
import { PS_ARGS } from "./process-table.ts";
import { systemEnv } from "./system.ts";

/**
 * Each line on stdin is the whole state: a grace in seconds, then the targets of every tree. The end of stdin means
 * that our process is gone. This repeats the walk of GroupTree in `sh`, because nothing else is sure to be there.
 */
export const WATCHDOG_SCRIPT = `
trap '' HUP INT TERM
while read -r seconds list; do grace=$seconds targets=" $list "; done

send() { for target in $targets; do kill -s "$1" -- "\${target%%:*}"; done; }
proc_rows() {
  for file in /proc/[0-9]*/stat; do
    set -f
    read -r stat <"$file" || continue
    set -- \${stat##*) }
    [ "$1\${18}" = Z1 ] || echo "\${stat%% *},$2,$3,\${20}"
  done
}
ps_rows() {
  ps ${PS_ARGS.join(" ")} | while read -r pid ppid pgid stat a b c d e; do
    case $stat in Z*) ;; *) echo "$pid,$ppid,$pgid,$a$b$c$d$e" ;; esac
  done
}
# Drops the targets that have ended, and adds the descendants of the others.
retarget() {
  rows=$("$table") found=" " live=" " grew=1
  [ "$rows" ] || return
  while [ "$grew" ]; do
    grew=
    for row in $rows; do
      IFS=,; set -- $row; unset IFS
      case $found in *" $1 "*) continue ;; esac
      case $targets in
        *" -$3 "*) target=-$3 ;;
        *" $1:$4 "*) target=$1:$4 ;;
        *) case $found in *" $2 "*) target=$1:$4 ;; *) continue ;; esac ;;
      esac
      found="$found$1 " grew=1
      case $live in *" $target "*) ;; *) live="$live$target " ;; esac
    done
  done
  targets=$live
}
# A frozen parent cannot exit and cut the links to its children.
end_with() {
  for target in $targets; do case $target in -*) kill -s STOP -- "$target" ;; esac; done
  retarget; send STOP; retarget; send "$1"; send CONT
}

table=$2
end_with TERM
sleep "$grace" & clock=$!
while retarget; [ "$targets" != " " ] && kill -0 "$clock"; do sleep 0.1 || sleep 1; done
kill -0 "$clock" && kill -s KILL "$clock"
end_with KILL
[ -z "$1" ] || rm -rf -- "$1"
`;

export interface Guarded {
  graceMs: number;
  targets: string[];
  folder: string | undefined;
}

/** A shell outside our process group that ends the trees and removes the log folder if we die without doing so. */
export class Watchdog {
  private child: ChildProcess | undefined;
  private folder: string | undefined;
  private readonly guarded: () => Guarded;

  constructor(guarded: () => Guarded) {
    this.guarded = guarded;
  }

  /** Makes sure that one runs, and that it knows the present log folder. */
  start(): void {
    const { folder } = this.guarded();
    if (process.platform === "win32" || (this.child && folder === this.folder)) return;
    const outdated = this.child;
    this.child = this.launch(folder);
    this.update();
    outdated?.kill("SIGKILL");
  }

  update(): void {
    const { graceMs, targets } = this.guarded();
    this.child?.stdin?.write(`${Math.ceil(graceMs / 1000)} ${targets.join(" ")}\n`);
  }

  dismiss(): void {
    this.child?.kill("SIGKILL");
    this.child = undefined;
  }

  private launch(folder: string | undefined): ChildProcess {
    const table = process.platform === "linux" ? "proc_rows" : "ps_rows";
    // In the environment, the script does not fill the user's `ps` listing.
    const child: ChildProcess = spawn("sh", ["-c", 'eval "$SCRIPT"', "watchdog", folder ?? "", table], {
      cwd: "/",
      env: { ...systemEnv(), SCRIPT: WATCHDOG_SCRIPT },
      detached: true,
      stdio: ["pipe", "ignore", "ignore"],
    });
    const onGone = (wasKilled: boolean): void => {
      if (this.child !== child) return;
      this.child = undefined;
      if (wasKilled) this.start();
    };
    child.on("error", () => onGone(false)).on("exit", (_code, signal) => onGone(signal === "SIGKILL"));
    child.unref();
    if (child.stdin) detachInput(child.stdin);
    this.folder = folder;
    return child;
  }
}
