"""Which code a session changed after a run."""

from ledger_gate.base.projects import is_within
from ledger_gate.core.context import Context
from ledger_gate.core.events import Event
from ledger_gate.verify.claims.model import Run
from ledger_gate.verify.claims.records import Records


def root_of(path: str, context: Context) -> str:
    """The work tree of a path. Outside any project, the session's folder stands in for one."""
    if project := context.repos.project(path):
        return project.root
    return context.session_folder if is_within(path, context.session_folder) else path


def code_changed_since(run: Run, event: Event, context: Context) -> list[str]:
    """A subagent answers only for its own changes, and nobody for a person's."""
    edits = Records(context.database, event.session_id).code_edits(run.at, event.agent_id)
    return list(dict.fromkeys(row["path"] for row in edits if row["root"] == run.root))
