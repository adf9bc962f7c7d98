"""Giving each parent session its arm, at the first hook that finds it in a project."""

from ledger_gate.clients import registry
from ledger_gate.core.context import Context
from ledger_gate.core.events import NO_SESSION, SELF_TEST_SESSION, Event
from ledger_gate.experiment import changes, records
from ledger_gate.experiment.plan import Arm, Phase
from ledger_gate.store.database import Row


def arm_in_force(event: Event, context: Context, left_out: str) -> Arm | None:
    """The arm that drives this call's gate, if any. `left_out` is a reason not to count it."""
    client = registry.get(event.client)
    is_session = event.session_id != NO_SESSION and client.has_ledger and client.transcripts()
    if not is_session or not context.is_local or event.session_id.startswith(SELF_TEST_SESSION):
        return None
    row = _enrolment(event, context)
    if row and row["phase"] is None and context.project:
        # Committed by itself, so that it outlasts a check that starts over in another process.
        with context.database.transaction():
            row = _enrol(event, context, left_out)
    if row is None or row["phase"] is None:
        return None
    if left_out and not row["left_out"]:
        context.database.run(
            "UPDATE experiment_sessions SET left_out = :why "
            "WHERE experiment_id = :id AND session_id = :session",
            {"why": left_out, "id": row["id"], "session": event.session_id},
        )
    return Arm(row["arm"]) if row["arm"] and row["phase"] == Phase.LIVE and not left_out else None


def _enrolment(event: Event, context: Context) -> Row | None:
    """The running experiment, with this session's columns empty until it is enrolled."""
    rows = context.database.rows(
        "SELECT id, plan, phase, arm, left_out FROM experiments LEFT JOIN experiment_sessions "
        "ON experiment_id = id AND session_id = :session "
        "WHERE ended_at IS NULL AND started_at <= :now AND ends_by > :now",
        {"session": event.session_id, "now": context.now},
    )
    return rows[0] if rows else None


def _enrol(event: Event, context: Context, left_out: str) -> Row | None:
    row, project = _enrolment(event, context), context.repos.project(event.cwd) or context.project
    if row is None or row["phase"] is not None or project is None:  # a parallel call was first
        return row
    plan, developer = records.decode_plan(row["plan"]), context.call.identity.developer
    phase = plan.phase_at(context.now)
    stratum = {"id": row["id"], "repo": project.repo, "phase": phase.value}
    earlier = context.database.rows(
        "SELECT count(*) AS draws FROM experiment_sessions "
        "WHERE experiment_id = :id AND repo = :repo AND phase = :phase AND arm <> ''",
        stratum,
    )[0]["draws"]
    arm = "" if left_out else plan.draw(developer, project.repo, phase, earlier).value
    enrolled = stratum | {"arm": arm, "left_out": left_out}
    context.database.run(
        "INSERT INTO experiment_sessions "
        "(experiment_id, session_id, developer, repo, phase, arm, left_out, assigned_at) "
        "VALUES (:id, :session, :developer, :repo, :phase, :arm, :left_out, :now)",
        enrolled | {"session": event.session_id, "developer": developer, "now": context.now},
    )
    changes.note(context.database, row["id"], changes.repo_guidance(project.repo))
    return enrolled
