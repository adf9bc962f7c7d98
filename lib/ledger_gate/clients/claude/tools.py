"""Claude Code's tools, each with the action that it stands for."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ledger_gate.clients.arguments import Arguments, apparent_action
from ledger_gate.core.actions import (
    Action,
    Bookkeeping,
    Delegate,
    Fetch,
    Mcp,
    ReadFiles,
    Search,
    Shell,
    Unknown,
    Upload,
    WriteFiles,
)

_PATH_FIELDS = ("file_path", "notebook_path", "path")


class Tool(NamedTuple):
    action: Callable[[Arguments], Action]
    main_field: str = "query"  # the input that says what a call is about


def _shell(given: Arguments, is_powershell: bool = False, in_background: bool = False) -> Action:
    if (command := given.command()) is None:
        return Unknown()
    return Shell(command, is_powershell, in_background or given.has("run_in_background"))


def _read(given: Arguments) -> Action:
    return ReadFiles(given.paths(*_PATH_FIELDS))


def _write(given: Arguments) -> Action:
    return WriteFiles(given.paths(*_PATH_FIELDS))


def _grep(given: Arguments) -> Action:
    return Search(given.text("pattern"), given.path(*_PATH_FIELDS), given.text("glob"))


def _glob(given: Arguments) -> Action:
    pattern = given.text("pattern")
    return Search(pattern, given.path(*_PATH_FIELDS), pattern, reads_content=False)


def _agent(given: Arguments) -> Action:
    agent_type = given.text("subagent_type") or "general-purpose"
    prompt, title = given.text("prompt"), given.text("description")
    return Delegate(prompt, title, agent_type, given.text("model"), given.has("isolation"))


def _exit_worktree(given: Arguments) -> Action:
    if given.text("action") == "remove" and given.has("discard_changes"):
        return Unknown(Shell('git worktree remove --force "$PWD"'))
    return Unknown()  # it refuses to lose anything


_HOUSEKEEPING = "TodoWrite TaskCreate TaskGet TaskList TaskUpdate TaskOutput TaskStop"
TOOLS = {
    "Bash": Tool(_shell, "command"),
    "PowerShell": Tool(lambda given: _shell(given, is_powershell=True), "command"),
    "Monitor": Tool(lambda given: _shell(given, in_background=True), "command"),
    "Shell": Tool(_shell, "command"),
    "Read": Tool(_read, "file_path"),
    "NotebookRead": Tool(_read, "notebook_path"),
    **dict.fromkeys(("Write", "Edit", "MultiEdit"), Tool(_write, "file_path")),
    "NotebookEdit": Tool(_write, "notebook_path"),
    "Delete": Tool(lambda given: WriteFiles((), given.paths(*_PATH_FIELDS)), "file_path"),
    "Grep": Tool(_grep, "path"),
    **dict.fromkeys(("Glob", "LS"), Tool(_glob, "path")),
    **dict.fromkeys(("Agent", "Task"), Tool(_agent, "subagent_type")),
    "Workflow": Tool(lambda _: Unknown(), "name"),
    "WebFetch": Tool(lambda given: Fetch(given.text("url")), "url"),
    "WebSearch": Tool(lambda given: Fetch(given.text("query"))),
    "Artifact": Tool(lambda given: Upload(given.paths("file_path", "file_paths")), "file_path"),
    "Projects": Tool(lambda given: Upload(given.paths("local_path")), "local_path"),
    "ExitWorktree": Tool(_exit_worktree, "action"),
    "Skill": Tool(lambda _: Unknown(), "skill"),
    **dict.fromkeys(("ToolSearch", "SubagentHandback"), Tool(lambda _: Bookkeeping(True))),
    **dict.fromkeys(_HOUSEKEEPING.split(), Tool(lambda _: Bookkeeping())),
}


def action_of(tool: str, tool_input: dict[str, Any], cwd: str, server_source: str = "") -> Action:
    given = Arguments(tool_input, cwd)
    if known := TOOLS.get(tool):
        return known.action(given)
    if not tool.startswith("mcp__"):
        return Unknown(apparent_action(tool, given))
    server, _, name = tool.removeprefix("mcp__").partition("__")
    return Mcp(server, name, tool_input, server_source, apparent_action(name, given, is_mcp=True))


def target_of(tool: str, tool_input: dict[str, Any], cwd: str) -> str | None:
    fields = ("local_path",) if tool == "Projects" else _PATH_FIELDS  # its `path` is no file
    return Arguments(tool_input, cwd).path(*fields)
