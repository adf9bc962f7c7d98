"""Starting an experiment, tending it until it ends by itself, and stopping it.

Callers reload the policy files first, so that each edit is in the journal on the right side of now.
"""

import os
import secrets
import time
from pathlib import Path

import msgspec

from ledger_gate.base.errors import UserError
from ledger_gate.base.paths import pins
from ledger_gate.base.projects import find_project
from ledger_gate.clients import registry
from ledger_gate.config.gate import Mode
from ledger_gate.config.settings import config
from ledger_gate.config.snapshot import InvalidDocument
from ledger_gate.config.validation_errors import explain
from ledger_gate.experiment import changes, records, running_mark
from ledger_gate.experiment.collect import collect
from ledger_gate.experiment.plan import Plan
from ledger_gate.experiment.records import Experiment
from ledger_gate.experiment.report import Report, build_report
from ledger_gate.store import local
from ledger_gate.store.database import Database

# The journal's rows of a policy change may reach it a little out of order.
_OVERLAP_SECONDS = 60


def make_plan(**choices: float | None) -> Plan:
    """`choices` are fields of Plan; None leaves the default."""
    given = {name: value for name, value in choices.items() if value is not None}
    fields = {"seed": secrets.randbits(32), "started_at": time.time()} | given
    try:
        return msgspec.convert(fields, Plan)
    except msgspec.ValidationError as error:
        problem = InvalidDocument(*explain(error, Plan))
        raise UserError(f"that is no valid plan: {problem}", "bad-plan") from None


def begin(plan: Plan) -> None:
    """Run a plan on this machine. The machines of a team are all given the same one."""
    revisions = _own_revisions()
    if config().gate.mode is not Mode.HARD:
        raise UserError(
            "the arms are compared with `hard`. Set gate.mode to hard in config.json.",
            "mode-not-hard",
        )
    database = local.database()
    tend(database)
    if project := find_project(os.getcwd()):
        revisions |= changes.repo_guidance(project.repo)
    with database.transaction():
        if (other := records.latest(database)) and other.ended_at is None:
            raise UserError(
                f"{other.id} is running. `ledger-gate experiment stop` ends it.", "already-running"
            )
        records.add(database, plan)
        changes.note(database, plan.id, revisions)
        Path(running_mark()).touch(0o600)


def current_report() -> Report | None:
    """The latest experiment's report, up to date. None if there never was one."""
    return tend(local.database())


def stop() -> Report:
    database = local.database()
    running = records.latest(database)
    if running is None or running.ended_at is not None:
        raise UserError("no experiment is running.", "no-experiment")
    _gather(database, running)
    _end(database, running)
    return _report(database, running)


def tend(database: Database) -> Report | None:
    """Take in what sessions have done, and end the experiment if its rules say so."""
    experiment = records.latest(database)
    if experiment is None or experiment.ended_at is not None:
        _remove_stale_mark(database)
        return _report(database, experiment) if experiment else None
    _gather(database, experiment)
    report = _report(database, experiment)
    if report.is_over:
        _end(database, experiment)
    return report


def _gather(database: Database, experiment: Experiment) -> None:
    revisions, named = _own_revisions(), {"id": experiment.id}
    watched = database.rows(
        "SELECT DISTINCT name FROM experiment_revisions WHERE experiment_id = :id", named
    )
    paths = (row["name"] for row in watched if os.path.isabs(row["name"]))
    changes.note(database, experiment.id, revisions | {p: changes.file_revision(p) for p in paths})
    # The mark's time is that of the last look, which keeps each look short in a large journal.
    mark, now = Path(running_mark()), time.time()
    looked_at = mark.stat().st_mtime - _OVERLAP_SECONDS if mark.exists() else 0
    changes.copy_policy_changes(database, experiment.id, max(looked_at, experiment.plan.started_at))
    mark.touch(0o600)
    os.utime(mark, (now, now))
    collect(database, experiment)


def _own_revisions() -> dict[str, str]:
    guidance = (path for client in registry.every() for path in client.user_guidance())
    revisions = {path: changes.file_revision(path) for path in guidance}
    return revisions | {"the installed version": pins().version}


def _report(database: Database, experiment: Experiment) -> Report:
    return build_report(
        experiment.plan,
        records.sessions(database, experiment.id),
        time.time(),
        experiment.ended_at,
        changes.listed(database, experiment.id),
    )


def _end(database: Database, experiment: Experiment) -> None:
    experiment.ended_at = time.time()
    database.run(
        "UPDATE experiments SET ended_at = :now WHERE id = :id AND ended_at IS NULL",
        {"now": experiment.ended_at, "id": experiment.id},
    )
    _remove_stale_mark(database)


def _remove_stale_mark(database: Database) -> None:
    if os.path.exists(running_mark()):
        with database.transaction():  # or it could be the mark of one that is just starting
            if not database.rows("SELECT 1 FROM experiments WHERE ended_at IS NULL"):
                Path(running_mark()).unlink(missing_ok=True)
