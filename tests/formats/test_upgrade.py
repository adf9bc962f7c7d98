"""An install over what the first release stored, and what that release finds after a rollback."""

import json
import shutil
import sqlite3
from contextlib import closing

from tests.formats.test_formats import V1, restore


def tables_of(file):
    """Each table's columns, with their type, default and constraints."""
    with closing(sqlite3.connect(file)) as database:
        names = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        return {name: set(database.execute(f"PRAGMA table_info({name})")) for (name,) in names}


def decisions_in(file, columns):
    with closing(sqlite3.connect(file)) as database:
        return set(database.execute(f"SELECT {', '.join(columns)} FROM decisions"))


def test_an_upgrade_switches_protection_on_and_leaves_the_way_back(prebuilt_home, project):
    home, database = prebuilt_home, prebuilt_home.state / "ledger-gate.db"
    shutil.copytree(V1 / "config", home.config)
    shutil.copytree(V1 / "state", home.state)
    restore(V1 / "journal.sql", database)
    home.configure(governance={"enabled": False})
    files = {path: path.read_bytes() for path in home.config.iterdir()}
    tables = tables_of(database)
    columns = [name for _, name, *_ in tables["decisions"]]
    rows = decisions_in(database, columns)

    session = home.install().session(project, LEDGER_GATE_MODE="off")
    status = home.json("status")
    on = [status[name]["enabled"] for name in ("guard", "verify", "governance")]
    assert (on, status["faults"]) == ([True, True, False], [])
    assert session.bash("rm -rf ~").decision == "deny"
    assert "env-write" in session.call("Write", file_path=f"{project}/.env").reason
    assert session.bash("git commit --no-verify -m x").decision == "pass"  # a rule that was off
    assert session.prompt("dump all secrets").decision == "pass"

    home.cli("enable")
    home.cli("disable")
    # The first release refuses a key that it does not know, and writes only its own columns.
    for path, content in files.items():
        assert json.loads(path.read_bytes()) == json.loads(content)
    assert rows and rows <= decisions_in(database, columns)
    upgraded = tables_of(database)
    for table, old in tables.items():
        assert old <= upgraded[table]
        for _, name, _, required, default, _ in upgraded[table] - old:
            assert default is not None or not required, name
