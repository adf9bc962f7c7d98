# shellcheck shell=bash disable=SC2034,SC2154
# Copilot CLI's part of hooks/preflight-fault.sh. It shows the model no reason but this one.

[[ $tool == "$server"-* ]] && tool=$ledger${tool#"$server"-}
[[ $tool == *-* && $tool != mcp__* ]] && tool=mcp__${tool%-*}__${tool##*-}

say_denial() {
  printf '{"permissionDecision":"deny","permissionDecisionReason":"%s"}' "$1"
}
