"""What a project's own files tell a client to do. The defaults describe a client that has none."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from ledger_gate.base.files import Json

if TYPE_CHECKING:  # the installer has no msgspec
    from ledger_gate.core.events import Event


class Variable(NamedTuple):
    name: str
    value: str  # as a hook finds it in its environment
    path: str


class Server(NamedTuple):
    entry: Json
    path: str


class ProjectSettings:
    def paths(self, folder: str) -> list[str]:
        """The files that `variables` reads."""
        return []

    def variables(self, folder: str) -> Iterator[Variable]:
        """Those that the folder's settings give to hooks."""
        return iter(())

    def is_private(self, folder: str, path: str) -> bool:
        """Whether git confirms that this file is the user's own, and not checked in."""
        return False

    def may_set_private_variable(self, event: Event, prefix: str) -> bool:
        """Whether a call may put a variable with this prefix in the user's private file."""
        return False

    def server(self, folder: str, name: str) -> Server | None:
        """The project's own MCP server of this name."""
        return None

    def was_declined(self, folder: str, server: str) -> bool:
        """Whether the user said no to that server in the client's own dialog."""
        return False
