"""Contracts under hooks. An event without one costs a glance and loads nothing."""

import re
from pathlib import Path
from typing import Any

from ledger_gate.clients import registry
from ledger_gate.core.actions import Delegate
from ledger_gate.core.context import Checks, Context
from ledger_gate.core.events import Event, Kind
from ledger_gate.core.verdicts import Decision, Verdict
from ledger_gate.verify import table
from ledger_gate.verify.table import Delegation, Stage

_OPENS_CONTRACT = re.compile(
    r"^([ \t]*)(`{3,}|~{3,})[ \t]*(?:(?:ya?ml|json)[ :])?contract(?: ya?ml| json)?[ \t\r]*$",
    re.I | re.M,
)
_START_SECONDS = 86_400  # how long a call may wait for the user's permission


def before_tool(event: Event, context: Context) -> Verdict | None:
    if not isinstance(call := event.action, Delegate):
        return _tell_parent(event, context, [])
    if _is_in_a_run(context):
        return None
    repo = _repo(event, context)
    default = context.config.delegation.default_for(repo, call.agent_type)
    fences = list(_OPENS_CONTRACT.finditer(call.prompt))
    if not fences and default is None:
        return None
    if context.storage_fault:
        reason = "ledger-gate cannot keep this call's contract, so its work would go unchecked."
        return Verdict(Decision.DENY, "contract-not-stored", f"{reason} Tell the user.")
    from ledger_gate.verify.admission import admit

    return admit(event, context, repo, call, fences, default)


def on_subagent_start(event: Event, context: Context) -> Verdict | None:
    # The client does not yet say which call started this agent, so any open one counts.
    waiting = table.find(context.database, event.session_id, stage=Stage.WORKING.value)
    is_awaited = any(_may_have_started(each, event, context) for each in waiting)
    if is_awaited or _default(event, context) is not None:
        from ledger_gate.verify import starts

        if starts.load(event) is None:
            starts.save(event, starts.mark_now(event.cwd, context))
    return None


def on_subagent_stop(event: Event, context: Context) -> Verdict | None:
    if not event.agent_type:
        return None
    delegations, default = table.find(context.database, event.session_id), _default(event, context)
    if not delegations and default is None:
        return None
    from ledger_gate.clients import transcripts

    subagent = transcripts.subagent(event)
    start_file = table.start_file(event.session_id, event.agent_id)
    delegation = _delegation_of(event, delegations, subagent.tool_use_id)
    if delegation is None and default is not None and start_file.exists():
        from ledger_gate.verify.admission import admit_unannounced

        delegation = admit_unannounced(event, context, _repo(event, context), default)
    if delegation is None:
        start_file.unlink(missing_ok=True)
        return None
    if delegation.stage is not Stage.WORKING:
        if delegation.stage is Stage.TOLD:
            delegation.stage = Stage.JUDGED
            _note_unverified(delegation, "it went on after its contract ended")
            table.save(context.writing(), delegation)
        return None
    context.require_own_process()
    from ledger_gate.verify.judging import judge_stop

    return judge_stop(event, context, delegation, subagent.worktree)


def after_tool(event: Event, context: Context) -> Verdict | None:
    if not isinstance(event.action, Delegate):
        return None
    if not event.result.continues_as:
        return _tell_parent(event, context, [event.tool_use_id])
    if table.find(context.database, event.session_id, tool_use_id=event.tool_use_id):
        database = context.writing()  # read again under the lock: the agent may have stopped
        for delegation in table.find(database, event.session_id, tool_use_id=event.tool_use_id):
            delegation.agent_id = event.result.continues_as
            table.save(database, delegation)
    return None


def on_stop(event: Event, context: Context) -> Verdict | None:
    if (default := _default(event, context)) is None:
        return None
    from ledger_gate.verify.turns import judge_turn

    return judge_turn(event, context, default)


def on_prompt(event: Event, context: Context) -> Verdict | None:
    if _default(event, context) is not None:
        from ledger_gate.verify.turns import begin_turn

        begin_turn(event, context, context.repos.project_or_folder(event.cwd))
    ended = [] if event.typed_by_person else registry.get(event.client).ended_calls(event.prompt)
    return _tell_parent(event, context, ended)


def _repo(event: Event, context: Context) -> str:
    return context.project.repo if context.project else str(Path(event.cwd).resolve())


def _default(event: Event, context: Context) -> dict[str, Any] | None:
    """The user's contract for the agent of this event. A run checks its deliverables instead."""
    settings = context.config.delegation
    if not settings.default_contracts or _is_in_a_run(context):
        return None
    return settings.default_for(_repo(event, context), event.agent_type if event.agent_id else "")


def _is_in_a_run(context: Context) -> bool:
    if not context.environment.run:
        return False
    from ledger_gate.verify.sandbox import current_run

    return bool(current_run())


def _tell_parent(event: Event, context: Context, ended: list[str]) -> Verdict | None:
    """Hand over each result that is due. `ended` names calls that the client says are over."""

    def due() -> list[Delegation]:
        return [
            each
            for each in table.untold(context.database, event.session_id, event.agent_id)
            if each.stage is Stage.JUDGED or each.tool_use_id in ended
        ]

    if not due():
        return None
    database = context.writing()
    told = due()  # again, under the lock
    for delegation in told:
        if delegation.stage is Stage.JUDGED:
            delegation.stage = Stage.TOLD
            table.save(database, delegation)
        else:
            _note_unverified(delegation, "it ended unchecked")
    # The client shows the person no notice of a subagent's own hooks, so it is given here.
    notices = "\n".join(each.notice for each in told if each.notice)
    return Verdict(context="\n\n".join(each.result for each in told), notice=notices)


def _note_unverified(delegation: Delegation, reason: str) -> None:
    delegation.notice = (
        f"ledger-gate: the latest report of subagent {delegation.worker} is NOT verified: {reason}."
    )
    delegation.result = f"{delegation.notice} Check its work yourself."


def _may_have_started(delegation: Delegation, event: Event, context: Context) -> bool:
    is_free = delegation.agent_id in ("", event.agent_id)
    return is_free and context.now - delegation.at < _START_SECONDS


def _delegation_of(
    event: Event, known: list[Delegation], tool_use_id: str | None
) -> Delegation | None:
    for each in known:
        if each.agent_id == event.agent_id or each.tool_use_id == tool_use_id:
            return each
    # A client that notes nothing leaves only one safe guess.
    free = [each for each in known if not each.agent_id and each.agent_type == event.agent_type]
    return free[0] if len(free) == 1 and tool_use_id is None else None


CHECKS: Checks = {
    Kind.BEFORE_TOOL: before_tool,
    Kind.AFTER_TOOL: after_tool,
    Kind.SUBAGENT_START: on_subagent_start,
    Kind.SUBAGENT_STOP: on_subagent_stop,
    Kind.PROMPT: on_prompt,
    Kind.STOP: on_stop,
}
