"""Results that come after their call: a background task ends, or the agent reads a log."""

import re

import msgspec

from ledger_gate.core.context import Context
from ledger_gate.core.events import Event
from ledger_gate.verify.claims.model import CHECK_TOPICS, Outcome, Run, Topic
from ledger_gate.verify.claims.output import printed_by_programs, read_tests
from ledger_gate.verify.claims.records import Records

_EXIT_CODE = re.compile(r"\bexit code (\d+)")
_NOTICE_HEAD = 2000


def from_notice(event: Event, context: Context) -> None:
    """Of a prompt that the client wrote."""
    notice = event.prompt[:_NOTICE_HEAD]
    if not (codes := _EXIT_CODE.findall(notice)) or len(codes) > 1:
        return
    for run in Records(context.database, event.session_id).runs(*CHECK_TOPICS):
        if run.result is Outcome.RUNNING and run.log in notice:
            run.result = Outcome.PASSED if codes == ["0"] else Outcome.FAILED
            _save(event, context, run)


def from_log(event: Event, context: Context) -> None:
    """Of a command that only reads."""
    command = event.command or ""
    for run in Records(context.database, event.session_id).runs(Topic.TESTS, limit=1):
        if run.log and run.log in command and run.result in (Outcome.UNKNOWN, Outcome.RUNNING):
            shown = read_tests(printed_by_programs(event.result.text, command))
            # Without counts, a pass may be only the start of the log.
            if shown.failures or shown.executed:
                run.result, run.executed = shown.result, shown.executed
                run.failures, run.failed = shown.failures, shown.failed
                _save(event, context, run)


def _save(event: Event, context: Context, run: Run) -> None:
    Records(context.writing(), event.session_id).run(
        "UPDATE check_runs SET result = :result, executed = :executed, failures = :failures,"
        " failed = :failed WHERE session_id = :session AND kind = :kind AND at = :at",
        **msgspec.to_builtins(run),
    )
