# shellcheck shell=bash disable=SC2034,SC2154
# Part of preflight.sh: the same call, decided by a Python entrypoint within $1 seconds.

set +o posix # a project's POSIXLY_CORRECT would take process substitution away
SECONDS=0 deadline=$1

ask_python() {
  exec 3< <(
    exec "$home/venv/bin/python" -I -X utf8 "$home/hooks/${hook%@*}.py" "$id" "$spool" "$daemon" \
      "$pid" "$1" "$hook" 2>&1 3>&- < <(exec 2>&- 3>&-; [[ $spool ]] || printf %s "$payload")
  )
  python_pid=$!
  receive "$1" && return
  if ((SECONDS >= deadline)); then
    kill -KILL "$python_pid"
    cause="no answer within $deadline seconds"
  fi
  return 1
} 2>/dev/null

if [[ -z $status || $status == '=own' ]] && ! ask_python "$deadline" && ((SECONDS < deadline)); then
  # A truncated bytecode cache stops Python for good, and is cheap to make again.
  command -p find "$home" -name __pycache__ -prune -exec rm -rf {} + 2>/dev/null
  ask_python $((SECONDS < deadline ? deadline - SECONDS : 1))
fi
relay
