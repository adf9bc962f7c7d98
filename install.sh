#!/usr/bin/env bash
# Finds a suitable Python and hands over to the installer. See ./install.sh --help.
set -euo pipefail

here=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")" && pwd)
suitable='
import sqlite3, sys
assert sys.version_info >= (3, 11)
sqlite3.connect(":memory:").execute("CREATE VIRTUAL TABLE probe USING fts5(text)")'
installer='
import sys
sys.path.insert(0, sys.argv.pop(1))
from ledger_gate.install.command import main
main(sys.argv[1:])'

candidates=(python3 python3.{14..11} python3.15 /usr/bin/python3)
[[ -z ${LEDGER_GATE_PYTHON-} ]] || candidates=("$LEDGER_GATE_PYTHON")
for python in "${candidates[@]}"; do
  if "$python" -I -c "$suitable" >/dev/null 2>&1; then
    exec "$python" -I -B -X utf8 -c "$installer" "$here/lib" "$@"
  fi
done
echo "ledger-gate needs Python 3.11 or later, with SQLite's FTS5. Tried: ${candidates[*]}." >&2
echo "Install one, or name yours in LEDGER_GATE_PYTHON." >&2
exit 1
