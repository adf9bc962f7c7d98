"""An Agent call that has a contract: freeze the contract, and apply the agent's reputation."""

import os
import re
import shlex
import textwrap
from dataclasses import replace
from typing import Any

import msgspec

from governed_agents.contract import TaskContract
from governed_agents.documents import DocumentError, FieldError, parse
from governed_agents.prompts import terms
from governed_agents.reputation import ReputationError
from governed_agents.scoring import INITIAL_REPUTATION, Level
from governed_agents.secrets import redact
from ledger_gate.clients import registry
from ledger_gate.config.models import family_of
from ledger_gate.core.actions import Delegate
from ledger_gate.core.context import Context
from ledger_gate.core.events import Event
from ledger_gate.core.verdicts import Decision, Verdict
from ledger_gate.verify import approval, records, starts, table
from ledger_gate.verify.defaults import tightened

TERMS_HEADING = "\n\n# Contract, added by ledger-gate\n\n"
_UNTITLED = "A subagent's task"
_UNKNOWN_MODEL = "default"


def admit(
    event: Event,
    context: Context,
    repo: str,
    call: Delegate,
    fences: list[re.Match[str]],
    default: dict[str, Any] | None,
) -> Verdict:
    title = call.title.strip() or _UNTITLED
    try:
        own = TaskContract.from_dict(_parse_block(fences), objective=title) if fences else None
    except DocumentError as error:
        problem = f"is invalid: {error}" if isinstance(error, FieldError) else error
        reason = f"The contract block {problem}. Correct it and call again."
        return Verdict(Decision.DENY, "contract-invalid", reason)
    objective = own.objective if own else title
    users = TaskContract.from_dict(default, objective) if default is not None else None
    merged = tightened(users, own) if users and own else users or own
    contract = _normalized(merged or TaskContract(title), event)

    model = _model_of(event, call, repo)
    agent = f"{repo}:{call.agent_type}:{model}"  # the name under which it is scored
    try:
        reputation, notices = records.subagent_store().reputation(agent), []
    except ReputationError as error:  # the contract holds all the same
        reputation, notices = INITIAL_REPUTATION, [f"reputation cannot be read: {error}"]
    level = Level.of(reputation)
    standing = f"{call.agent_type} on {model} is {level} here (reputation {reputation:.2f})"
    stronger = None if model == _UNKNOWN_MODEL else level.model_override(model)
    if stronger:
        notices.append(f"{standing}, so this call runs on {stronger}.")
    if level is Level.SUSPENDED:
        notices.append(
            f"{standing}, so it works under the strictest supervision. Verified work earns its way "
            f"back, or run in another terminal: ledger-gate agents --reset {shlex.quote(agent)}"
        )

    added = TERMS_HEADING + terms(contract, checkpoints=level.needs_checkpoints)
    vetted = approval.actions_of(users) if users else []
    actions = approval.actions_of(contract)
    if own and own.run_tests and own.run_tests not in actions:
        actions.append(own.run_tests)  # it runs after the default's test command
    if own and own.run_lint and own.run_lint != contract.run_lint:
        notices.append("The user's default contract sets `run_lint`, so this call's is ignored.")
    delegation = table.Delegation(
        session_id=event.session_id,
        tool_use_id=event.tool_use_id or context.call.id,
        at=context.now,
        parent_id=event.agent_id,
        agent_type=call.agent_type,
        agent=agent,
        repo=repo,
        root=os.path.realpath(event.cwd),
        contract=_stored(contract),
        is_default=own is None,
        has_objective=contract.objective != title,
        unvetted=[action for action in actions if action not in vetted],
        needs_checkpoints=level.needs_checkpoints or contract.high_stakes,
        notices=list(notices),
    )
    if waiting := approval.unapproved(delegation.unvetted, repo, "an Agent call"):
        notices.append(f"{approval.waiting(waiting).findings[0]}.")
    if not registry.get(event.client).names_subagents:  # no event will say that it starts
        worker = msgspec.structs.replace(event, agent_id=delegation.tool_use_id)
        starts.save(worker, starts.mark_now(event.cwd, context))
    table.forget_old(context.writing())
    table.save(context.writing(), delegation)
    said = "\n".join(f"ledger-gate: {redact(notice)}" for notice in notices)  # it is recorded
    detail = {"reputation": reputation, "level": level.value}
    return Verdict(
        context=said, notice=said, detail=detail, for_subagent=added, subagent_model=stronger
    )


def admit_unannounced(
    event: Event, context: Context, repo: str, default: dict[str, Any]
) -> table.Delegation:
    """For a subagent that no call announced, such as one of a workflow, as it stops."""
    mark = starts.load(event)
    model = family_of(event.model) or _UNKNOWN_MODEL
    return table.Delegation(
        session_id=event.session_id,
        tool_use_id=event.agent_id,
        at=mark.at if mark else context.now,
        parent_id="",
        agent_type=event.agent_type,
        agent=f"{repo}:{event.agent_type}:{model}",
        repo=repo,
        root=os.path.realpath(event.cwd),
        contract=_stored(TaskContract.from_dict(default, _UNTITLED)),
        is_default=True,
        has_objective="objective" in default,
        unvetted=[],
        needs_checkpoints=False,
        notices=[],
    )


def _stored(contract: TaskContract) -> dict[str, Any]:
    """After a rollback, the first release refuses a field that it does not know."""
    return {name: given for name, given in contract.to_dict().items() if given != []}


def _parse_block(fences: list[re.Match[str]]) -> object:
    if len(fences) > 1:
        raise DocumentError("appears more than once")
    opening = fences[0]
    closing = re.compile(rf"^[ \t]*{opening[2]}", re.M).search(opening.string, opening.end())
    if closing is None:
        raise DocumentError("has no closing fence")
    text = opening.string[opening.end() : closing.start()].replace("\r\n", "\n")
    return parse(textwrap.dedent(text).lstrip("\n"))


def _normalized(contract: TaskContract, event: Event) -> TaskContract:
    """With an id that no model chose, and with paths that also hold in a worktree."""
    files = [name.removeprefix(f"{event.cwd}/") for name in contract.required_files]
    return replace(contract, required_files=files, task_id="")


def _model_of(event: Event, call: Delegate, repo: str) -> str:
    """The model that the call names, else its agent's definition, else the parent's own."""
    named = call.model or registry.get(event.client).agent_model(call.agent_type, repo)
    return family_of(event.model if named in ("", "inherit") else named or "") or _UNKNOWN_MODEL
