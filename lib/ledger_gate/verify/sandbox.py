"""The hooks of a governed run: each call is put to the run's rules before it happens."""

import re
import sys
from collections.abc import Iterator
from dataclasses import replace

from governed_agents.documents import DocumentError
from governed_agents.results import blocked
from governed_agents.runs import RunContext, check_tool_permission
from governed_agents.runs.context import Effect
from governed_agents.runs.tool_kinds import kind_of
from governed_agents.secrets import redact
from ledger_gate.config.verify import RUN_OPTION
from ledger_gate.core.context import Checks, Context
from ledger_gate.core.events import Event, Kind
from ledger_gate.core.verdicts import Decision, Verdict

READY_EVENT = "sandbox_ready"
_RULE = "run-sandbox"
_PATTERN_FIELDS = {"Glob": "pattern", "Grep": "glob"}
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
    refusal = _refusal(event, replace(run, shell_effects=lambda _: _effects_of(event)))
    subject = redact((event.command or event.target or "")[:500])
    call = {"tool": event.tool, "subject": subject, "agent_id": event.agent_id}
    if not refusal:
        run.folder.log("tool_allowed", **call)
        return None
    run.folder.log_result(blocked("tool", redact(f"{event.tool}: {refusal}")), **call)
    return Verdict(Decision.DENY, _RULE, f"Blocked by the run's sandbox: {refusal}.")


def _refusal(event: Event, run: RunContext) -> str:
    given, kind = event.tool_input, kind_of(event.tool)
    if kind == "subagents" and given.get("isolation"):
        return "a subagent must work in the run's own folder"
    pattern = str(given.get(_PATTERN_FIELDS.get(event.tool, ""), ""))
    if _LEAVES_FOLDER.search(pattern.replace(f"{run.run_dir}/", "")):
        return f"the pattern {pattern} reaches outside this run's folder"
    action = (event.command or "") if kind == "shell" else event.target or event.cwd
    return check_tool_permission(event.tool, action, run).reason


def _effects_of(event: Event) -> Iterator[Effect]:
    from ledger_gate.verify.shell_effects import effects_of  # most runs have no shell

    return effects_of(event)


CHECKS: Checks = {
    Kind.SESSION_START: on_session_start,
    Kind.BEFORE_TOOL: before_tool,
    Kind.BEFORE_SKILL_SHELL: before_tool,
}
