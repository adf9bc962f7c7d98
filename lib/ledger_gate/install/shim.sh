#!/bin/sh
# Written by the ledger-gate installer.
home='' state='' repair='' plugin='' leading=''

python=$home/venv/bin/python
is_broken() {
  [ -x "$python" ] || return 0
  # Only when there is reason to doubt, as a second start would slow every command.
  [ "$1" = doctor ] || [ -e "$state/faults/python" ] || return 1
  ! "$python" -I -c 'import ledger_gate.cli.main, ledger_gate.pipeline' 2>/dev/null
}
is_broken "$1" || exec "$python" -I -X utf8 -m ledger_gate ${leading:+"$leading"} "$@"

if [ "$plugin" ] && [ ! -e "$home" ]; then
  printf 'ledger-gate: the plugin was removed, so you can delete %s\n' "$0" >&2
  exit 1
fi

cause=$(cut -c3- "$state/faults/python" 2>/dev/null | tr -d '\000-\037')
cause=${cause:-"Python cannot start. Repair it with: $repair"}
case " $* " in
  ' health'*' --line '*) echo 'gate degraded: Python cannot start' && exit 0 ;;
  *' --json '*)
    text=$(printf %s "$cause" | sed 's/[\\"]/\\&/g')
    printf '{"status":"degraded","summary":"%s","faults":[{"name":"python","cause":"%s"}]}\n' "$text" "$text"
    ;;
  ' health '* | ' status '* | ' doctor '*) printf 'degraded: %s\n' "$cause" ;;
  *) printf 'ledger-gate: %s\n' "$cause" >&2 ;;
esac
exit 1
