"""Cursor's tools, and how its payloads differ from Claude Code's."""

import msgspec

from ledger_gate.clients.arguments import Arguments, Tool, apparent_action
from ledger_gate.clients.claude import tools, wire
from ledger_gate.clients.payloads import read_payload
from ledger_gate.core.actions import Action, Mcp, WriteFiles
from ledger_gate.core.events import Event, Kind

TOOLS = {
    "Shell": tools.TOOLS["Bash"],
    "Delete": Tool(lambda given: WriteFiles((), given.paths("file_path", "path")), "file_path"),
    **{name: tools.TOOLS[name] for name in ("Read", "Write", "Grep", "Task")},
}
_EVENTS = {kind.lower(): kind for kind in Kind} | {"beforesubmitprompt": Kind.PROMPT}


class _Payload(wire.Payload):
    conversation_id: str | None = None
    workspace_roots: list[str] | None = None


_decode = msgspec.json.Decoder(_Payload).decode


def parse(data: bytes, expected: tuple[Kind, ...], fallback_cwd: str = "") -> Event:
    sent = read_payload(_decode, data)
    sent.hook_event_name = _EVENTS.get((sent.hook_event_name or "").lower(), sent.hook_event_name)
    sent.session_id = sent.session_id or sent.conversation_id
    sent.cwd = sent.cwd or next(iter(sent.workspace_roots or ()), None)
    return wire.to_event(sent, expected, fallback_cwd, "cursor", action_of)


def action_of(tool: str, given: Arguments, server_source: str = "") -> Action:
    if known := TOOLS.get(tool):
        return known.action(given)
    if (name := tool.removeprefix("MCP:")) != tool:  # it does not say which server
        return Mcp("", name, given.fields, seems=apparent_action(name, given, is_mcp=True))
    return tools.action_of(tool, given, server_source)
