"""Reputation, contracts and runs, as plain data for commands, routing and the console."""

import contextlib
import json
import time
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from governed_agents.masking import masked
from governed_agents.reputation import RESET, Entry, ReputationError, ReputationStore, Standing
from governed_agents.results import Verification
from governed_agents.scoring import Level
from ledger_gate.base.errors import UserError
from ledger_gate.base.files import append_line
from ledger_gate.base.paths import folders, state_folder
from ledger_gate.base.projects import repo_of
from ledger_gate.store import journal

if TYPE_CHECKING:
    from governed_agents.seen_runs import SeenRuns

VERIFY_EVENT = "Verify"
_RUN_INDEX = "runs.jsonl"


def subagent_store() -> ReputationStore:
    """For the client's own subagents. The library's workers have the library's store."""
    return ReputationStore(folders().state / "reputation.db")


def seen_runs() -> "SeenRuns":
    from governed_agents.seen_runs import FILE_NAME, SeenRuns

    return SeenRuns(folders().state / FILE_NAME)


def standings() -> list[Standing]:
    """Every agent, the latest to work first."""
    found = (standing for store in stores() for standing in store.standings())
    return sorted(found, key=lambda standing: -standing.updated_at)


def suspended() -> list[str]:
    """The subagents whose reputation has run out. A record that cannot be read names none."""
    with contextlib.suppress(ReputationError):
        found = subagent_store().standings()
        return [each.agent for each in found if each.level is Level.SUSPENDED]
    return []


def history(agent: str | None = None, limit: int = 200) -> list[Entry]:
    """Tasks and resets, newest first, each with its evidence and the reputation after it."""
    entries = (entry for store in stores() for entry in store.history(agent, limit))
    return sorted(entries, key=lambda entry: -entry.at)[:limit]


def named(part: str) -> str:
    """The agent of this name, or the only one whose name contains it."""
    agents = [standing.agent for standing in standings()]
    matches = [part] if part in agents else [agent for agent in agents if part in agent]
    if not matches:
        raise UserError(f"no agent is named {part!r}. `ledger-gate agents` lists them.")
    if len(matches) > 1:
        raise UserError(f"{part!r} could be any of: {', '.join(matches)}")
    return matches[0]


def reset(agent: str) -> None:
    for store in stores():
        if store.history(agent, limit=1):
            store.reset(agent)


def undo_reset(agent: str, reset_at: float) -> bool:
    """False if the agent has a later entry than that reset."""
    if [(entry.status, entry.at) for entry in history(agent, limit=1)] != [(RESET, reset_at)]:
        return False
    undone = [store.undo_reset(agent) for store in stores() if store.history(agent, limit=1)]
    return all(undone)


def redacted(found: Verification) -> Verification:
    """With secrets masked, as findings must be before they are stored."""
    checks = (
        replace(each, findings=tuple(masked(list(each.findings))), output=masked(each.output))
        for each in found.checks
    )
    return Verification(tuple(checks))


def detail_of(found: Verification) -> dict[str, float]:
    """What the journal, and so a team's server, learns of a result beside its status."""
    from governed_agents.outcome import Outcome

    if not isinstance(found, Outcome) or found.score is None:
        return {}
    return {"score": found.score, "reputation": found.reputation}


def note_verification(found: Verification, root: Path) -> None:
    """Put in the journal a result that a command reached, outside any hook."""
    entry = journal.Entry(
        call_id=journal.new_call_id(),
        at=time.time(),
        developer=journal.local_identity().developer,
        event=VERIFY_EVENT,
        verdict="pass",
        rule=f"contract-{found.status}",
        verification=f"contract-{found.status}",
        reason=found.summary,
        repo=repo_of(str(root)),
        cwd=str(root),
        via="cli",
        detail=detail_of(found),
    )
    journal.record_locally(entry)


def note_run(run_dir: Path) -> None:
    line = json.dumps({"version": 1, "path": str(run_dir)})
    append_line(state_folder() / _RUN_INDEX, f"{line}\n".encode())


def runs(limit: int = 100) -> list[dict[str, Any]]:
    """The run.json of each governed run whose folder still exists, newest first."""
    from governed_agents.runs.context import read_records
    from governed_agents.runs.state import read_state

    states: list[dict[str, Any]] = []
    for noted in reversed(read_records(folders().state / _RUN_INDEX)):
        with contextlib.suppress(OSError, ValueError, KeyError):
            states.append(read_state(Path(noted["path"])))
        if len(states) == limit:
            break
    return states


def stores() -> tuple[ReputationStore, ReputationStore]:
    return subagent_store(), ReputationStore()
