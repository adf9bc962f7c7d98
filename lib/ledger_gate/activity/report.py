"""What ledger-gate did in a period, for `report` and the console. Every figure is a count."""

from msgspec import Struct

from ledger_gate.activity import facts, files, rollup, waiting
from ledger_gate.activity.facts import Fact
from ledger_gate.store.database import Database
from ledger_gate.store.stops import Answer
from ledger_gate.workspace import history
from ledger_gate.workspace.store import existing_store

_MOST_LISTED = 200


class Guard(Struct):
    denied: int
    asked: int
    approved: int  # asks after which the call ran
    allowed: int  # with `ledger-gate allow`
    waiting: int


class Restored(Struct):
    undos: int = 0
    files: int = 0


class Claims(Struct):
    caught: int
    repeated: int  # after the agent had been sent back


class SentBack(Struct):
    contracts: int
    missed_callers: int


class Check(Struct):
    command: str
    result: str
    at: float
    is_outdated: bool  # code changed after it


class Project(Struct):
    root: str
    files: int
    last_check: Check | None


class Gate(Struct):
    denials: int
    turns: int
    answers: int  # those that cited a file
    answers_used: int


class Report(Struct):
    since: float
    stopped: list[waiting.Stop]  # the newest of those that still wait
    guard: Guard
    restored: Restored
    claims: Claims
    sent_back: SentBack
    changed: list[Project]
    gate: Gate


def report(database: Database, since: float, waiting_since: float | None = None) -> Report:
    rollup.catch_up(database)
    waiting_since = since if waiting_since is None else waiting_since

    def counts(*wanted: Fact) -> list[int]:
        return [facts.count(database, fact, since) for fact in wanted]

    return Report(
        since,
        waiting.newest(database, waiting_since, _MOST_LISTED),
        _guard(database, since, waiting_since),
        _restored(since),
        Claims(*counts(Fact.CLAIM_SENT_BACK, Fact.CLAIM_INSISTED)),
        SentBack(*counts(Fact.CONTRACT_SENT_BACK, Fact.MISSED_CALLER)),
        _changed(database, since),
        Gate(*counts(Fact.GATE_DENIAL, Fact.GATE_TURN, Fact.CITED, Fact.CITED_AND_USED)),
    )


def _guard(database: Database, since: float, waiting_since: float) -> Guard:
    (row,) = database.rows(
        "SELECT count(*) FILTER (WHERE verdict = 'deny') AS denied, "
        "count(*) FILTER (WHERE verdict = 'ask') AS asked, "
        f"count(*) FILTER (WHERE answer = '{Answer.APPROVED}') AS approved, "
        f"count(*) FILTER (WHERE answer IN ({waiting.ALLOWED})) AS allowed "
        "FROM stops WHERE at >= :since",
        {"since": since},
    )
    return Guard(**row, waiting=waiting.count(database, waiting_since))


def _restored(since: float) -> Restored:
    if (store := existing_store()) is None:
        return Restored()
    counts = [history.count_files(store, undo.id) for undo in files.undos(store, since)]
    return Restored(len(counts), sum(counts))


def _changed(database: Database, since: float) -> list[Project]:
    """The project that was edited last comes first."""
    edited = database.rows(
        "SELECT root, count(DISTINCT path) AS files, max(code_at) AS code_at FROM session_edits "
        "WHERE at >= :since GROUP BY root ORDER BY max(at) DESC LIMIT :limit",
        {"since": since, "limit": _MOST_LISTED},
    )
    return [
        Project(row["root"], row["files"], _last_check(database, row["root"], row["code_at"]))
        for row in edited
    ]


def _last_check(database: Database, root: str, code_at: float) -> Check | None:
    """Of the checks in one call, a failed one is named first."""
    rows = database.rows(
        "SELECT command, result, at FROM check_runs WHERE root = :root "
        "AND kind IN ('tests', 'lint', 'types', 'build') "
        "ORDER BY at DESC, result = 'failed' DESC LIMIT 1",
        {"root": root},
    )
    return Check(**rows[0], is_outdated=rows[0]["at"] < code_at) if rows else None
