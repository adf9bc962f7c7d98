# shellcheck shell=bash disable=SC2034,SC2154
# Gemini CLI's part of hooks/preflight-fault.sh. It goes by the exit code and stderr.
case $tool in
  run_shell_command) tool=Bash ;;
  read_file | read_many_files) tool=Read ;;
  write_file) tool=Write ;;
  replace) tool=Edit ;;
  grep_search) tool=Grep ;;
  glob) tool=Glob ;;
  web_fetch) tool=WebFetch ;;
  google_web_search) tool=WebSearch ;;
  invoke_agent) tool=Agent ;;
  activate_skill) tool=Skill ;;
  complete_task) tool=SubagentHandback ;;
  "mcp_${server}_"*) tool=$ledger${tool#"mcp_${server}_"} ;;
  mcp_*) tool=mcp__${tool#mcp_} ;;
esac
