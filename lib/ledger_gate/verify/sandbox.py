"""The hooks of a governed run: each call is put to the run's rules before it happens."""

import re
import sys
from collections.abc import Iterator

from governed_agents.documents import DocumentError
from governed_agents.results import blocked
from governed_agents.runs.context import READY_EVENT, RunContext
from governed_agents.runs.permissions import Access, check_accesses
from governed_agents.runs.tool_kinds import REMEMBER_SERVER
from governed_agents.secrets import redact
from ledger_gate.config.verify import RUN_OPTION
from ledger_gate.core.actions import (
    Bookkeeping,
    Delegate,
    Fetch,
    Mcp,
    ReadFiles,
    Search,
    Shell,
    WriteFiles,
)
from ledger_gate.core.context import Checks, Context
from ledger_gate.core.events import Event, Kind
from ledger_gate.core.verdicts import Decision, Verdict

_RULE = "run-sandbox"
_LEAVES_FOLDER = re.compile(r"(?:^|[{,])[/~]|(?:^|[/{,])\.\.")


def current_run() -> str:
    """The run's folder. A repository can set a hook's variables, but not its command line."""
    return str(sys._xoptions.get(RUN_OPTION, ""))


def on_session_start(event: Event, context: Context) -> None:
    if folder := current_run():
        RunContext(folder).folder.log(READY_EVENT)


def before_tool(event: Event, context: Context) -> Verdict | None:
    if not (folder := current_run()):
        return None
    try:
        run = RunContext(folder)
    except DocumentError as error:
        return Verdict(Decision.DENY, _RULE, f"This run's config.yaml {error}, so no tool may run.")
    refusal = _refusal(event, context, run)
    subject = redact((event.command or event.target or "")[:500])
    call = {"tool": event.tool, "subject": subject, "agent_id": event.agent_id}
    if not refusal:
        run.folder.log("tool_allowed", **call)
        return None
    run.folder.log_result(blocked("tool", redact(f"{event.tool}: {refusal}")), **call)
    return Verdict(Decision.DENY, _RULE, f"Blocked by the run's sandbox: {refusal}.")


def _refusal(event: Event, context: Context, run: RunContext) -> str:
    match event.action:
        case Delegate(is_isolated=True):
            return "a subagent must work in the run's own folder"
        case Search(globs=globs) if _LEAVES_FOLDER.search(globs.replace(f"{run.run_dir}/", "")):
            return f"the pattern {globs} reaches outside this run's folder"
    return check_accesses(_accesses(event, context), run).reason


def _accesses(event: Event, context: Context) -> Iterator[Access]:
    match event.action:
        case Shell(is_powershell=True):
            yield from (Access("shell"), Access("unknown", "it is PowerShell"))
        case Shell():
            yield Access("shell")
            from ledger_gate.verify.shell_access import accesses_of  # most runs have no shell

            yield from accesses_of(event, context)
        case ReadFiles(paths):
            yield from (Access("read", path) for path in paths or [event.cwd])
        case Search(folder=folder):
            yield Access("read", folder or event.cwd)
        case WriteFiles(paths, deleted) if paths or deleted:
            yield from (Access("write", path) for path in paths)
            yield from (Access("delete", path) for path in deleted)
        case Fetch():
            yield Access("web")
        case Delegate():
            yield Access("subagents")
        case Mcp(server) if server == REMEMBER_SERVER:
            yield Access("memory")
        case Bookkeeping():
            pass
        case _:
            yield Access("tool", event.tool)


CHECKS: Checks = {
    Kind.SESSION_START: on_session_start,
    Kind.BEFORE_TOOL: before_tool,
    Kind.BEFORE_SKILL_SHELL: before_tool,
}
