"""The ledger at each hook. The daemon imports this, so nothing here reads an index."""

import os
import subprocess
from contextlib import suppress

from ledger_gate.consult import calls
from ledger_gate.consult.settings import LEDGER_SERVER, Mode
from ledger_gate.context import Checks, Context
from ledger_gate.events import Event, Kind
from ledger_gate.ledger import overlay
from ledger_gate.ledger.guidance import guidance
from ledger_gate.ledger.roots import Root, cache_file
from ledger_gate.processes import clean_environment, module_command
from ledger_gate.verdicts import Verdict

_EDITING_TOOLS = frozenset({"Edit", "Write", "MultiEdit", "NotebookEdit"})
_FOLDER_ARGUMENTS = {
    f"mcp__{LEDGER_SERVER}__query_ledger": "root",
    f"mcp__{LEDGER_SERVER}__orient_me": "path",
}
_BRIEF_SECONDS = 8


def start_session(event: Event, context: Context) -> Verdict | None:
    project, settings = context.project, context.config
    if project is None or context.gate.mode is Mode.OFF:
        return None
    if settings.gate.server == LEDGER_SERVER and not settings.ledger.overlay_url:
        _refresh(Root(project.root, project), context)  # so that the first query need not wait
    return Verdict(context=guidance(settings.gate)) if settings.ledger.guidance else None


def before_tool(event: Event, context: Context) -> Verdict | None:
    if event.tool in _FOLDER_ARGUMENTS:
        return _follow_into_worktree(event, context)
    if context.gate.brief and calls.is_gated(event.tool, context.config.gate):
        return _brief(event, context)
    return None


def after_tool(event: Event, context: Context) -> None:
    if event.tool in _EDITING_TOOLS and event.target and event.target.isprintable():
        file = os.path.realpath(event.target)
        root = overlay.root_of_edit(file, context.repos.project(event.target))
        if root and (context.config.ledger.overlay_url or root.index_file.exists()):
            _refresh(root, context, file)


CHECKS: Checks = {
    Kind.SESSION_START: start_session,
    Kind.BEFORE_TOOL: before_tool,
    Kind.AFTER_TOOL: after_tool,
}


def _is_local(context: Context) -> bool:
    """The paths in a call over HTTP are another machine's, and a tester must leave no trace."""
    return context.call.via in ("daemon", "entrypoint")


def _refresh(root: Root, context: Context, edited: str = "") -> None:
    if _is_local(context):
        with suppress(OSError):  # a query names what is wrong with the cache folder
            overlay.request_refresh(root, context.config.ledger.debounce_seconds, edited)


def _follow_into_worktree(event: Event, context: Context) -> Verdict | None:
    """The server knows only where the session began. A hook knows where this agent is now."""
    here = context.repos.project(event.cwd)
    start = context.repos.project(context.environment.project_dir)
    if not (here and start and here.repo == start.repo and here.root != start.root):
        return None
    name = _FOLDER_ARGUMENTS[event.tool]
    given = event.tool_input.get(name) or ""
    if not isinstance(given, str) or given.startswith(("/", "~")):
        return None
    folder = os.path.normpath(os.path.join(here.root, given))
    return Verdict(updated_input={**event.tool_input, name: folder})


def _brief(event: Event, context: Context) -> Verdict | None:
    project = context.repos.project(event.cwd) or context.project
    given = cache_file(f"{event.transcript_path or event.session_id}\0{event.agent_id}", "briefed")
    if project is None or context.gate.bypass or not _is_local(context) or given.exists():
        return None
    if context.call.via == "entrypoint":
        context.commit()  # keeps the gate's reminder, and lets other hooks go on meanwhile
    context.require_own_process()
    session = context.environment.project_dir or event.cwd
    try:
        given.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        given.touch(exist_ok=False)
        drawn = subprocess.run(
            module_command("ledger_gate.ledger.brief", project.root, session),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=clean_environment(),
            timeout=_BRIEF_SECONDS,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return Verdict(context=drawn.stdout.decode(), detail={"brief": True})
