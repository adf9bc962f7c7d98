"""The calls that the guard stopped, and what became of each. A stop has its decision's id."""

from collections.abc import Sequence
from enum import StrEnum

from ledger_gate.store.database import Database, Row
from ledger_gate.store.history import with_details

ONCE_HOURS = 24  # how long a call that was allowed once may take to come again
USER_ONLY_RULE = "self.allow"  # its commands refuse an agent's shell, whatever the guard says


class Answer(StrEnum):
    NONE = ""  # a denial
    OPEN = "unanswered"
    APPROVED = "approved"  # it was asked about, and ran
    REFUSED = "not-approved"  # by the person, or by a client with nobody to ask
    ONCE = "allowed-once"
    SPENT = "allowed-once-and-ran"
    ALWAYS = "allowed-always"


def add(database: Database, call_id: str, key: str, fingerprint: str, answer: Answer) -> int:
    """Note a recorded decision as a stop, and return its id. It waits if it can be allowed."""
    database.run(
        "INSERT INTO stops (id, at, session_id, agent_id, call_key, fingerprint, verdict, answer, "
        "is_waiting) SELECT id, at, session_id, agent_id, :key, :fingerprint, verdict, :answer, "
        f"CASE rule WHEN '{USER_ONLY_RULE}' THEN 0 ELSE 1 END FROM decisions WHERE call_id = :call",
        {"call": call_id, "key": key, "fingerprint": fingerprint, "answer": answer.value},
    )
    return id_of(database, call_id)


def id_of(database: Database, call_id: str) -> int:
    """0 if that call is no stop."""
    sql = "SELECT id FROM decisions JOIN stops USING (id) WHERE call_id = :call"
    return next((int(row["id"]) for row in database.rows(sql, {"call": call_id})), 0)


def end_wait(database: Database, fingerprint: str) -> list[str]:
    """That call waits no longer. Returns the sessions in which it did."""
    given = {"fingerprint": fingerprint}
    where = "WHERE fingerprint = :fingerprint AND is_waiting = 1 AND fingerprint <> ''"
    found = database.rows(f"SELECT session_id FROM stops {where}", given)
    database.run(f"UPDATE stops SET is_waiting = 0 {where}", given)
    return [row["session_id"] for row in found]


def dismiss(database: Database, ids: Sequence[int] | None) -> list[int]:
    """These stops, or else all, wait no longer. Returns those that did. Nothing is allowed."""
    with database.transaction():
        rows = database.rows("SELECT id FROM stops WHERE is_waiting = 1 ORDER BY id")
        chosen = [row["id"] for row in rows if ids is None or row["id"] in ids]
        for stop in chosen:
            database.run("UPDATE stops SET is_waiting = 0 WHERE id = :id", {"id": stop})
    return chosen


def set_answer(database: Database, stop: int, answer: Answer) -> None:
    database.run(
        "UPDATE stops SET answer = :answer, is_waiting = is_waiting * :waits WHERE id = :id",
        {"id": stop, "answer": answer.value, "waits": int(answer is Answer.REFUSED)},
    )


def allow(database: Database, stop: int, fingerprint: str, answer: Answer, now: float) -> None:
    """Allowing a call again, by the id of any try, still lets it through only once."""
    with database.transaction():
        end_wait(database, fingerprint)
        given = {"id": stop, "fingerprint": fingerprint, "answer": answer.value, "now": now}
        database.run(
            f"UPDATE stops SET answer = '' WHERE fingerprint = :fingerprint "
            f"AND answer = '{Answer.ONCE}'",
            given,
        )
        database.run(
            "UPDATE stops SET answer = :answer, fingerprint = :fingerprint, allowed_at = :now, "
            "is_waiting = 0 WHERE id = :id",
            given,
        )


def withdraw(database: Database, stop: int, earlier: Answer) -> bool:
    """Take back an allowance, so that the call's last try waits again. False if it was used."""
    given = {"id": stop, "earlier": earlier.value}
    allowed = f"'{Answer.ONCE}', '{Answer.ALWAYS}'"
    with database.transaction():
        sql = f"UPDATE stops SET answer = :earlier WHERE id = :id AND answer IN ({allowed})"
        if not database.run(sql, given):
            return False
        database.run(
            f"UPDATE stops SET is_waiting = 1 WHERE answer IN ('', '{Answer.OPEN}', "
            f"'{Answer.REFUSED}') AND id = (SELECT max(id) FROM stops "
            "WHERE fingerprint = (SELECT fingerprint FROM stops WHERE id = :id))",
            given,
        )
    return True


def allowed_once(database: Database, fingerprint: str, now: float) -> Row | None:
    """The decision that stopped this call, if it may now run once."""
    rows = database.rows(
        "SELECT id, detail FROM stops JOIN decisions USING (id) WHERE fingerprint = :fingerprint "
        f"AND answer = '{Answer.ONCE}' AND allowed_at > :oldest",
        {"fingerprint": fingerprint, "oldest": now - ONCE_HOURS * 3600},
    )
    return with_details(rows)[0] if rows else None


def open_asks(database: Database, session_id: str, agent_id: str) -> list[Row]:
    """The newest first."""
    return database.rows(
        "SELECT id, call_key FROM stops WHERE session_id = :session AND agent_id = :agent "
        f"AND answer = '{Answer.OPEN}' ORDER BY id DESC",
        {"session": session_id, "agent": agent_id},
    )


def with_answers(database: Database, decisions: list[Row]) -> list[Row]:
    ids = [row["id"] for row in decisions]
    rows = database.rows(
        "SELECT id, answer FROM stops WHERE id >= :low AND id <= :high",
        {"low": min(ids, default=0), "high": max(ids, default=0)},
    )
    answers = {row["id"]: row["answer"] for row in rows}
    return [row | {"answer": answers.get(row["id"], "")} for row in decisions]
