"""The adapters by name. Each is loaded when it is first needed."""

from __future__ import annotations

import os
from functools import cache
from typing import TYPE_CHECKING

from ledger_gate.base.errors import UserError
from ledger_gate.base.paths import folders

if TYPE_CHECKING:
    from ledger_gate.base.paths import UserFolders
    from ledger_gate.clients.protocol import Client
    from ledger_gate.clients.wiring import Wiring
    from ledger_gate.core.events import Event, Kind

DEFAULT = "claude"
_served: Client | None = None


def _claude() -> Client:
    from ledger_gate.clients.claude.adapter import ClaudeCode

    return ClaudeCode()


def _cursor() -> Client:
    from ledger_gate.clients.cursor.adapter import Cursor

    return Cursor()


def _codex() -> Client:
    from ledger_gate.clients.codex.adapter import Codex

    return Codex()


def _copilot() -> Client:
    from ledger_gate.clients.copilot.adapter import Copilot

    return Copilot()


def _gemini() -> Client:
    from ledger_gate.clients.gemini.adapter import Gemini

    return Gemini()


def _opencode() -> Client:
    from ledger_gate.clients.opencode.adapter import OpenCode

    return OpenCode()


_ADAPTERS = {
    "claude": _claude,
    "codex": _codex,
    "copilot": _copilot,
    "cursor": _cursor,
    "gemini": _gemini,
    "opencode": _opencode,
}
# Clients that run Claude Code's hooks: the field that their payloads have, and those they lack.
_GUESTS = {"cursor": ["cursor_version"], "copilot": ["timestamp", "permission_mode", "tool_use_id"]}


@cache
def get(name: str = DEFAULT) -> Client:
    if name not in _ADAPTERS:
        raise UserError(f"unknown client {name!r}; choose from {', '.join(_ADAPTERS)}")
    return _ADAPTERS[name]()


def every() -> list[Client]:
    return [get(name) for name in _ADAPTERS]


def wiring(name: str, user: UserFolders) -> Wiring:
    if (found := get(name).wiring(user)) is None:
        raise UserError(f"{get(name).title} has no wiring of its own: it runs another's hooks.")
    return found


def wirable(user: UserFolders) -> list[Client]:
    return [client for client in every() if client.wiring(user)]


def folder_variables() -> list[str]:
    return [name for client in every() for name in client.folder_variables]


def parse(
    payload: bytes, expected: tuple[Kind, ...], fallback_cwd: str = "", wired_for: str = DEFAULT
) -> Event:
    """Read a hook's payload with the adapter of the client that sent it."""
    from ledger_gate.clients.payloads import has_field

    sender = wired_for
    for name, (mark, *lacked) in _GUESTS.items() if wired_for == DEFAULT else ():
        if has_field(payload, mark) and not any(has_field(payload, each) for each in lacked):
            sender = name
            break
    return get(sender).parse(payload, expected, fallback_cwd)


def is_second_hook(event: Event, wired_for: str) -> bool:
    """Whether a client that has hooks of its own also ran another's, for the same call."""
    if event.client == wired_for:
        return False
    from ledger_gate.clients.receipt import wired_clients

    user = folders().user
    if event.client not in wired_clients(user):
        return False
    return not any(wiring(event.client, user).lost_hooks(user.active_home, exactly=False))


def started_by_agent() -> bool:
    return any(client.is_agents_shell() for client in every())


def serve(name: str) -> None:
    """Note that this process is the MCP server of this client, whatever its environment says."""
    global _served
    _served = get(name)


def caller() -> Client:
    """The client that this process works for."""
    shells = (client for client in every() if client.has_ledger and client.is_agents_shell())
    return _served or next(shells, get())


def session_folder() -> str:
    """Where the session that started this process began, or else the working directory."""
    return caller().session_folder() or os.getcwd()
