# shellcheck shell=bash disable=SC2034,SC2154
# Codex's part of hooks/preflight-fault.sh: its tools' names in the users' vocabulary.

case $tool in
  "mcp__${server//-/_}__"*) tool=$ledger${tool##*__} ;;
  apply_patch) tool=Edit ;;
  view_image) tool=Read ;;
  *spawn_agent) tool=Agent ;;
esac
