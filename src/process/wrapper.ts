import { MEMBERS_FD, MEMBERS_FILE } from "./markers.ts";

/** How long a process has between TERM and KILL. */
export const GRACE_MS = 1000;

/** dash can name descriptors up to 9 only, and the first three are the standard streams. */
export const MOST_LOCKS = 7;

const CLOSE_LOCKS = "exec 3>&- 4>&- 5>&- 6>&- 7>&- 8>&- 9>&-";

/**
 * How output reaches its files. On Linux, `echo >/dev/stderr` opens a file anew and empties it, so scripts
 * write to pipes. `merged` is one pipe for both streams.
 */
export type OutputRoute = "direct" | "piped" | "merged";

/**
 * The `sh` script that supervises one program. It runs in the process's folder as the leader of a new
 * session, with these arguments: marker, seconds allowed, the program's folder, its route, its argv.
 *
 * - The program shares the script's group, since dash cannot make a group without a terminal. So the script
 *   outlasts a `kill 0`, and its own last act is to kill the group.
 * - The program runs in the foreground, since sh makes a background job ignore SIGINT and SIGQUIT for good.
 * - Nothing waits for a pipe's `cat`, as a background child may hold the pipe open. It ignores TERM, so it
 *   copies the last bytes and ends when the clearing up has ended the writers.
 *   If it cannot write, it says so with an empty file, for which even a full disk has room.
 * - A living follower clears up in the script's place: it is quicker, and it can search by tree.
 * - Variables have long names because one that came from the environment would reach the program changed.
 */
export const WRAPPER = `
deskmoot_marker=$1 deskmoot_seconds=$2 deskmoot_cwd=$3 deskmoot_route=$4
shift 4
echo $$ >pid

followed() {
  read -r follower <follower && kill -0 "$follower" || return
  # A zombie takes signals too, but has no program.
  [ -e "/proc/$follower/exe" ] || [ ! -d /proc/self ]
}

marked() {
  if [ -d /proc/self ]; then
    grep -lsF "$deskmoot_marker=1" /proc/[0-9]*/environ | cut -d/ -f3
    for link in /proc/[0-9]*/fd/${MEMBERS_FD}; do
      [ "$link" -ef ${MEMBERS_FILE} ] && ls -ld "$link" | grep -q ^lrw && echo "$link"
    done | cut -d/ -f3
  else
    ps axeww -o pid= -o command= | awk -v name="$deskmoot_marker" 'index($0, name "=1") { print $1 }'
    /usr/sbin/lsof -w -a -d ${MEMBERS_FD} -Fpa ${MEMBERS_FILE} | awk '/^p/ { pid = substr($0, 2) } /^au/ { print pid }'
  fi
}

signal_all() {
  for pid in $(marked | sort -u); do
    [ "$pid" = $$ ] || [ "$pid" = "$PPID" ] || [ "$pid" = "$watchdog" ] || kill -s "$1" "$pid"
  done
  kill -s "$1" 0
}

clear_up() {
  signal_all TERM
  sleep ${GRACE_MS / 1000}
  signal_all KILL
}

run() {
  # Unlike an ignored signal, a caught one is back to its default in the program.
  trap : HUP INT QUIT TERM
  (
    exec <input >&3 2>&4
    ${CLOSE_LOCKS}
    cd "$deskmoot_cwd" || exit 126
    export PWD
    unset OLDPWD
    exec "$@"
  )
  echo $? >>ending
}

relay() {
  exec 3<&0
  PATH=/usr/bin:/bin:$PATH
  { cat <&3; [ $? != 1 ] || : >spilt; } >>"$1" &
}

trap '' HUP INT QUIT TERM
(
  ${CLOSE_LOCKS}
  PATH=/usr/bin:/bin:$PATH
  trap 'kill -s KILL $!; wait; exit' USR1
  sleep "$deskmoot_seconds" &
  wait $! || exit

  trap '' USR1
  kill -0 $$ && echo timeout >>ending
  followed && sleep ${GRACE_MS / 1000}
  watchdog=$(exec /bin/sh -c 'echo $PPID')
  clear_up
) &

[ -s ending ] || (
  ${CLOSE_LOCKS}
  case $deskmoot_route in
    direct) run "$@" 3>>stdout 4>>stderr ;;
    merged) run "$@" 3>&1 4>&1 | relay stdout ;;
    piped) { run "$@" 4>&1 | relay stderr; } 3>&1 | relay stdout ;;
  esac
)

kill -s USR1 $!
wait
PATH=/usr/bin:/bin:$PATH watchdog=
followed || clear_up
`;
