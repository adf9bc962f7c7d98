# shellcheck shell=bash disable=SC2154
# Claude Code's part of hooks/preflight-fault.sh, and that of the clients which run its hooks.

say_denial() {
  [[ $event == PreToolUse ]] &&
    printf '{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":"%s"}}' "$1"
}
