"""What a tool call would do, whichever tool it is."""

import os
import re

from msgspec.structs import replace

from ledger_gate.clients.claude.names import AGENT_TOOLS, SHELL_TOOLS
from ledger_gate.core.events import Event
from ledger_gate.effects.model import Command, Effect, Kind
from ledger_gate.effects.shell import marks
from ledger_gate.effects.shell.effects import absolute
from ledger_gate.effects.shell.regex import run_of
from ledger_gate.effects.surroundings import Surroundings

_FILE_TOOLS: dict[str, Kind] = {
    "Read": "read",
    "NotebookRead": "read",
    "Grep": "read",
    "Write": "write",
    "Edit": "write",
    "MultiEdit": "write",
    "NotebookEdit": "write",
    "Delete": "delete",
}
# MCP servers name their tools by convention: read_text_file, write_file, execute_sql.
_MCP_VERBS: dict[str, Kind] = {
    "read": "read",
    "write": "write",
    "edit": "write",
    "move": "write",
    "delete": "delete",
}
_MCP_SHELLS = frozenset({"bash", "shell", "terminal", "command", "process", "exec"})
# The field that says what a call is about, which is also the one that the journal keeps.
MAIN_FIELDS = {
    **dict.fromkeys(SHELL_TOOLS, "command"),
    **dict.fromkeys(("Read", "Write", "Edit", "MultiEdit"), "file_path"),
    **dict.fromkeys(("Grep", "Glob"), "path"),
    **dict.fromkeys(AGENT_TOOLS, "subagent_type"),
    "NotebookEdit": "notebook_path",
    "WebFetch": "url",
    "WebSearch": "query",
    "Skill": "skill",
}
_STARTS_AS_POWERSHELL = re.compile(r"(?:(?:if )?\(!?|\$\w+ = )?[A-Z][a-z]+-[A-Z]")
# One of several, as in `*.md,*.{js,ts}`.
_GLOB = re.compile(run_of(r"\{[^{}\s]*+\}|[^\s,]", may_be_empty=False))
_PATH_FIELDS = ("paths", "source", "destination")


def main_field(tool: str) -> str:
    return MAIN_FIELDS.get(tool, "query")


def proper_name(tool: str) -> str:
    """`bash` as the client spells it."""
    return next((name for name in MAIN_FIELDS if name.lower() == tool.lower()), tool)


def whole_call(event: Event, around: Surroundings) -> Command:
    text = event.command or event.target or ""
    return Command("", [], around.cwd, text, 0, len(text))


def actions_of(event: Event, around: Surroundings) -> list[Effect]:
    """At least one action, so that a rule about the tool alone has something to match."""
    call = whole_call(event, around)
    if event.command is not None:
        return _of_shell(event, call, around) or [Effect("run", call)]
    if event.tool.startswith("mcp__"):
        return _of_mcp_tool(event, call, around) or [Effect("run", call, event.target or "")]
    kind = _FILE_TOOLS.get(event.tool, "run")
    if event.tool == "Grep":
        return _of_search(event, call)
    return [Effect(kind if event.target else "run", call, event.target or "", event.target or "")]


def _of_shell(event: Event, call: Command, around: Surroundings) -> list[Effect]:
    from ledger_gate.effects.shell.walk import Shell

    shell = Shell(call, around.home, around.is_secret)
    if event.tool == "PowerShell" or _is_only_powershell(call.source):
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


def _of_search(event: Event, call: Command) -> list[Effect]:
    folder = event.target or call.cwd
    glob = event.tool_input.get("glob")
    patterns = _GLOB.findall(glob)[:100] if isinstance(glob, str) else []
    paths = [folder]
    for pattern in (pattern for pattern in patterns if pattern[0] != "!"):
        start, _, rest = pattern.partition("{")
        choices, _, end = rest.partition("}")
        paths += [os.path.join(folder, "**", start + c + end) for c in choices.split(",")[:100]]
    return [Effect("read", call, path, path, recursive=True) for path in paths]


def _of_mcp_tool(event: Event, call: Command, around: Surroundings) -> list[Effect]:
    server, _, name = event.tool.removeprefix("mcp__").lower().partition("__")
    words = re.split(r"[_-]", name)
    given = event.tool_input
    if isinstance(text := given.get("command"), str) and not _MCP_SHELLS.isdisjoint(words):
        return _of_shell(event, replace(call, source=text, end=len(text)), around)
    statement = given.get("sql") or given.get("query")
    if isinstance(statement, str) and (
        "sql" in given or re.search(r"sql|postgres|db", server + name)
    ):
        from ledger_gate.effects.programs.databases import query
        from ledger_gate.effects.shell.walk import Shell

        return Shell(call, "", lambda _: False).follow(lambda s, c: query(s, c, statement))
    kind = _MCP_VERBS.get(words[0])
    if kind is None or not words[-1].startswith("file") or "repo" in given:
        return []
    values = [event.target, *(given.get(field) for field in _PATH_FIELDS)]
    paths = [path for value in values for path in (value if isinstance(value, list) else [value])]
    return [
        Effect(kind, call, absolute(p, call.cwd), p) for p in paths[:1000] if isinstance(p, str)
    ]
