# shellcheck shell=bash disable=SC2154
# OpenCode's part of hooks/preflight-fault.sh. Our plugin goes by the exit code and stderr.
case $tool in
  bash) tool=Bash ;;
  read) tool=Read ;;
  write) tool=Write ;;
  edit | apply_patch) tool=Edit ;;
  grep) tool=Grep ;;
  glob) tool=Glob ;;
  webfetch) tool=WebFetch ;;
  websearch) tool=WebSearch ;;
  task) tool=Agent ;;
  skill) tool=Skill ;;
  "${server}_"*) tool=$ledger${tool#"${server}_"} ;;
  *_*) tool=mcp__$tool ;;
esac
