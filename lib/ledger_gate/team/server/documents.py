"""The team's policy files. Each is the newest of its versions in the database."""

from typing import Any, NamedTuple, TypeVar

from ledger_gate.base.files import format_json, parse_json_object
from ledger_gate.config.snapshot import Document, Snapshot, StaleEdit
from ledger_gate.store import journal
from ledger_gate.store.database import Database
from ledger_gate.team.server import audit
from ledger_gate.web import versions
from ledger_gate.web.backend import Change

T = TypeVar("T")


class Published(NamedTuple):
    revision: str
    content: str
    at: float


def published(database: Database) -> dict[str, Published]:
    rows = database.rows(
        "SELECT name, revision, content, at FROM document_versions "
        "WHERE id IN (SELECT max(id) FROM document_versions GROUP BY name)"
    )
    return {row.pop("name"): Published(**row) for row in rows}


def seed(database: Database, document: Document[Any]) -> None:
    """Give a new team the file that a new user gets."""
    first = document.current()
    with database.transaction():
        if not versions.newest(database, document.name, 1):
            versions.keep(database, document.name, first.revision, first.data.decode(), "")
            audit.append(database, journal.change_entry(document.name, first.revision, ""))


def save(
    database: Database, document: Document[T], change: Change, author: str, based_on: str | None
) -> Snapshot[T]:
    """Validating is slow, so it is done outside the transaction, and again after a lost race."""
    while True:
        before = published(database)[document.name]
        if based_on not in (None, before.revision):
            raise StaleEdit(f"{document.name} was changed by someone else. Reload it.")
        written = parse_json_object(before.content.encode(), document.name)
        change(written)
        data = format_json(written)
        saved = Snapshot(document.parse(data), data)
        with database.transaction():
            if versions.newest(database, document.name, 1)[0].revision == before.revision:
                if saved.revision != before.revision:
                    versions.keep(database, document.name, saved.revision, data.decode(), author)
                    audit.record(
                        database, journal.change_entry(document.name, saved.revision, author)
                    )
                return saved
