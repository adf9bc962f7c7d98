# shellcheck shell=bash
# The plugin's way in to the preflight and the MCP server. It builds the versioned home in the
# plugin's data folder when first needed, and stands aside where install.sh has wired the gate.

data=$CLAUDE_PLUGIN_DATA
wired=${data%/plugins/*}/hooks/ledger-gate
if [[ -d $wired ]]; then
  [[ $1 == mcp ]] || exit 0
  data=${wired%/*}
fi
server=("$data/ledger-gate/venv/bin/python" -I -X utf8 -m ledger_gate mcp)
manifest=$CLAUDE_PLUGIN_ROOT/.claude-plugin/plugin.json

is_built() {
  [[ -d $wired ]] && return
  # An update moves the plugin's folder. One from a local marketplace changes only its manifest.
  { IFS= read -r built_from <"$data/source"; } 2>/dev/null
  [[ $built_from == "$CLAUDE_PLUGIN_ROOT" && -x ${server[0]} && -f $data/manifest ]] &&
    [[ $(<"$data/manifest") == "$(<"$manifest")" ]]
}

build() (
  exec </dev/null >"$data/install.log" 2>&1
  # Away from the project, whose files and variables could choose the Python.
  cd / && unset LEDGER_GATE_PYTHON XDG_CACHE_HOME XDG_DATA_HOME "${!UV_@}" "${!PYENV_@}"
  PATH=/opt/homebrew/bin:/usr/local/bin:/usr/bin:/bin:$HOME/.local/bin:$HOME/.pyenv/shims
  "$BASH" -p "$CLAUDE_PLUGIN_ROOT/install.sh" --apply --plugin-data "$data" &&
    cat "$manifest" >"$data/manifest" &&
    echo "$CLAUDE_PLUGIN_ROOT" >"$data/source"
)

if [[ $1 == mcp ]]; then
  is_built && exec "${server[@]}"
  build >/dev/null 2>&1 &
  # shellcheck source=/dev/null
  . "$CLAUDE_PLUGIN_ROOT/hooks/plugin-handshake.sh"
  stand_in $! "${server[@]}"
elif [[ $1 == session_start ]]; then
  is_built || build # the session waits, so that its first call is guarded
fi

if [[ ! -L $data/ledger-gate ]]; then
  # Removing the plugin empties its folder, log and all, and open sessions still call its hooks.
  [[ $1 == session_start || ($1 == user_prompt_submit && -e $data/install.log) ]] || exit 0
  echo '{"systemMessage": "ledger-gate is not running: its set-up has not finished. Start a new' \
    'session; if this stays, see install.log in ~/.claude/plugins/data/ledger-gate-*/."}'
  exit 0
fi
# shellcheck source=/dev/null
. "$data/ledger-gate/hooks/preflight.sh" "$@"
