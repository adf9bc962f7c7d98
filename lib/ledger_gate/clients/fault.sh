# shellcheck shell=bash disable=SC1090,SC2034,SC2154
# Part of hooks/preflight-fault.sh: which client sent the call, as registry.py would tell.

wired_for=claude
[[ $hook == *@* ]] && wired_for=${hook#*@}
client=$wired_for
[[ ${payload:0:16384} == *'"cursor_version"'* ]] && client=cursor has_ledger=''
[[ -r $clients/$wired_for/fault.sh ]] && . "$clients/$wired_for/fault.sh"
