"""What a condition can ask about one action of one call."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from ledger_gate.effects.analysis import Analysis
from ledger_gate.effects.model import Command, Effect
from ledger_gate.effects.shell import marks
from ledger_gate.guard.fingerprint import FIELD, Fingerprint, fingerprint_of

if TYPE_CHECKING:
    from ledger_gate.guard.consequences.work import Stakes

Restorable = Callable[[str], bool | None]  # see `Stakes.is_restorable`
ALIASES = {"command": "cmd", "file_path": "path", "notebook_path": "path"}


class CallFacts:
    """Shared by all actions of a call, so that nothing long is searched twice."""

    def __init__(
        self,
        analysis: Analysis,
        recorded: Fingerprint | None = None,
        is_restorable: Restorable | None = None,
    ) -> None:
        self.analysis, self._recorded = analysis, recorded
        self.is_restorable = is_restorable or (lambda _: None)
        self.stakes: dict[Command, Stakes] = {}
        self.event, self.around, self.command = analysis.event, analysis.around, analysis.command
        self.answers: dict[tuple[object, object], bool] = {}
        self.losses: dict[tuple[str, str, bool, Command], str] = {}

    @cached_property
    def fingerprint(self) -> Fingerprint:
        return self._recorded or fingerprint_of(self.analysis)

    @cached_property
    def inputs(self) -> list[str]:
        return list(_texts(self.event.tool_input))

    def input(self, field: str) -> list[str]:
        value: object = self.event.tool_input
        for key in field.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        return list(_texts(value))


class Facts:
    """When `narrow`, `cmd` is only the action's own command and not also the whole call."""

    __slots__ = ("action", "around", "call", "command", "narrow")

    def __init__(self, call: CallFacts, action: Effect, narrow: bool = False) -> None:
        self.call, self.action, self.narrow = call, action, narrow
        self.command = action.command
        self.around = call.around

    def values(self, field: str) -> list[str]:
        derived = FIELDS.get(field)
        return (derived(self) if derived else []) or self.call.input(field)

    def everything(self) -> list[str]:
        own = _commands(self) if self.call.command is not None else []
        return own if self.narrow and own else own + self.call.inputs


def _commands(facts: Facts) -> list[str]:
    whole = facts.call.command
    if whole is None:
        return facts.call.input("command")
    command = facts.command
    own = [command.source, command.text] if command.program else [command.source]
    return own if facts.narrow else [*own, whole, whole.strip()]


def _paths(facts: Facts) -> list[str]:
    action, around = facts.action, facts.around
    return [*around.forms(action), *around.relative_forms(action)] if action.path else []


def _folders(facts: Facts) -> list[str]:
    """Absolute, where its links lead, and from the top of its project."""
    real = facts.around.real(facts.command.cwd)
    project = facts.around.repos.project(real)
    inner = real[len(project.root) + 1 :] if project else ""
    return [facts.command.cwd, real, inner] if inner else [facts.command.cwd, real]


def _branches(facts: Facts) -> list[str]:
    if facts.call.command is None and (given := facts.call.input("branch")):
        return given
    names = facts.command.branches or ["HEAD"]
    here = stakes_of(facts).steps.branches(facts.command.cwd) if "HEAD" in names else []
    return [name for name in (*names, *here) if name not in ("", "HEAD")]


def stakes_of(facts: Facts) -> "Stakes":
    from ledger_gate.guard.consequences.steps import Steps
    from ledger_gate.guard.consequences.work import Stakes

    call, command = facts.call, facts.command
    if command not in call.stakes:
        earlier = [e for e in call.analysis.before(facts.action) if e.command is not command]
        steps = Steps(call.around, earlier, call.analysis.call.source[: command.start])
        call.stakes[command] = Stakes(call.around, steps, call.is_restorable)
    return call.stakes[command]


def _loss(facts: Facts) -> list[str]:
    action = facts.action
    if action.kind not in ("delete", "write", "permit"):
        return []
    from ledger_gate.guard.consequences.removal import loss_of

    key = action.path, action.written, action.recursive, action.command
    if key not in facts.call.losses:
        facts.call.losses[key] = loss_of(stakes_of(facts), action)
    return [facts.call.losses[key]]


FIELDS: dict[str, Callable[[Facts], list[str]]] = {
    "cmd": _commands,
    "path": _paths,
    "branch": _branches,
    "loss": _loss,
    FIELD: lambda facts: [facts.call.fingerprint.digest],
    "tool": lambda facts: [facts.call.event.tool],
    "cwd": _folders,
    "program": lambda facts: [facts.command.program] if facts.command.program else [],
    "statement": lambda f: [marks.replaced(f.action.text)] if f.action.kind == "query" else [],
}


def _texts(value: object) -> Iterator[str]:
    waiting = [value]
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict):
            waiting += value.values()
        elif isinstance(value, list):
            waiting += value
        elif value is not None:
            yield str(value).lower() if isinstance(value, bool) else str(value)
