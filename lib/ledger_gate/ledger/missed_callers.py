"""At the end of a turn, tells the agent of uses that its edits have left behind.

Edits pay nothing for this: undo has recorded what the files held before.
"""

from collections import defaultdict

from ledger_gate.base.errors import UserError
from ledger_gate.core.context import Context
from ledger_gate.core.events import Event
from ledger_gate.core.verdicts import Decision, Verdict
from ledger_gate.ledger.references.dialects import RESOLVED, language_of
from ledger_gate.workspace import history

_MAX_FILES = 200
_ADVICE = "Update them, or say why they should stay. You are told this once."


def check_callers(event: Event, context: Context) -> Verdict | None:
    session = {"session": event.session_id}
    rows = context.database.rows(
        "SELECT last_edit FROM caller_checks WHERE session_id = :session", session
    )
    last_edit, earlier = history.before_edits(event.session_id, rows[0]["last_edit"] if rows else 0)
    earlier = {path: old for path, old in earlier.items() if language_of(path) in RESOLVED}
    if not earlier or context.storage_fault:  # it could not be told only once
        return None
    found = []
    if any(earlier.values()) and len(earlier) <= _MAX_FILES:
        context.require_own_process()
        by_root: defaultdict[str, dict[str, bytes | None]] = defaultdict(dict)
        for path, old in earlier.items():
            if project := context.repos.project(path):
                by_root[project.root][path[len(project.root) + 1 :]] = old and history.read(old)
        found = [text for root in by_root if (text := _missed(root, by_root[root], context))]
    context.writing().run(
        "INSERT INTO caller_checks (session_id, last_edit, at) VALUES (:session, :edit, :now) "
        "ON CONFLICT (session_id) DO UPDATE SET last_edit = :edit, at = :now",
        session | {"edit": last_edit, "now": context.now},
    )
    if not found:
        return None
    summary = "uses of a changed definition were not updated"
    reason = "\n".join([f"ledger-gate: {summary}.", *found, _ADVICE])
    return Verdict(Decision.DENY, "missed-caller", reason, summary=summary)


def _missed(root: str, earlier: dict[str, bytes | None], context: Context) -> str:
    from ledger_gate.ledger import api

    try:
        return api.missed_uses(root, earlier, session=context.session_folder)
    except (UserError, OSError):  # a folder that the ledger does not serve
        return ""
