"""The line that tells the person what a turn changed, and what was checked since."""

import os

from ledger_gate.base.wording import counted
from ledger_gate.core.context import Context
from ledger_gate.core.events import Event
from ledger_gate.core.verdicts import Verdict
from ledger_gate.verify.claims.model import CHECK_TOPICS, Outcome, Run, Topic
from ledger_gate.verify.claims.records import Records, Turn
from ledger_gate.verify.claims.staleness import code_changed_since, without_detours
from ledger_gate.workspace import history

_NAMED_FILES = 3


def receipt(event: Event, context: Context, turn: Turn) -> Verdict | None:
    records, since = Records(context.database, event.session_id), max(turn.began, turn.reported)
    if not (edits := records.code_edits(since)):
        return None
    # After a commit, a file may be as it was only because another branch is checked out.
    is_committed = bool(records.runs(Topic.COMMIT, since=since, limit=1))
    unchanged = set() if is_committed else history.taken_back(event.session_id, since)
    if not (code := [row["path"] for row in edits if row["path"] not in unchanged]):
        return None
    files = [each for each in dict.fromkeys(code + records.edited(since)) if each not in unchanged]
    latest: dict[Topic, Run] = {}
    for topic in (*CHECK_TOPICS, Topic.ANY):
        runs = without_detours(records.runs(topic, since=edits[0]["code_at"]), event, context)
        if runs and not code_changed_since(runs[0], event, context):
            latest[topic] = runs[0]
    names = ", ".join(map(os.path.basename, files[:_NAMED_FILES]))
    more = ", …" if len(files) > _NAMED_FILES else ""
    count = counted(len(files), "file")
    checks = {topic.value: latest[topic].result.value for topic in CHECK_TOPICS if topic in latest}
    results = ", ".join(_result(latest[Topic(topic)]) for topic in checks)
    unchecked = "no check was seen to pass" if latest else "no check has run"
    line = f"{count} changed ({names}{more}); since then {results or unchecked}."
    detail = {"receipt": {"files": len(files), "checks": checks}}
    return Verdict(rule="receipt", reason=line, notice=f"ledger-gate: {line}", detail=detail)


def _result(run: Run) -> str:
    if run.result is Outcome.PASSED:
        return f"{run.kind} passed" + (f" ({run.executed})" if run.executed else "")
    if run.result is Outcome.FAILED:
        return f"{run.kind} FAILED" + (f" ({run.failures})" if run.failures else "")
    return "no test ran" if run.result is Outcome.EMPTY else f"{run.kind} ran, result unseen"
