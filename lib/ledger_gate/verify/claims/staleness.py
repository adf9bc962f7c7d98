"""Whether a run was of the code as it is now."""

from ledger_gate.core.context import Context
from ledger_gate.core.events import Event
from ledger_gate.verify.claims.code import is_same_code
from ledger_gate.verify.claims.model import Run, Topic
from ledger_gate.verify.claims.records import Records
from ledger_gate.workspace import history

_MOST_COMPARED = 5
_MOST_PASSED_OVER = 5


def code_changed_since(run: Run, event: Event, context: Context) -> list[str]:
    """A subagent answers only for its own changes, and nobody for a person's."""
    records = Records(context.database, event.session_id)
    edits = [row for row in records.code_edits(0, event.agent_id) if row["root"] == run.root]
    paths = list(dict.fromkeys(row["path"] for row in edits if row["code_at"] > run.at))
    may_be_put_back = edits and records.runs(Topic.CHECKOUT, since=run.at, limit=1)
    if not (paths or may_be_put_back) or run.state is None:
        return paths
    if (found := history.changed(run.root, run.state)) is None:
        return paths
    # An edit may have been taken back, or have touched only comments.
    known = set(history.written_by(event.session_id, since_time=run.at))
    differs = {change.path: change for change in found}
    paths = [path for path in paths if path in differs or path not in known]
    # An earlier edit may have been stashed, or on another branch, during the run.
    earlier = sorted({row["path"] for row in edits}.difference(paths) & differs.keys())
    paths += [
        path
        for path in earlier
        if history.is_as_written(event.session_id, differs[path], run.state)
    ]
    if len(paths) > _MOST_COMPARED:
        return paths
    return [path for path in paths if not (path in differs and _is_cosmetic(differs[path]))]


def without_detours(runs: list[Run], event: Event, context: Context) -> list[Run]:
    """Newest first, from the latest that was of the code as it is now, or all if none was.

    An agent tries the old code, or breaks the new on purpose, and then puts its work back.
    """
    for number, run in enumerate(runs[: _MOST_PASSED_OVER + 1]):
        if run.root != runs[0].root:
            break
        if not code_changed_since(run, event, context):
            return runs[number:]
    return runs


def _is_cosmetic(change: history.FileChange) -> bool:
    before, after = (each and history.read(each) for each in (change.before, change.after))
    if before is None or after is None:
        return False
    return is_same_code(
        change.path, before.decode(errors="replace"), after.decode(errors="replace")
    )
