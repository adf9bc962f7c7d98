#!/usr/bin/env bash
# Finds a suitable Python and hands over to the installer. See ./install.sh --help.
set -euo pipefail

here=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")" && pwd)
suitable='
import sqlite3, sys, venv
assert sys.version_info >= (3, 11)
sqlite3.connect(":memory:").execute("CREATE VIRTUAL TABLE probe USING fts5(text)")'
installer='
import sys
sys.path.insert(0, sys.argv.pop(1))
from ledger_gate.install.command import main
main(sys.argv[1:])'
system_folders=/usr/bin:/usr/local/bin:/opt/homebrew/bin
search_path=$PATH:$system_folders:$HOME/.local/bin:$HOME/.cargo/bin
uv=$(PATH=$search_path type -P uv) || uv=''
borrowed=''

uv_python() {
  [[ $uv ]] && UV_PYTHON_PREFERENCE=only-managed UV_PYTHON_INSTALL_BIN=0 UV_NO_CACHE=1 \
    "$uv" --directory / python "$@"
}

candidates() {
  if [[ ${LEDGER_GATE_PYTHON-} ]]; then
    echo "$LEDGER_GATE_PYTHON"
    return
  fi
  PATH=$search_path type -aP python3 python3.{14..11} python3.15 python || true
  printf '%s\n' "${PYENV_ROOT:-$HOME/.pyenv}"/versions/3.*/bin/python3
  uv_python find --system '>=3.11' 2>/dev/null || true
}

# One that brings its own pip is preferred, as it saves a download.
find_python() {
  local found needs
  found=$(candidates)
  for needs in "$suitable; import ensurepip" "$suitable"; do
    while IFS= read -r python; do
      "$python" -I -c "$needs" </dev/null >/dev/null 2>&1 && return
    done <<<"$found"
  done
  return 1
}

command_that_gets_python() {
  local system
  # shellcheck source=/dev/null
  system=$(. /etc/os-release && echo "${ID-} ${VERSION_ID-}") || system=''
  case $system in
    'debian 1'[2-9] | 'ubuntu 2'[4-9].*) echo 'sudo apt-get update && sudo apt-get install python3 python3-venv' ;;
    'fedora '* | 'rhel '[89]* | 'rocky '[89]* | 'almalinux '[89]* | 'amzn 2023') echo 'sudo dnf install python3.12' ;;
    'arch '*) echo 'sudo pacman -S python' ;;
    *)
      if type -P brew >/dev/null; then
        echo 'brew install python@3.13'
      elif type -P curl >/dev/null; then
        echo 'curl -LsSf https://astral.sh/uv/install.sh | sh'
      else
        echo 'wget -qO- https://astral.sh/uv/install.sh | sh'
      fi
      ;;
  esac
}

fetch_python() {
  [[ $uv ]] || return
  if [[ " $* " != *' --apply '* ]]; then # only an install leaves a Python behind
    borrowed=$(mktemp -d) || return
    export UV_PYTHON_INSTALL_DIR=$borrowed
    trap 'rm -rf "$borrowed"' EXIT
  fi
  echo 'No Python 3.11 or later is here, so uv fetches one.' >&2
  uv_python install 3.13 >&2 && find_python
}

if ! find_python; then
  needs="ledger-gate needs Python 3.11 or later, with SQLite's FTS5."
  if [[ ${LEDGER_GATE_PYTHON-} ]]; then
    echo "$needs LEDGER_GATE_PYTHON names $LEDGER_GATE_PYTHON, which is not one. Unset it." >&2
    exit 1
  elif ! fetch_python "$@"; then
    printf '%s Run this, and then try again:\n\n    %s\n' "$needs" "$(command_that_gets_python 2>/dev/null)" >&2
    exit 1
  fi
fi
run=("$python" -I -B -X utf8 -c "$installer" "$here/lib" "$@")
[[ $borrowed ]] || exec "${run[@]}"
"${run[@]}"
