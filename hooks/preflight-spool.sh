# shellcheck shell=bash disable=SC2034,SC2154
# Part of preflight.sh: a large payload goes to a private file, which lives as long as the call.

one_over_the_limit=67108865
umask 077
trap 'command -p rm -f "$state/spool/$id" <&- >&- 2>&- 3>&- &' EXIT
[[ -d $state/spool ]] || command -p mkdir -p "$state/spool"
if ! printf %s "$payload" >"$state/spool/$id"; then
  # The disk is full or read-only, so memory must do. It is slower, and as right.
  payload+=$(command -p head -c $((one_over_the_limit - ${#payload})))
elif command -p head -c $one_over_the_limit >>"$state/spool/$id"; then
  spool=spooled
else
  status='=unreadable' err="the hook payload does not fit in $state/spool: the disk is full"
fi
