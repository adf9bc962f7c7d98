"""The ledger at each hook. Every tool call imports this, so the rest loads when it is needed."""

import os
from contextlib import suppress

from ledger_gate.base.projects import is_within
from ledger_gate.clients import registry
from ledger_gate.config.gate import Mode
from ledger_gate.config.tool_names import LEDGER_SERVER, OWN_SERVERS
from ledger_gate.core.actions import Mcp, WriteFiles
from ledger_gate.core.context import Checks, Context
from ledger_gate.core.events import Event, Kind
from ledger_gate.core.verdicts import Verdict

_FOLDER_ARGUMENTS = {"query_ledger": "root", "orient_me": "path"}


def start_session(event: Event, context: Context) -> Verdict | None:
    from ledger_gate.ledger.guidance import guidance, optional_guidance
    from ledger_gate.ledger.overlay import request_refresh
    from ledger_gate.ledger.roots import Root

    project, gate, ledger = context.project, context.config.gate, context.config.ledger
    if project is None or context.gate.mode is Mode.OFF:
        return None
    if context.is_local and gate.server == LEDGER_SERVER and not ledger.overlay_url:
        with suppress(OSError):  # a query names what is wrong with the cache folder
            request_refresh(Root(project.root, project), ledger.debounce_seconds)
    tool = registry.get(event.client).tool_name(gate.query_tool)
    said = optional_guidance(tool) if context.gate.mode is Mode.ASSIST else guidance(gate, tool)
    return Verdict(context=said) if ledger.guidance else None


def before_tool(event: Event, context: Context) -> Verdict | None:
    call = event.action
    if isinstance(call, Mcp) and call.server in OWN_SERVERS and call.tool in _FOLDER_ARGUMENTS:
        return _follow_the_agent(call, event.cwd, context)
    if context.gate.brief and context.is_local and context.is_gated:
        from ledger_gate.ledger.brief import give_brief

        return give_brief(event, context)
    return None


def after_tool(event: Event, context: Context) -> None:
    if not isinstance(event.action, WriteFiles) or not context.is_local:
        return
    from ledger_gate.ledger.overlay import request_refresh, root_of_edit

    ledger = context.config.ledger
    worktree_folder = registry.get(event.client).worktree_folder
    for path in {*event.action.paths, *event.action.deleted}:
        with suppress(OSError, ValueError):  # ValueError: a path that no file can have
            file = os.path.realpath(path)
            root = root_of_edit(file, context.repos.project(file), worktree_folder)
            if root and (ledger.overlay_url or root.index_file.exists()):
                request_refresh(root, ledger.debounce_seconds, file)


CHECKS: Checks = {
    Kind.SESSION_START: start_session,
    Kind.BEFORE_TOOL: before_tool,
    Kind.AFTER_TOOL: after_tool,
}


def _follow_the_agent(call: Mcp, cwd: str, context: Context) -> Verdict | None:
    """The server knows only where the session began. A hook knows where this agent is now."""
    moved_to = _new_root(cwd, context)
    if moved_to is None:
        return None
    name = _FOLDER_ARGUMENTS[call.tool]
    given = call.arguments.get(name) or ""
    if not isinstance(given, str) or given.startswith(("/", "~")):
        return None
    folder = os.path.normpath(os.path.join(moved_to, given))
    return Verdict(updated_input={**call.arguments, name: folder})


def _new_root(cwd: str, context: Context) -> str | None:
    """Another worktree, or a folder outside the session's project, such as `/cd` leads to."""
    began = context.environment.project_dir
    if not (cwd and began):
        return None
    here, start = context.repos.project(cwd), context.repos.project(began)
    if here and start and here.repo == start.repo:
        return here.root if here.root != start.root else None
    folder = context.repos.project_or_folder(cwd)
    return None if is_within(folder, context.repos.project_or_folder(began)) else folder
