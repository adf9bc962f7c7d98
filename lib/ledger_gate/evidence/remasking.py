"""Masking the secrets that an earlier version stored because it did not know them."""

from governed_agents.secrets import REVISION, redact
from ledger_gate.evidence.journal import POLICY_CHANGE
from ledger_gate.evidence.older_records import install_stamp
from ledger_gate.files import write_atomically
from ledger_gate.paths import folders
from ledger_gate.store.database import Database

_DONE_MARK = "secrets-masked"
_BATCH = 200
# Table, columns and which rows. Audit lines quote none of these, so their chain stays whole.
_TEXTS = (
    ("decisions", ("subject", "reason", "summary"), f"event <> '{POLICY_CHANGE}'"),
    ("replay_sample", ("task", "expected"), "TRUE"),
)


def is_due(database: Database) -> bool:
    """Whether there are rows from before this install that have not been looked at since."""
    mark = folders().state / _DONE_MARK
    if mark.exists() and mark.read_text("utf-8") == _stamp():
        return False
    installed = {"at": int(install_stamp() or 0) / 1e9}
    for table, _, _ in _TEXTS:
        if database.rows(f"SELECT 1 FROM {table} WHERE at < :at LIMIT 1", installed):
            return True
    write_atomically(mark, _stamp().encode())
    return False


def remask(database: Database) -> None:
    stamp = _stamp()
    for table, columns, which in _TEXTS:
        _remask_table(database, table, columns, which)
    # The old text is still in free pages and in the write-ahead log.
    database.run("VACUUM")
    if not database.rows("PRAGMA wal_checkpoint(TRUNCATE)")[0]["busy"]:
        write_atomically(folders().state / _DONE_MARK, stamp.encode())


def _stamp() -> str:
    return f"{REVISION} {install_stamp()}"


def _remask_table(database: Database, table: str, columns: tuple[str, ...], which: str) -> None:
    select = (
        f"SELECT rowid AS number, {', '.join(columns)} FROM {table} "
        f"WHERE rowid > :after AND {which} ORDER BY rowid LIMIT {_BATCH}"
    )
    changes = ", ".join(f"{column} = :{column}" for column in columns)
    after = 0
    while rows := database.rows(select, {"after": after}):
        after = rows[-1]["number"]
        for row in rows:
            masked = row | {column: redact(row[column]) for column in columns}
            if masked != row:
                database.run(f"UPDATE {table} SET {changes} WHERE rowid = :number", masked)
