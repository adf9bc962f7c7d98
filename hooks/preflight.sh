#!/bin/bash -p
# Carries one hook call to the daemon, or else to a Python entrypoint, and relays the answer.
# It holds no policy and evaluates nothing that it reads. The usual call forks nothing, and
# bash parses only as far as it runs. Keep to bash 3.2, which macOS ships.
#
# usage: preflight.sh HOOK[@CLIENT] [SECONDS]

# The installer pins these, because a project's environment reaches hooks.
home='' state='' active='' repair=''

# A session that was open during an upgrade or a rollback still calls its old version.
if [[ ! $active -ef $home && -r $active/hooks/preflight.sh && -z ${3-} ]]; then
  # shellcheck source=/dev/null
  . "$active/hooks/preflight.sh" "$1" "${2-}" forwarded
fi

LC_ALL=C TMOUT=0 # lengths are in bytes, and no read gives up on its own
hook=$1 id=${EPOCHREALTIME-}-$$-$RANDOM$RANDOM payload='' spool='' daemon=down pid='' cause=''
case $BASH_VERSION in 3.* | 4.0*) count=-n ;; *) count=-N ;; esac
trap '' PIPE XFSZ

# Reads a frame from descriptor 3. Whatever else arrives is Python's last word.
receive() {
  out='' err=''
  while read -r -t "$1" status out_size err_size; do
    if [[ $status == =* ]]; then
      [[ $out_size == 0 ]] || IFS= read -r -d '' "$count" "$out_size" out || break
      [[ $err_size == 0 ]] || IFS= read -r -d '' "$count" "$err_size" err || break
      return 0
    fi
    cause="$status $out_size $err_size"
  done <&3
  status=''
  return 1
}

relay() {
  case $status in
    =pass) printf %s "$out" && exit 0 ;;
    =deny) printf %s "$out"; printf %s "$err" >&2; exit 2 ;;
  esac
}

{
  status=''
  read -r port pid version hello proof <"$state/daemon.endpoint" &&
    [[ $version == "${home##*/}" ]] && kill -0 "$pid" &&
    exec 3<>"/dev/tcp/127.0.0.1/$port" && printf %s "$hello" >&3 && daemon=mute

  # Past 16 KB a fork is cheaper than bash's own reading. No -t: it costs two calls a byte.
  # shellcheck source=hooks/preflight-spool.sh
  IFS= read -r -d '' "$count" 16384 payload && . "$home/hooks/preflight-spool.sh"

  # Nothing of the call is sent until the listener has proved that it is our daemon.
  # shellcheck disable=SC2229
  [[ $daemon == mute && -z $status ]] &&
    read -r -t 2 "$count" 16 answer <&3 && [[ $answer == "$proof" ]] &&
    printf '%s\0' "$id" "$hook" "$spool" "${LEDGER_GATE_MODE-}" "${LEDGER_GATE_BYPASS-}" \
      "${CLAUDE_PROJECT_DIR-}" "${LEDGER_GATE_RUN-}" "$payload" >&3 &&
    receive 4 && daemon=up
} 2>/dev/null
relay

# shellcheck source=hooks/preflight-python.sh
. "$home/hooks/preflight-python.sh" "${2:-20}"
# shellcheck source=hooks/preflight-fault.sh
. "$home/hooks/preflight-fault.sh"
