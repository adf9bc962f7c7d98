"""Where this laptop stands with its team, told without asking the server."""

import time

from msgspec import Struct

from ledger_gate.evidence.preflight_log import whole_journal
from ledger_gate.team.laptop import membership
from ledger_gate.team.laptop.copies import revisions_in_force
from ledger_gate.team.wording import spelled


class Standing(Struct, kw_only=True):
    summary: str
    url: str
    developer: str
    team: str
    server_version: str
    synced_at: float | None
    trouble: str
    clock_error: float
    waiting: int
    dropped: int
    revisions: dict[str, str]
    refused: list[str]


def standing() -> Standing:
    member = membership.require()
    age = max(time.time() - (member.synced_at or 0), 0)
    state = member.trouble or f"in touch {spelled(age)} ago"
    return Standing(
        summary=f"{member.who} at {member.server.url}; {state}",
        url=member.server.url,
        developer=member.developer,
        team=member.team,
        server_version=member.server_version,
        synced_at=member.synced_at,
        trouble=member.trouble,
        clock_error=member.clock_error,
        waiting=member.spool.waiting(whole_journal()),
        dropped=member.spool.dropped,
        revisions=revisions_in_force(),
        refused=member.refused,
    )
