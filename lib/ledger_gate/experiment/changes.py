"""Noticing when policy or guidance changes under a running experiment."""

import os
import time
from collections.abc import Mapping

from msgspec import Struct

from ledger_gate.clients import registry
from ledger_gate.config.snapshot import revision_of
from ledger_gate.store.database import Database
from ledger_gate.store.journal import POLICY_CHANGE

_MOST_BYTES = 1024 * 1024
_INSERT = (
    "INSERT INTO experiment_revisions (experiment_id, name, at, revision, is_change) "
    "VALUES (:id, :name, :at, :revision, :is_change) ON CONFLICT DO NOTHING"
)


class Change(Struct):
    name: str
    at: float  # for guidance, when the change was noticed


def file_revision(path: str) -> str:
    """Empty if there is no such file."""
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return ""
    with open(path, "rb") as stream:
        return revision_of(stream.read(_MOST_BYTES))


def repo_guidance(repo: str) -> dict[str, str]:
    paths = (f"{repo}/{name}" for client in registry.every() for name in client.guidance_files)
    return {path: file_revision(path) for path in paths}


def note(database: Database, experiment_id: str, revisions: Mapping[str, str]) -> None:
    """The first revision of a name is its baseline, and any other after it is a change."""
    for name, revision in revisions.items():
        named = {"id": experiment_id, "name": name}
        last = database.rows(
            "SELECT revision FROM experiment_revisions "
            "WHERE experiment_id = :id AND name = :name ORDER BY at DESC LIMIT 1",
            named,
        )
        if not last or last[0]["revision"] != revision:
            seen = {"at": time.time(), "revision": revision, "is_change": len(last)}
            database.run(_INSERT, named | seen)


def copy_policy_changes(database: Database, experiment_id: str, since: float) -> None:
    """An experiment outlasts the journal's rows."""
    for row in database.rows(
        "SELECT subject AS name, at, policy_hash AS revision FROM decisions "
        "WHERE at > :since AND event = :event",
        {"since": since, "event": POLICY_CHANGE},
    ):
        database.run(_INSERT, row | {"id": experiment_id, "is_change": 1})


def listed(database: Database, experiment_id: str) -> list[Change]:
    rows = database.rows(
        "SELECT name, at FROM experiment_revisions "
        "WHERE experiment_id = :id AND is_change = 1 ORDER BY at",
        {"id": experiment_id},
    )
    return [Change(**row) for row in rows]
