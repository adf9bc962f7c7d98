"""Bringing a database up to date from the SQL files in `migrations/`.

Migrations only add, so a rolled-back install still opens a database that a newer one used.
"""

import os
from pathlib import Path

from ledger_gate.store.database import Database

_FOLDER = Path(__file__).with_name("migrations")


def migrate(database: Database, serial: str) -> None:
    """Apply what is missing. `serial` is the engine's type for a generated primary key."""
    database.run("CREATE TABLE IF NOT EXISTS migrations (name TEXT PRIMARY KEY)")
    if not _missing(database):
        return
    with database.transaction():
        for name in _missing(database):  # another process may have been first
            run_script(database, name, serial)
            database.run("INSERT INTO migrations (name) VALUES (:name)", {"name": name})


def run_script(database: Database, name: str, serial: str = "") -> None:
    script = (_FOLDER / name).read_text("utf-8").replace("{serial}", serial)
    for statement in filter(str.strip, script.split(";\n")):
        database.run(statement)


def _missing(database: Database) -> list[str]:
    applied = {row["name"] for row in database.rows("SELECT name FROM migrations")}
    return sorted(set(os.listdir(_FOLDER)) - applied)
