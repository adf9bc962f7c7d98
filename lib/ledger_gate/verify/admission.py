"""An Agent call that has a contract: freeze the contract, and apply the agent's reputation."""

import contextlib
import os
import re
import shlex
import textwrap
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from governed_agents.contract import TaskContract
from governed_agents.documents import DocumentError, parse, read_text, split_front_matter
from governed_agents.prompts import terms
from governed_agents.reputation import ReputationError
from governed_agents.scoring import INITIAL_REPUTATION, Level
from governed_agents.secrets import redact
from ledger_gate.advice.ladder import family_of
from ledger_gate.base.paths import folders
from ledger_gate.core.context import Context
from ledger_gate.core.events import Event
from ledger_gate.core.verdicts import Decision, Verdict
from ledger_gate.verify import approval, records, table

TERMS_HEADING = "\n\n# Contract, added by ledger-gate\n\n"
_UNKNOWN_MODEL = "default"


class _Standing(NamedTuple):
    agent: str  # the name under which it is scored
    reputation: float
    level: Level
    summary: str
    stronger_model: str | None
    notices: list[str]


def admit(
    event: Event,
    context: Context,
    repo: str,
    agent_type: str,
    fences: list[re.Match[str]],
    default: dict[str, Any] | None,
) -> Verdict:
    title = str(event.tool_input.get("description") or "").strip() or "A subagent's task"
    try:
        own = TaskContract.from_dict(_fenced(fences), objective=title) if fences else None
    except DocumentError as error:
        return Verdict(Decision.DENY, "contract-invalid", f"The contract block {_cause(error)}")
    users = TaskContract.from_dict(default, objective=title) if default is not None else None
    contract = _anchored(_merged(own, users, title), event)

    standing = _standing_of(event, agent_type, repo)
    level, notices = standing.level, list(standing.notices)
    prompt = f"{event.tool_input.get('prompt', '')}{TERMS_HEADING}"
    changes = {"prompt": prompt + terms(contract, checkpoints=level.needs_checkpoints)}
    if standing.stronger_model:
        changes["model"] = standing.stronger_model

    vetted = approval.actions_of(users) if users else []
    delegation = table.Delegation(
        session_id=event.session_id,
        tool_use_id=event.tool_use_id or context.call.id,
        at=context.now,
        parent_id=event.agent_id,
        agent_type=agent_type,
        agent=standing.agent,
        repo=repo,
        root=os.path.realpath(event.cwd),
        # After a rollback, the first release refuses a field that it does not know.
        contract={name: given for name, given in contract.to_dict().items() if given != []},
        is_default=own is None,
        has_objective=contract.objective != title,
        unvetted=[action for action in approval.actions_of(contract) if action not in vetted],
        needs_checkpoints=level.needs_checkpoints or contract.high_stakes,
        notices=list(standing.notices),
    )
    if waiting := approval.unapproved(delegation.unvetted, repo, "an Agent call"):
        notices.append(f"{approval.waiting(waiting).findings[0]}.")
    table.forget_old(context.writing())
    table.save(context.writing(), delegation)
    said = "\n".join(f"ledger-gate: {redact(notice)}" for notice in notices)  # it is recorded
    verdict = Verdict(context=said, notice=said, updated_input=event.tool_input | changes)
    return verdict.combine(_verdict_on(standing))


def _standing_of(event: Event, agent_type: str, repo: str) -> _Standing:
    model = _model_of(event, agent_type, repo)
    agent = f"{repo}:{agent_type}:{model}"
    try:
        reputation, notices = records.subagent_store().reputation(agent), []
    except ReputationError as error:  # the contract holds all the same
        reputation, notices = INITIAL_REPUTATION, [f"reputation cannot be read: {error}"]
    level = Level.of(reputation)
    summary = f"{agent_type} on {model} is {level} here (reputation {reputation:.2f})"
    stronger = None if model == _UNKNOWN_MODEL else level.model_override(model)
    if stronger:
        notices.append(f"{summary}, so this call runs on {stronger}.")
    return _Standing(agent, reputation, level, summary, stronger, notices)


def _verdict_on(standing: _Standing) -> Verdict:
    detail = {"reputation": standing.reputation, "level": standing.level.value}
    if standing.level is not Level.SUSPENDED:
        return Verdict(detail=detail)
    reason = (
        f"{standing.summary}. Let this call through and verified work earns its way back, "
        f"or run in another terminal: ledger-gate agents --reset {shlex.quote(standing.agent)}"
    )
    return Verdict(Decision.ASK, "agent-suspended", reason, detail=detail)


def _cause(error: DocumentError) -> str:
    problem = f"is invalid: {error}" if str(error).startswith("`") else str(error)
    return f"{problem}. Correct it and call again."


def _fenced(fences: list[re.Match[str]]) -> object:
    if len(fences) > 1:
        raise DocumentError("appears more than once")
    opening = fences[0]
    closing = re.compile(rf"^[ \t]*{opening[2]}", re.M).search(opening.string, opening.end())
    if closing is None:
        raise DocumentError("has no closing fence")
    text = opening.string[opening.end() : closing.start()].replace("\r\n", "\n")
    return parse(textwrap.dedent(text).lstrip("\n"))


def _merged(own: TaskContract | None, users: TaskContract | None, title: str) -> TaskContract:
    """A call may add to the user's default contract, and takes nothing away from it."""
    if own is None or users is None:
        return own or users or TaskContract(title)
    plain, merged = vars(TaskContract(title)), vars(own).copy()
    for name, value in vars(users).items():
        if name == "known_failures" and users.run_tests:
            merged[name] = value  # a call's own would excuse failures of the user's tests
        elif isinstance(value, list):
            merged[name] = list(dict.fromkeys([*value, *merged[name]]))
        elif name != "objective" and value != plain[name]:
            merged[name] = value
    return TaskContract(**merged)


def _anchored(contract: TaskContract, event: Event) -> TaskContract:
    """With an id that no model chose, and with paths that also hold in a worktree."""
    files = [name.removeprefix(f"{event.cwd}/") for name in contract.required_files]
    return replace(contract, required_files=files, task_id="")


def _model_of(event: Event, agent_type: str, repo: str) -> str:
    """The model that the call names, else its agent's definition, else the parent's own."""
    named = str(event.tool_input.get("model") or "") or _defined_model(agent_type, repo)
    if named in ("", "inherit"):
        named = "" if ":" in agent_type else event.model  # a plugin's definitions are not read
    return family_of(named) or _UNKNOWN_MODEL


def _defined_model(agent_type: str, repo: str) -> str:
    for folder in (Path(repo, ".claude"), folders().client.config):
        for path in filter(Path.is_file, sorted(folder.glob("agents/**/*.md"))):
            with contextlib.suppress(DocumentError):
                text = read_text(path)
                header = split_front_matter(text)[0] if agent_type in text else None
                if header and header.text("name") == agent_type:
                    return header.text("model")
    return ""
