"""What our plugin sends: Claude Code's payloads, with OpenCode's own tools and inputs."""

from collections.abc import Iterable

import msgspec
from msgspec.structs import replace

from ledger_gate.base.files import Json
from ledger_gate.clients import mcp_names, patches
from ledger_gate.clients.arguments import Arguments
from ledger_gate.clients.claude import wire
from ledger_gate.clients.claude.tools import action_of
from ledger_gate.clients.opencode.tools import TWINS, mcp_prefix
from ledger_gate.clients.payloads import read_payload
from ledger_gate.core.actions import Shell
from ledger_gate.core.events import Event, Kind, Result


class _Payload(wire.Payload):
    servers: list[str] = msgspec.field(default_factory=list)
    exit: int | None = None  # none if the command was cut short


_decode = msgspec.json.Decoder(_Payload).decode


def parse(data: bytes, expected: tuple[Kind, ...], fallback_cwd: str = "") -> Event:
    sent = read_payload(_decode, data)
    if sent.tool_name:
        tool, given = in_vocabulary(sent.tool_name, sent.tool_input or {}, sent.servers)
        sent.tool_name, sent.tool_input = tool, given
        if tool == "Bash":
            sent.cwd = Arguments(given, sent.cwd or fallback_cwd).path("workdir") or sent.cwd
    event = wire.to_event(sent, expected, fallback_cwd, "opencode", action_of)
    if event.kind is Kind.AFTER_TOOL and isinstance(event.action, Shell) and sent.exit != 0:
        result = Result(event.result.text, sent.exit, interrupted=sent.exit is None)
        return replace(event, kind=Kind.TOOL_FAILED, result=result)
    return event


def in_vocabulary(tool: str, given: Json, servers: Iterable[str]) -> tuple[str, Json]:
    if tool in TWINS:
        return TWINS[tool].call(given)
    if tool == "apply_patch":
        return patches.as_call(str(given.get("patchText", "")))
    return mcp_names.in_vocabulary(tool, servers, mcp_prefix) or tool, given
