# shellcheck shell=bash
# Stands in for the plugin's MCP server while that is being built: the client gives up on a server
# that takes 30 seconds to start, and remembers it. The first tool call waits for the build.

field() {
  local pattern="\"$1\": *(\"[^\"]*\"|[0-9]+)"
  [[ $request =~ $pattern ]] && echo "${BASH_REMATCH[1]}"
}

reply() {
  printf '{"jsonrpc": "2.0", "id": %s, %s}\n' "$id" "$1"
}

# Takes the pid of the build, and the server's command.
stand_in() {
  local build=$1 opening='' tools
  shift
  while IFS= read -r request; do
    id=$(field id) || continue
    case $(field method) in
      '"initialize"')
        opening=$request
        reply "\"result\": {\"protocolVersion\": $(field protocolVersion), \"capabilities\": {\"tools\": {}}, \"serverInfo\": {\"name\": \"mot-ledger\", \"version\": \"plugin\"}}"
        ;;
      '"tools/list"')
        tools=$(<"$CLAUDE_PLUGIN_ROOT/hooks/plugin-tools.json")
        reply "\"result\": ${tools//$'\n'/}"
        ;;
      '"tools/call"')
        wait "$build"
        [[ -x $1 ]] && hand_over "$@"
        reply '"result": {"isError": true, "content": [{"type": "text", "text": "The set-up of ledger-gate failed. Go on without its tools, and tell the user to read install.log in ~/.claude/plugins/data/ledger-gate-*/."}]}'
        ;;
      '"ping"') reply '"result": {}' ;;
      *) reply '"error": {"code": -32601, "message": "Method not found"}' ;;
    esac
  done
  exit 0
}

# The server takes this process's place, and is told the handshake again. Its answer to that is dropped.
hand_over() {
  exec 3<&0 4>&1
  exec "$@" < <(
    printf '%s\n' "$opening" '{"jsonrpc": "2.0", "method": "notifications/initialized"}' "$request"
    exec /bin/cat <&3 4>&-
  ) > >(read -r && exec /bin/cat >&4) 3<&- 4>&-
}
