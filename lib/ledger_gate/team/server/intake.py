"""Taking in what a laptop sends. Whom it belongs to comes from the token alone."""

import contextlib
import hashlib
import time
from collections import defaultdict
from collections.abc import Mapping

import msgspec
from msgspec import Raw, structs

from ledger_gate import __version__
from ledger_gate.base.identity import Identity
from ledger_gate.store.database import Database, Row
from ledger_gate.store.position import Position
from ledger_gate.store.postgres import TAKE_TURN
from ledger_gate.team.protocol import (
    MOST_RECORDS,
    TEXT_COLUMNS,
    Batch,
    Greeting,
    Record,
    Reply,
    Sync,
)
from ledger_gate.team.server import experiment
from ledger_gate.team.server.documents import Published
from ledger_gate.web.errors import HttpError
from ledger_gate.web.tokens import Token

MOST_LAPTOPS = 200  # of one developer
_CLOCK_TOLERANCE_SECONDS = 120
# One statement, so that its turn lasts no round trip. Nor does the turn wait for the disk: the
# laptop's own row is written next, and that commit flushes this one before anything is confirmed.
_STORE = f"""
WITH turn AS MATERIALIZED (SELECT {TAKE_TURN}, set_config('synchronous_commit', 'off', true))
INSERT INTO decisions (call_id, at, developer, team, subject, microseconds, detail,
    {", ".join(TEXT_COLUMNS)})
SELECT :source || '/' || call_id, at, :developer, :team, coalesce(policy_file, ''),
    coalesce(microseconds, 0), coalesce(detail::text, '{{}}'),
    {", ".join(f"coalesce({column}, '')" for column in TEXT_COLUMNS)}
FROM turn, json_to_recordset(:records) AS sent (call_id text, at float8, policy_file text,
    microseconds bigint, detail json, {", ".join(f"{column} text" for column in TEXT_COLUMNS)})
ON CONFLICT (call_id) DO NOTHING
"""
_HEARD = """
INSERT INTO laptops AS old (id, developer, team, token_id, not_before, first_heard_at, heard_at,
    clock_error, report, reached, unreadable, outcomes_digest)
VALUES (:id, :developer, :team, :token, :since, :now, :now, :clock_error,
    :report, :reached, :unreadable, :digest)
ON CONFLICT (id) DO UPDATE SET team = :team, token_id = :token, heard_at = :now,
    clock_error = :clock_error, report = :report, reached = :reached,
    unreadable = old.unreadable + :unreadable, outcomes_digest = :digest
"""
_decode_record = msgspec.json.Decoder(Record).decode
_decode_position = msgspec.json.Decoder(Position | None).decode


def receive(database: Database, token: Token, sync: Sync, files: Mapping[str, Published]) -> Reply:
    now, laptop_id = time.time(), _laptop_id(token, sync)
    known = _known(database, token, laptop_id, now)
    # The first release let admins join, and such a laptop goes on.
    if token.admin and known.get("token_id") != token.id:
        raise HttpError(
            403,
            "This is an admin's token, with which an agent here could change the team's policy. "
            "Join with one that was made without --admin.",
        )
    clock_error = sync.sent_at - now if abs(sync.sent_at - now) > _CLOCK_TOLERANCE_SECONDS else 0
    sent = sync.batch.records if sync.batch else []
    records = _readable(sent)
    # A clock may also have been wrong for a while, and right again by now.
    for record in records:
        record.at = min(max(record.at - clock_error, known["not_before"]), now)
    # A download of the team's file is no edit of the developer's. The fleet view shows revisions.
    made = [record for record in records if not record.policy_file.startswith("team/")]
    for record in made:
        record.policy_file = record.policy_file and f"their own {record.policy_file}"
    for team, of_team in _by_team(database, token, made).items():
        store(database, laptop_id, Identity(token.developer, team), of_team)
    reached = _reached(_decode_position(known["reached"]), sync.batch)
    digest = known["outcomes_digest"]
    if sync.outcomes:
        experiment.keep_outcomes(database, laptop_id, token.team, sync.outcomes)
        digest = sync.outcomes.digest
    heard = {
        "id": laptop_id,
        "developer": token.developer,
        "team": token.team,
        "token": token.id,
        "since": known["not_before"],
        "now": now,
        "clock_error": clock_error,
        "report": msgspec.json.encode(sync.report).decode(),
        "reached": msgspec.json.encode(reached).decode(),
        "unreadable": len(sent) - len(records),
        "digest": digest,
    }
    database.run(_HEARD, heard)
    has = sync.report.revisions
    return Reply(
        developer=token.developer,
        team=token.team,
        version=__version__,
        clock_error=clock_error,
        reached=reached,
        files={name: it.content for name, it in files.items() if has.get(name) != it.revision},
        experiment=experiment.shared(database),
        outcomes_digest=digest,
        known_since=known["first_heard_at"],
    )


def store(database: Database, source: str, owner: Identity, records: list[Record]) -> None:
    """Keep the records that are new. An id counts only within its source."""
    if records:
        encoded = msgspec.json.encode(records).decode()
        database.run(_STORE, {"source": source, "records": encoded, **structs.asdict(owner)})


def note_leaving(database: Database, token: Token, greeting: Greeting) -> bool:
    left = {"id": _laptop_id(token, greeting), "now": time.time()}
    return database.run("UPDATE laptops SET left_at = :now WHERE id = :id", left) == 1


def _by_team(database: Database, token: Token, records: list[Record]) -> dict[str, list[Record]]:
    """A record from before its token was made is of the team that the developer was in then."""
    if all(record.at >= token.created_at for record in records):
        return {token.team: records}
    earlier = database.rows(
        "SELECT team, created_at, revoked_at FROM tokens WHERE developer = :developer "
        "AND kind = 'token' AND admin = 0 ORDER BY created_at DESC",
        {"developer": token.developer},
    )

    def team_at(at: float) -> str:
        """That of the newest token that was valid then, or else of the one revoked last."""
        had = [row for row in earlier if row["created_at"] <= at < token.created_at]
        last = max(had, key=lambda row: min(row["revoked_at"] or at, at), default=None)
        return str(last["team"]) if last else token.team

    found = defaultdict(list)
    for record in records:
        found[team_at(record.at)].append(record)
    return found


def _laptop_id(token: Token, greeting: Greeting) -> str:
    """Made with the developer's name, so that nobody can speak for another's laptop."""
    return hashlib.sha256(f"{token.developer}\n{greeting.laptop}".encode()).hexdigest()[:20]


def _known(database: Database, token: Token, laptop_id: str, now: float) -> Row:
    for row in database.rows(
        "SELECT token_id, not_before, first_heard_at, reached, outcomes_digest "
        "FROM laptops WHERE id = :id",
        {"id": laptop_id},
    ):
        return row
    others = database.rows(
        "SELECT 1 FROM laptops WHERE developer = :developer AND left_at IS NULL",
        {"developer": token.developer},
    )
    if len(others) >= MOST_LAPTOPS:
        raise HttpError(403, f"{token.developer} has {MOST_LAPTOPS} laptops, which is the limit.")
    # After a restore the laptop may be older than this row and its token, but not than the team.
    (oldest,) = database.rows("SELECT min(created_at) AS not_before FROM tokens")
    return {**oldest, "first_heard_at": now, "reached": "null", "outcomes_digest": ""}


def _readable(sent: list[Raw]) -> list[Record]:
    if len(sent) > MOST_RECORDS:
        raise HttpError(
            413, f"holds {len(sent)}, over the limit of {MOST_RECORDS}", "batch.records"
        )
    records = []
    for raw in sent:
        with contextlib.suppress(ValueError, RecursionError):
            records.append(_decode_record(raw))
    return records


def _reached(before: Position | None, batch: Batch | None) -> Position | None:
    """It moves only by a batch that begins where it stands, so it never passes over a gap."""
    if batch is None:
        return before
    stands = before or batch.start or batch.after
    return batch.through if stands == batch.after else stands
