"""Answering a call that the guard stopped on this machine."""

from ledger_gate.activity import search
from ledger_gate.base.files import Json
from ledger_gate.guard import allowing
from ledger_gate.guard.policy import POLICY
from ledger_gate.store import stops
from ledger_gate.store.database import Row
from ledger_gate.store.stops import Answer
from ledger_gate.web.endpoint import Asked, Body, Router
from ledger_gate.web.errors import HttpError
from ledger_gate.web.routes import documents
from ledger_gate.web.routes.activity import Id
from ledger_gate.web.routes.guard import BACKTEST_CALLS

local = Router(documents.GOVERNANCE)


class Stopped(Body, frozen=True):
    decision_id: Id


class Withdrawal(Stopped, frozen=True):
    answer: Answer = Answer.NONE  # the one that the stop had before it was allowed


class Dismissal(Body, frozen=True):
    ids: list[Id]


@local.route("GET", "/stop")
def stop(asked: Asked, query: Stopped) -> Row:
    """A stopped call's decision, with the person's answer."""
    return stops.with_answers(asked.database, [_recorded(asked, query)])[0]


@local.route("POST", "/propose-exception")
def propose_exception(asked: Asked, body: Stopped) -> allowing.Proposal:
    """The exceptions that let a recorded call through and no other, with their backtest."""
    try:
        return allowing.propose(_recorded(asked, body), asked.database, BACKTEST_CALLS)
    except allowing.NoFingerprint as error:
        raise HttpError(409, str(error)) from None


@local.route("POST", "/stop/allow-once")
def allow_once(asked: Asked, body: Stopped) -> bool:
    """Let the call through the next time that it comes, as `ledger-gate allow` does."""
    row = _recorded(asked, body)
    allowing.grant(asked.database, row, allowing.allowance_for(row), always=False)
    return True


@local.route("POST", "/stop/allow-always")
def allow_always(asked: Asked, body: Stopped) -> Json:
    """Save its exceptions, and give the policy. If-Match guards against a lost edit."""
    row = _recorded(asked, body)
    exceptions = allowing.allowance_for(row).exceptions
    saved = documents.save(asked, POLICY, lambda file: allowing.add_exceptions(file, exceptions))
    allowing.note_allowed(asked.database, row, always=True)
    return saved


@local.route("POST", "/stop/withdraw")
def withdraw(asked: Asked, body: Withdrawal) -> bool:
    """List an allowed call as waiting again. False if it was allowed once, and has run."""
    earlier = Answer.NONE if body.answer is Answer.ONCE else body.answer  # which would allow it
    return stops.withdraw(asked.database, body.decision_id, earlier)


@local.route("POST", "/stop/dismiss")
def dismiss(asked: Asked, body: Dismissal) -> list[int]:
    """Take calls off the waiting list, without allowing them."""
    return stops.dismiss(asked.database, body.ids)


def _recorded(asked: Asked, which: Stopped) -> Row:
    row = search.decision(asked.database, which.decision_id)
    if row is None or not row["tool"]:
        raise HttpError(404, "is no recorded tool call", "decisionId")
    return row
