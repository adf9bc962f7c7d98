"""Where this laptop stands with its team, told without asking the server."""

import time

from msgspec import Struct

from ledger_gate.base.wording import counted
from ledger_gate.store.preflight_log import whole_journal
from ledger_gate.team.laptop import membership, unsent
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
    set_aside: list[str]
    revisions: dict[str, str]
    refused: list[str]


def standing() -> Standing:
    member = membership.require()
    age = max(time.time() - (member.synced_at or 0), 0)
    url = member.server.url
    state = member.trouble or f"in touch {spelled(age)} ago"
    return Standing(
        summary=f"{member.who}; {state}" if url in state else f"{member.who} at {url}; {state}",
        url=url,
        developer=member.developer,
        team=member.team,
        server_version=member.server_version,
        synced_at=member.synced_at,
        trouble=member.trouble,
        clock_error=member.clock_error,
        waiting=member.spool.waiting(whole_journal()),
        dropped=member.spool.dropped,
        set_aside=set_aside(),
        revisions=revisions_in_force(),
        refused=member.refused,
    )


def set_aside() -> list[str]:
    """A sentence for each earlier membership that has records left."""
    return [
        f"This laptop keeps {counted(count, 'unsent record')} of {left.developer} until "
        f"{left.developer} joins {left.url} from it again."
        for left in unsent.load()
        if (count := left.spool.waiting(whole_journal()))
    ]
