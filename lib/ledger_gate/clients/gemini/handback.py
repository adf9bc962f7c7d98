"""Gemini CLI has no subagent events. A subagent's last call, `complete_task`, is its stop."""

from typing import Any

import msgspec
from msgspec.structs import replace

from ledger_gate.clients.gemini import chats
from ledger_gate.core.events import Event, Kind

_MAY_WRITE = (chats.DELEGATE, "run_shell_command", "write_file", "replace")


def as_stop(call: Event) -> Event:
    """It has no type, and so goes unchecked, if the changes may be those of a call beside it."""
    stop = Event(kind=Kind.SUBAGENT_STOP, client=call.client, session_id=call.session_id)
    stop = replace(stop, agent_id="unknown", cwd=call.cwd, transcript_path=call.transcript_path)
    parent = next(chats.latest_replies(call), chats.Line())
    match [each for each in parent.tool_calls if each.name in _MAY_WRITE]:
        case [chats.Call(name=chats.DELEGATE) as delegation]:
            return replace(
                stop,
                agent_id=delegation.id,
                tool_use_id=delegation.id,
                agent_type=str(delegation.args.get("agent_name", "")),
                prompt=str(delegation.args.get("prompt", "")),
                last_message=_report(call.tool_input),
            )
    return stop


def _report(given: Any) -> str:
    """An agent's definition names the field that holds it, and may nest it."""
    while isinstance(given, dict) and len(given) == 1:
        [given] = given.values()
    return given if isinstance(given, str) else msgspec.json.encode(given).decode()
