"""Claude Code's tools, each with the action that it stands for."""

from ledger_gate.clients.arguments import Arguments, Tool, apparent_action
from ledger_gate.config.tool_names import mcp_parts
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


def _shell(given: Arguments, is_powershell: bool = False, in_background: bool = False) -> Action:
    if (command := given.command()) is None:
        return Unknown()
    in_background = in_background or given.has("run_in_background")
    return Shell(command, is_powershell, in_background, given.text("description"))


def _read(given: Arguments) -> Action:
    return ReadFiles(given.paths(*_PATH_FIELDS))


def _write(given: Arguments) -> Action:
    old, new = given.text("old_string"), given.text("new_string")
    paths, deleted = given.paths(*_PATH_FIELDS), given.paths("deleted")
    return WriteFiles(paths, deleted, given.has("patch"), ((old, new),) if old else ())


def _grep(given: Arguments) -> Action:
    return Search(given.text("pattern"), given.path(*_PATH_FIELDS), given.text("glob"))


def _glob(given: Arguments) -> Action:
    pattern = given.text("pattern")
    return Search(pattern, given.path(*_PATH_FIELDS), pattern, reads_content=False)


def _agent(given: Arguments) -> Action:
    agent_type = given.text("subagent_type") or "general-purpose"
    prompt, title = given.text("prompt"), given.text("description")
    return Delegate(prompt, title, agent_type, given.text("model"), given.has("isolation"))


def _script_file(given: Arguments) -> ReadFiles | None:
    return ReadFiles(paths) if (paths := given.paths("scriptPath")) else None


def _exit_worktree(given: Arguments) -> Action:
    if given.text("action") == "remove" and given.has("discard_changes"):
        return Unknown(Shell('git worktree remove --force "$PWD"; git branch -D HEAD'))
    return Unknown()  # it refuses to lose anything


_HOUSEKEEPING = "TodoWrite TaskCreate TaskGet TaskList TaskUpdate TaskOutput TaskStop"
TOOLS = {
    "Bash": Tool(_shell, "command"),
    "PowerShell": Tool(lambda given: _shell(given, is_powershell=True), "command"),
    "Monitor": Tool(lambda given: _shell(given, in_background=True), "command"),
    "Read": Tool(_read, "file_path"),
    "NotebookRead": Tool(_read, "notebook_path"),
    **dict.fromkeys(("Write", "Edit", "MultiEdit"), Tool(_write, "file_path")),
    "NotebookEdit": Tool(_write, "notebook_path"),
    "Grep": Tool(_grep, "path"),
    **dict.fromkeys(("Glob", "LS"), Tool(_glob, "path")),
    **dict.fromkeys(("Agent", "Task"), Tool(_agent, "subagent_type")),
    # Its script can only start agents, whose calls reach the hooks. It may be read from a file.
    "Workflow": Tool(lambda given: Unknown(_script_file(given)), "name"),
    "WebFetch": Tool(lambda given: Fetch(given.text("url")), "url"),
    "WebSearch": Tool(lambda given: Fetch(given.text("query"))),
    "Artifact": Tool(lambda given: Upload(given.paths("file_path", "file_paths")), "file_path"),
    "Projects": Tool(lambda given: Upload(given.paths("local_path")), "local_path"),
    "ExitWorktree": Tool(_exit_worktree, "action"),
    "Skill": Tool(lambda _: Unknown(), "skill"),
    **dict.fromkeys(("ToolSearch", "SubagentHandback"), Tool(lambda _: Bookkeeping(True))),
    **dict.fromkeys(_HOUSEKEEPING.split(), Tool(lambda _: Bookkeeping())),
}


def action_of(tool: str, given: Arguments, server_source: str = "") -> Action:
    if known := TOOLS.get(tool):
        return known.action(given)
    if (parts := mcp_parts(tool)) is None:
        return Unknown(apparent_action(tool, given))
    server, name = parts
    return Mcp(server, name, given.fields, server_source, apparent_action(name, given, is_mcp=True))


def target_of(tool: str, given: Arguments) -> str | None:
    fields = ("local_path",) if tool == "Projects" else _PATH_FIELDS  # its `path` is no file
    return given.path(*fields) or (given.path("deleted") if given.has("patch") else None)
