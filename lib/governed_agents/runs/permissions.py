"""What the agent of a run may do. Whatever is not allowed here is refused."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from governed_agents.files import is_inside
from governed_agents.results import Status
from governed_agents.runs.context import RunContext
from governed_agents.runs.tool_kinds import kind_of

_VERBS = {"read": "read", "list": "read", "write": "write", "delete": "delete"}
_SHELL_VERBS = ("", "run", "execute")
# Programs whose every effect on files can be read from their arguments.
PLAIN_PROGRAMS = {
    *("[", "basename", "cat", "cd", "cmp", "comm", "cp", "cut", "diff", "dirname", "echo"),
    *("false", "find", "grep", "head", "jq", "ls", "mkdir", "mv", "printf", "pwd", "rm", "rmdir"),
    *("seq", "sleep", "sort", "tail", "tee", "test", "touch", "tr", "true", "wc"),
}


class Access(NamedTuple):
    """One thing that a call needs leave for."""

    # `read`, `write` or `delete` a path; `run` a program; use the `shell`, the `web`, `subagents`,
    # `memory` or another `tool`; or something `unknown`.
    kind: str
    subject: str = ""


@dataclass(frozen=True)
class PermissionResult:
    allowed: bool
    reason: str = ""

    @property
    def status(self) -> Status:
        return Status.PASSED if self.allowed else Status.BLOCKED

    def __bool__(self) -> bool:
        return self.allowed


def check_tool_permission(tool_name: str, action: str, context: RunContext) -> PermissionResult:
    """`action` is the call's path or command, or a verb such as `write` to ask in general."""
    return check_accesses(_accesses_of(tool_name, action), context)


def check_accesses(accesses: Iterable[Access], context: RunContext) -> PermissionResult:
    try:
        refusal = next(filter(None, (_refusal(*each, context) for each in accesses)), "")
    except (OSError, ValueError) as error:
        refusal = f"the path cannot be checked: {error}"
    return PermissionResult(not refusal, refusal)


def _accesses_of(tool_name: str, action: str) -> Iterator[Access]:
    kind = kind_of(tool_name)
    if kind is None:
        yield Access("tool", tool_name)
    elif kind == "filesystem":
        verb, _, path = action.partition(" ")
        yield Access(_VERBS[verb], path) if verb in _VERBS else Access("unknown", action)
    elif kind in _VERBS and action in _VERBS:
        yield from (Access(kind), Access(_VERBS[action]))
    elif kind != "bookkeeping" and (kind, action) != ("memory", "read"):
        yield Access(kind, action)
    if kind == "shell" and action not in _SHELL_VERBS:
        yield Access("unknown", "this library cannot read shell commands")


def _refusal(kind: str, subject: str, context: RunContext) -> str:
    tools = context.config.tools
    match kind:
        case "read" | "write" | "delete":
            return _path_refusal(kind, subject, context)
        case "shell" | "web" | "subagents" if not getattr(tools, kind):
            return f"{kind} is off in this run (tools.{kind})"
        case "memory" if context.config.memory.write_mode == "off":
            return "memory writes are off in this run (memory.write_mode)"
        case "tool" if subject not in tools.allow:
            return f"{subject} is not a tool of this run"
        case "run" if subject not in PLAIN_PROGRAMS and subject not in tools.programs:
            return f"`{subject}` could write anywhere, and is not in tools.programs"
        case "shell" | "web" | "subagents" | "memory" | "tool" | "run":
            return ""
    return f"what the call would do cannot be told: {subject}"


def _path_refusal(verb: str, name: str, context: RunContext) -> str:
    if verb == "delete" and not context.config.tools.delete:
        return "delete is off in this run (tools.delete)"
    if not name:
        return ""
    folder = context.folder
    path = folder.path / os.path.expanduser(name)
    if not is_inside(path, folder.path):
        return f"{name} is outside this run's folder"
    if verb == "read":
        return ""
    # The two folders are compared unresolved, so that neither can be swapped for a link.
    real, root = Path(os.path.realpath(path)), Path(os.path.realpath(folder.path))
    writable = (root / folder.deliverables.name, root / folder.workspace.name)
    if not any(map(real.is_relative_to, writable)) or (verb == "delete" and real in writable):
        return f"{name} belongs to the run's records; write under deliverables/ or workspace/"
    if real.is_file() and real.stat().st_nlink > 1:
        return f"{name} is a hard link, so a change to it would land elsewhere too"
    return ""
