"""One request to the server, with the next batch from the spool."""

import time
from typing import NamedTuple

import msgspec
from msgspec import Raw
from msgspec.structs import replace

from ledger_gate.store.database import Database
from ledger_gate.team.laptop.link import Link, TooLarge
from ledger_gate.team.laptop.spool import Spool
from ledger_gate.team.protocol import (
    MOST_RECORDS,
    PROTOCOL,
    SYNC_PATH,
    Batch,
    Outcomes,
    Reply,
    Report,
    Sync,
    record_of,
)


class Exchange(NamedTuple):
    reply: Reply
    spool: Spool
    has_more: bool  # rows that came in meanwhile do not count: they wait for the next round


def send(
    link: Link,
    laptop: str,
    report: Report,
    database: Database | None,
    spool: Spool,
    outcomes: Outcomes | None = None,
) -> Exchange:
    """Without a database it only reports. A batch that is too large is halved."""
    rows = spool.next_rows(database, MOST_RECORDS) if database else []
    while True:
        moved = spool.past(rows)
        records = [Raw(msgspec.json.encode(record_of(row))) for row in rows]
        waiting = moved.waiting(database) if database else 0
        message = Sync(
            protocol=PROTOCOL,
            laptop=laptop,
            sent_at=time.time(),
            report=replace(report, waiting=waiting, dropped=moved.dropped),
            batch=Batch(spool.sent, moved.sent, records, spool.start) if database else None,
            outcomes=outcomes,
        )
        try:
            reply = link.post(SYNC_PATH, message, Reply)
        except TooLarge:
            if len(rows) <= 1 and outcomes is None:
                raise
            if len(rows) <= 1:
                outcomes = None
            rows = rows[: (len(rows) + 1) // 2]
        else:
            settled = moved.back_to(database, reply.reached) if database else moved
            has_more = settled.sent != spool.sent and (waiting > 0 or settled != moved)
            return Exchange(reply, settled, has_more)
