"""What the agent of a run may do. Whatever is not allowed here is refused."""

import os
from dataclasses import dataclass
from pathlib import Path

from governed_agents.files import is_inside
from governed_agents.results import Status
from governed_agents.runs.context import Effect, RunContext
from governed_agents.runs.tool_kinds import kind_of

_VERBS = {"read": "read", "list": "read", "write": "write", "delete": "delete"}
_SHELL_VERBS = ("", "run", "execute")
# Programs whose every effect on files can be read from their arguments.
PLAIN_PROGRAMS = {
    *("[", "basename", "cat", "cd", "cmp", "comm", "cp", "cut", "diff", "dirname", "echo"),
    *("false", "find", "grep", "head", "jq", "ls", "mkdir", "mv", "printf", "pwd", "rm", "rmdir"),
    *("seq", "sleep", "sort", "tail", "tee", "test", "touch", "tr", "true", "wc"),
}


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
    try:
        refusal = _refusal(tool_name, action, context)
    except (OSError, ValueError) as error:
        refusal = f"the path cannot be checked: {error}"
    return PermissionResult(not refusal, refusal)


def _refusal(tool_name: str, action: str, context: RunContext) -> str:
    kind, tools = kind_of(tool_name), context.config.tools
    if kind is None:
        return "" if tool_name in tools.allow else f"{tool_name} is not a tool of this run"
    if kind in ("shell", "web", "subagents") and not getattr(tools, kind):
        return f"{kind} is off in this run (tools.{kind})"
    if kind == "memory" and context.config.memory.write_mode == "off" and action != "read":
        return "memory writes are off in this run (memory.write_mode)"
    if kind == "shell":
        return _shell_refusal(tool_name, action, context)
    if kind == "filesystem":
        verb, _, path = action.partition(" ")
        if verb not in _VERBS:
            return f"`{verb}` is not read, write or delete"
        return _path_refusal(_VERBS[verb], path, context)
    if kind not in _VERBS:
        return ""
    if action in _VERBS:
        return _path_refusal(kind, "", context) or _path_refusal(_VERBS[action], "", context)
    return _path_refusal(kind, action, context)


def _shell_refusal(tool_name: str, command: str, context: RunContext) -> str:
    if command in _SHELL_VERBS:
        return ""
    if context.shell_effects is None or tool_name == "PowerShell":
        return "nothing here can tell what the command would do"
    refusals = (_effect_refusal(effect, context) for effect in context.shell_effects(command))
    return next(filter(None, refusals), "")


def _effect_refusal(effect: Effect, context: RunContext) -> str:
    if effect.kind in _VERBS:
        return _path_refusal(effect.kind, effect.subject, context)
    if effect.kind != "run":
        return f"what the command would do cannot be told: {effect.subject}"
    if effect.subject in PLAIN_PROGRAMS or effect.subject in context.config.tools.programs:
        return ""
    return f"`{effect.subject}` could write anywhere, and is not in tools.programs"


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
