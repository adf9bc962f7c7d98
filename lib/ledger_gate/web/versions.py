"""Earlier versions of the policy files, kept so that any save can be undone."""

import difflib
import time

from msgspec import Struct, convert

from ledger_gate.base.files import Json, format_json, parse_json_object
from ledger_gate.store.database import Database
from ledger_gate.web.errors import HttpError


class Version(Struct, frozen=True):
    id: int
    revision: str
    at: float
    author: str  # empty where the file was edited directly


def keep(database: Database, name: str, revision: str, content: str, author: str) -> None:
    """Add a version, unless it is the newest one already."""
    if [version.revision for version in newest(database, name, 1)] != [revision]:
        database.run(
            "INSERT INTO document_versions (name, revision, at, author, content) "
            "VALUES (:name, :revision, :at, :author, :content)",
            {
                "name": name,
                "revision": revision,
                "at": time.time(),
                "author": author,
                "content": content,
            },
        )


def newest(database: Database, name: str, limit: int) -> list[Version]:
    rows = database.rows(
        "SELECT id, revision, at, author FROM document_versions WHERE name = :name "
        "ORDER BY id DESC LIMIT :limit",
        {"name": name, "limit": limit},
    )
    return convert(rows, list[Version])


def content_of(database: Database, name: str, revision: str) -> Json:
    rows = database.rows(
        "SELECT content FROM document_versions WHERE name = :name AND revision = :revision LIMIT 1",
        {"name": name, "revision": revision},
    )
    if not rows:
        raise HttpError(404, f"{name} has no such version", "revision")
    return parse_json_object(rows[0]["content"].encode(), name)


def difference(before: Json, after: Json) -> list[str]:
    """The lines of a unified diff, without its header."""
    old, new = (format_json(side).decode().splitlines() for side in (before, after))
    return list(difflib.unified_diff(old, new, lineterm=""))[2:]


def forget_all_but(database: Database, name: str, count: int) -> None:
    if kept := newest(database, name, count):
        database.run(
            "DELETE FROM document_versions WHERE name = :name AND id < :oldest",
            {"name": name, "oldest": kept[-1].id},
        )
