"""Reading a tool's input, and telling from it what a tool that no table lists would do."""

import os
import re
import shlex
from collections.abc import Callable
from typing import Any, NamedTuple

from ledger_gate.base.paths import expand_home
from ledger_gate.clients.payloads import UnreadablePayload
from ledger_gate.core.actions import Action, ReadFiles, Shell, WriteFiles

MOST_PATHS = 1000
_PATH_FIELDS = ("file_path", "filePath", "notebook_path", "path", "paths", "source", "destination")
_SHELL_WORDS = frozenset({"bash", "shell", "terminal", "command", "process", "exec"})
_WRITING_WORDS = frozenset({"write", "edit", "move", "create", "replace", "append", "patch"})
_DELETING_WORDS = frozenset({"delete", "remove"})


class Arguments(NamedTuple):
    fields: dict[str, Any]
    cwd: str

    def has(self, field: str) -> bool:
        return bool(self.fields.get(field))

    def text(self, field: str) -> str:
        value = self.fields.get(field)
        return value if isinstance(value, str) else ""

    def command(self) -> str | None:
        command = self.fields.get("command")
        if command is None or isinstance(command, str):
            return command
        raise UnreadablePayload("the hook payload has a wrong type: tool_input.command is not text")

    def paths(self, *fields: str) -> tuple[str, ...]:
        """The absolute paths in these fields, each of which holds one or a list."""
        found = []
        for value in filter(None, map(self.fields.get, fields)):
            for path in value[:MOST_PATHS] if isinstance(value, list) else (value,):
                if path and isinstance(path, str):
                    found.append(os.path.join(self.cwd, expand_home(path)))
        return tuple(found)

    def path(self, *fields: str) -> str | None:
        return next(iter(self.paths(*fields)), None)


class Tool(NamedTuple):
    action: Callable[[Arguments], Action]
    main_field: str = "query"  # the input that says what a call is about


def apparent_command(fields: dict[str, Any]) -> str:
    """The command that a tool's input carries, as a line or as a list of words."""
    command = fields.get("command") or fields.get("cmd")
    if isinstance(command, list):
        return shlex.join(map(str, command))
    return command if isinstance(command, str) else ""


def apparent_action(
    name: str, given: Arguments, is_mcp: bool = False
) -> Shell | ReadFiles | WriteFiles | None:
    """An MCP tool's `command` or `path` is often a remote service's, so its name must agree."""
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+", name)] or [""]
    command = apparent_command(given.fields)
    if command.replace("_", "").isalpha() and given.path(*_PATH_FIELDS):
        words = [*command.lower().split("_"), *words]  # a verb, such as an editor's `create`
    elif command and not (is_mcp and _SHELL_WORDS.isdisjoint(words)):
        return Shell(command)
    is_about_local_files = words[-1].startswith("file") and "repo" not in given.fields
    if not (paths := given.paths(*_PATH_FIELDS)) or (is_mcp and not is_about_local_files):
        return None
    if not _DELETING_WORDS.isdisjoint(words):
        return WriteFiles((), paths)
    if not _WRITING_WORDS.isdisjoint(words) or "content" in given.fields:
        return WriteFiles(paths)
    return ReadFiles(paths) if "read" in words or not is_mcp else None
