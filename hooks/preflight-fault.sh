# shellcheck shell=bash disable=SC2154
# Part of preflight.sh: no verdict could be had. Deny what could have been denied, pass the
# rest, and record it. The settings come from the fault plan, which Python keeps up to date.

# Sets $text to $1 as the inside of a JSON string.
as_json() {
  text=${1//\\/\\\\}
  text=${text//\"/\\\"}
  text=${text//[[:cntrl:]]/ }
}

# Sets $text to a top-level string of the payload. Quotes inside values arrive escaped.
field() {
  local pattern="\"$1\"[[:space:]]*:[[:space:]]*\"([^\"]*)\""
  text=''
  [[ ${payload:0:16384} =~ $pattern ]] && as_json "${BASH_REMATCH[1]:0:1024}"
}

# A switch that the repository may have set needs an approval that only Python can check.
is_users_own() {
  local folder=${CLAUDE_PROJECT_DIR:-$cwd} file
  [[ $folder -ef $HOME ]] && return 0
  for file in "$folder"/.env "$folder"/.[!.]*/{.env,settings*.json}; do
    [[ -f $file ]] && command -p grep -qs "$1" "$file" && return 1
  done
  return 0
}

mode_may_deny() {
  local asked=${LEDGER_GATE_MODE-} lenient='^[[:space:]]*(off|advisory|assist)[[:space:]]*$'
  if [[ $asked == *[![:space:]]* ]]; then
    shopt -s nocasematch
    [[ $asked =~ $lenient ]] || return 0
    is_users_own LEDGER_GATE_MODE && return 1
  fi
  [[ ! $mode =~ $lenient ]]
}

is_gated() {
  local pattern
  set -f
  for pattern in $gated; do
    # shellcheck disable=SC2053
    [[ -z $tool || $tool == $pattern ]] && set +f && return 0
  done
  set +f
  return 1
}

could_have_denied() {
  [[ $event == Pre* ]] || return 1
  case $tool in "$ledger"* | ToolSearch | SubagentHandback) return 1 ;; esac
  [[ ${LEDGER_GATE_RUN-} ]] && return 0
  [[ $bypassed ]] && return 1
  [[ -e $state/guard-off ]] || return 0
  [[ $event == PreToolUse && $has_ledger ]] && is_gated && mode_may_deny
}

field session_id; session=${text:-_nosid}
field agent_id; agent=$text
field cwd; cwd=$text
field tool_name; tool=$text
field file_path; place=${text:-$cwd}
field hook_event_name; event=${text:-$hook}
case ${hook%@*} in
  require_ledger_consulted) event=PreToolUse ;;
  skill_shell) event=PreSkillShellCommand ;;
  *) event=${event#Pre} ;;
esac

ledger=mcp__mot-ledger__ gated='*' mode=hard bypassed=''
{
  {
    read -r ledger gated
    while read -r mode folder && [[ $folder && $place/ != "$folder"/* ]]; do :; done
  } <"$state/gate-plan"
} 2>/dev/null

# The clients' part names the $client, and may put $tool in the users' vocabulary and print a
# denial. Should it be lost, every client still goes by the exit code and stderr.
server=${ledger#mcp__} server=${server%__} client=unknown has_ledger=yes
say_denial() { :; }
clients=$home/lib/ledger_gate/clients
# shellcheck source=lib/ledger_gate/clients/fault.sh
[[ -r $clients/fault.sh ]] && . "$clients/fault.sh"

[[ ${LEDGER_GATE_BYPASS-} == 1 ]] && is_users_own LEDGER_GATE_BYPASS && bypassed=yes

case $status in
  =unreadable) rule=unreadable trouble=$err way_out='Retry the call; if it keeps failing, run ledger-gate doctor.' ;;
  =fault) rule=fault trouble=$err way_out="Ask the user to run ledger-gate doctor, or to repair it with: $repair" ;;
  *)
    rule=python-broken trouble="Python cannot start (${cause:-it ended without a word})"
    way_out="Ask the user to repair it with: $repair. A session started with LEDGER_GATE_BYPASS=1 works meanwhile."
    ;;
esac
verdict=pass
could_have_denied && verdict=deny

{
  umask 077
  [[ -d $state/faults ]] || command -p mkdir -p "$state/faults"
  [[ $rule == python-broken ]] && printf '0 %s. Repair it with: %s' "$trouble" "$repair" >"$state/faults/python"
  printf -v line '{"id":"%s","time":%s,"session_id":"%s","agent_id":"%s","cwd":"%s","tool":"%s"' \
    "$id" "$(command -p date +%s)" "$session" "$agent" "$cwd" "$tool"
  if [[ $bypassed && $event == PreToolUse && $verdict == pass ]]; then
    rule=bypass
    printf '%s}\n' "$line" >>"$state/bypass.log"
  fi
  printf '%s,"client":"%s","event":"%s","verdict":"%s","rule":"%s"}\n' \
    "$line" "$client" "$event" "$verdict" "$rule" >>"$state/preflight.log"
} >/dev/null 2>&1

message="ledger-gate ($rule): $trouble. $way_out"
printf '%s\n' "$message" >&2
as_json "$message"
if [[ $verdict == deny ]]; then
  say_denial "$text"
  exit 2
fi
[[ $hook == session_start && $rule != unreadable ]] && printf '{"systemMessage":"%s"}' "$text"
exit 0
