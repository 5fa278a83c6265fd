import { PS_ARGS } from "./process-table.ts";

/**
 * Arguments: the log folder, the function that lists processes, and "pipes" to make three of them.
 * Each line on stdin is the whole state, and the end of stdin means that pi is gone. The line "dismissed" spares all.
 * It repeats the walk of SessionTree in `sh`, because pi may be a Bun binary with no Node beside it.
 */
export const WATCHDOG_SCRIPT = `
trap '' HUP INT TERM PIPE
folder=$1 table=$2
if [ "$3" ]; then
  if [ "$BASH_VERSION" ]; then
    set +o posix; eval 'exec 3< <(:) 4< <(:) 5< <(:)'
  else
    exec 3<<END 4<<END 5<<END
END
END
END
  fi
  echo
fi
exec >/dev/null
while read -r line; do state=$line; exec 3<&-; done
set -- $state
ticks=$1 session=$2 helper=$3 mark=$4 owned=" $* " signalled=" "

# Reads on what pi no longer does, so that a process that prints is neither blocked nor killed by SIGPIPE.
drain() { n=$((\${ticks:-0} * 5 + 50)); until cat || [ $((n -= 1)) -le 0 ]; do sleep 0.02; done; }
[ "$state" != dismissed ] || ticks=0
for fd in 4 5; do (eval "drain <&$fd") & done
[ "$state" != dismissed ] || exit

proc_rows() {
  for file in /proc/[0-9]*/stat; do
    set -f
    read -r stat <"$file" || continue
    set -- \${stat##*) }
    [ "$1\${18}" = Z1 ] || echo "\${stat%% *},$2,$3,$4,\${20}"
  done
}
ps_rows() {
  ps ${PS_ARGS.join(" ")} | while read -r pid ppid pgid sid stat _ _ a b c d e _; do
    case $stat in Z*) ;; *) echo "$pid,$ppid,$pgid,$sid,$a$b$c$d$e" ;; esac
  done
}
# A server's daemon that began to listen after pi last looked.
adopt_listeners() {
  sockets=$(grep -h ':0000 0A ' /proc/net/tcp /proc/net/tcp6 | while read -r _ _ _ _ _ _ _ _ _ inode _; do echo "socket:[$inode]"; done)
  [ "$sockets" ] || return
  for file in $(grep -l "^Max file locks  *$mark " /proc/[0-9]*/limits); do
    ls -l "\${file%/*}/fd" | grep -qF "$sockets" && read -r stat <"\${file%/*}/stat" || continue
    set -- \${stat##*) }
    owned="$owned\${stat%% *}:\${20} "
  done
}
# Finds the groups of the members, and of those whose parent is no member.
scan() {
  rows=$("$table") pids=" " groups=" " orphans=" " links= grew=1
  [ "$rows" ] || { kill -s 0 -- "-$session" && groups=" $session "; return; }
  while [ "$grew" ]; do
    grew=
    for row in $rows; do
      IFS=,; set -- $row; unset IFS
      case " 0 1 $helper$pids" in *" $1 "*) continue ;; esac
      case " $session " in " $3 " | " $4 ") ;; *)
        case $owned in *" $1:$5 "*) ;; *)
          case " $helper$pids" in *" $2 "*) ;; *) case $groups in *" $3 "*) ;; *) continue ;; esac ;; esac
          owned="$owned$1:$5 " ;;
        esac ;;
      esac
      pids="$pids$1 " links="$links $2,$3" grew=1
      case $groups in *" $3 "*) ;; *) groups="$groups$3 " ;; esac
    done
  done
  for link in $links; do case $pids in *" \${link%,*} "*) ;; *) orphans="$orphans\${link#*,} " ;; esac; done
}
# A frozen parent cannot exit and cut the links to its children.
send() {
  signal=$1 fresh=; shift
  for group; do
    case $signalled in *" $group "*) continue ;; esac
    [ "$group" -gt 1 ] && fresh="$fresh -$group" signalled="$signalled$group "
  done
  [ "$fresh" ] || return
  for name in STOP "$signal" CONT; do
    for group in $fresh; do kill -s "$name" -- "$group"; done
    [ "$name" != STOP ] || scan
  done
}
is_waiting() { for group in $groups; do case $signalled in *" $group "*) return ;; esac; done; return 1; }

if [ "$session" ]; then
  [ "$mark" = none ] || adopt_listeners
  send TERM "$session"
  sleep $((ticks / 20)).$((ticks / 2 % 10)) & half=$!
  sleep $((ticks / 10)).$((ticks % 10)) & whole=$!
  while scan; [ "$groups" != " " ] && kill -0 "$whole"; do
    if ! kill -0 "$half"; then send TERM $groups; elif ! is_waiting; then send TERM $orphans; fi
    sleep 0.05 || sleep 1
  done
  signalled=" "
  [ "$helper" = none ] || groups="$groups$session"
  send KILL $groups; send KILL $groups
fi
# Ends its own clocks and readers, and leaves a cat that still serves an escaped process.
for row in $("$table"); do case \${row#*,} in "$$",*) kill -s KILL "\${row%%,*}" ;; esac; done
[ -z "$folder" ] || rm -rf -- "$folder"
`;
