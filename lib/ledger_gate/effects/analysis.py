"""What a tool call would do, whichever tool it is."""

import os
import re
from itertools import takewhile
from typing import NamedTuple

from ledger_gate.clients.arguments import apparent_command
from ledger_gate.core import actions
from ledger_gate.core.context import Context
from ledger_gate.core.events import Event
from ledger_gate.effects.model import Command, Effect
from ledger_gate.effects.shell import marks
from ledger_gate.effects.shell.regex import run_of
from ledger_gate.effects.surroundings import Surroundings

_STARTS_AS_POWERSHELL = re.compile(r"(?:(?:if )?\(!?|\$\w+ = )?[A-Z][a-z]+-[A-Z]")
# One of several, as in `*.md,*.{js,ts}`.
_GLOB = re.compile(run_of(r"\{[^{}\s]*+\}|[^\s,]", may_be_empty=False))


class Analysis(NamedTuple):
    event: Event
    action: actions.Action | None  # for a tool that no adapter knows, what it seems to be
    around: Surroundings
    call: Command  # the call as a whole
    effects: list[Effect]  # at least one, so that a rule about the tool alone has one to match

    @property
    def command(self) -> str | None:
        return self.action.command if isinstance(self.action, actions.Shell) else None

    def before(self, effect: Effect) -> list[Effect]:
        """The effects that happen earlier."""
        return list(takewhile(lambda other: other is not effect, self.effects))

    def variables_of(self, effect: Effect) -> dict[str, str]:
        """Those that the call gives to a command: its own, and what was exported before it."""
        steps = self.before(effect) if "export" in self.call.source else []
        words = (w for e in steps if e.command.program == "export" for w in e.command.operands)
        exported = {
            name: value for name, is_set, value in (w.partition("=") for w in words) if is_set
        }
        return exported | effect.command.variables


def analysis_of(event: Event, context: Context) -> Analysis:
    """For `context.once`."""
    return analyse(event, Surroundings(event.cwd, context.environment.project_dir, context.repos))


def analyse(event: Event, around: Surroundings | None = None) -> Analysis:
    around = around or Surroundings(event.cwd)
    action, target = event.action, event.target or ""
    if isinstance(action, actions.Mcp | actions.Unknown):
        action = action.seems or action
    text = action.command if isinstance(action, actions.Shell) else target
    call = Command("", [], around.cwd, text, 0, len(text))
    effects = _effects(action, call, around) or [Effect("run", call, target, target)]
    return Analysis(event, action, around, call, effects)


def _effects(action: actions.Action | None, call: Command, around: Surroundings) -> list[Effect]:
    match action:
        case actions.Shell():
            return _of_shell(action, call, around)
        case actions.ReadFiles(paths):
            return [Effect("read", call, path, path) for path in paths]
        case actions.WriteFiles(paths, deleted):
            writes = [Effect("write", call, path, path) for path in paths]
            return writes + [Effect("delete", call, p, p, os.path.isdir(p)) for p in deleted]
        case actions.Search(reads_content=True):
            return _of_search(action, call)
        case actions.Upload(paths):
            reads = [Effect("read", call, path, path, os.path.isdir(path)) for path in paths]
            content = marks.SECRET if any(map(around.holds_secret, reads)) else marks.OUTPUT
            return [*reads, Effect("send", call, text=content)]
        case actions.Mcp():
            return _of_sql_tool(action, call) + _of_possible_command(action, around)
    return []


def _of_shell(action: actions.Shell, call: Command, around: Surroundings) -> list[Effect]:
    from ledger_gate.effects.shell.walk import Shell

    shell = Shell(call, around.home, around.holds_secret)
    if action.is_powershell or _is_only_powershell(call.source):
        from ledger_gate.effects.programs.powershell import follow

        return shell.follow(lambda shell, call: follow(shell, call, call.source))
    return shell.follow(lambda shell, call: shell.script(call, marks.replaced(call.source, "_")))


def _is_only_powershell(text: str) -> bool:
    """A line that starts with a cmdlet and that bash refuses, so that bash runs none of it."""
    if not _STARTS_AS_POWERSHELL.match(text) or "\n" in text:
        return False
    from ledger_gate.effects.shell.limits import Budget, TooComplex, Unclear
    from ledger_gate.effects.shell.parser import parse

    try:
        parse(text, Budget())
    except Unclear as problem:
        return not isinstance(problem, TooComplex)
    return False


def _of_search(search: actions.Search, call: Command) -> list[Effect]:
    folder = search.folder or call.cwd
    paths = [folder]
    for pattern in (glob for glob in _GLOB.findall(search.globs)[:100] if glob[0] != "!"):
        start, _, rest = pattern.partition("{")
        choices, _, end = rest.partition("}")
        paths += [os.path.join(folder, "**", start + c + end) for c in choices.split(",")[:100]]
    return [Effect("read", call, path, path, recursive=True) for path in paths]


def _of_possible_command(tool: actions.Mcp, around: Surroundings) -> list[Effect]:
    """Nothing says that this tool is a shell, so text that no shell could read is no concern."""
    if not (text := apparent_command(tool.arguments)):
        return []
    found = _of_shell(actions.Shell(text), Command("", [], around.cwd, text, 0, len(text)), around)
    return [effect for effect in found if effect.kind != "unclear"]


def _of_sql_tool(tool: actions.Mcp, call: Command) -> list[Effect]:
    statement = tool.arguments.get("sql") or tool.arguments.get("query")
    is_sql = "sql" in tool.arguments or re.search(r"(?i)sql|postgres|db", tool.server + tool.tool)
    if not (is_sql and isinstance(statement, str)):
        return []
    from ledger_gate.effects.programs.databases import query
    from ledger_gate.effects.shell.walk import Shell

    return Shell(call, "", lambda _: False).follow(lambda s, c: query(s, c, statement))
