"""Masking the secrets that an earlier version stored because it did not know them."""

import json
from typing import Any

from governed_agents.masking import masked
from governed_agents.secrets import REVISION, redact
from ledger_gate.base.files import write_atomically
from ledger_gate.base.paths import folders
from ledger_gate.store.database import Database
from ledger_gate.store.journal import POLICY_CHANGE
from ledger_gate.store.older_records import install_stamp

_DONE_MARK = "secrets-masked"
_BATCH = 200
# Table, columns and which rows. Audit lines quote none of these, so their chain stays whole.
_TEXTS = (
    ("decisions", ("subject", "reason", "summary"), f"event <> '{POLICY_CHANGE}'"),
    ("replay_sample", ("task", "expected"), "TRUE"),
    ("replay_attempts", ("conversation",), "conversation <> '[]'"),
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
    mask = _masked_conversation if table == "replay_attempts" else redact
    after = 0
    while rows := database.rows(select, {"after": after}):
        after = rows[-1]["number"]
        for row in rows:
            shown = row | {column: mask(row[column]) for column in columns}
            if shown != row:
                database.run(f"UPDATE {table} SET {changes} WHERE rowid = :number", shown)


def _masked_conversation(stored: str) -> str:
    """It can still be sent on: ids stay, and signed thinking that held a secret is left out."""
    messages = json.loads(stored)
    shown = [message | {"content": _masked_content(message["content"])} for message in messages]
    return stored if shown == messages else json.dumps(shown)


def _masked_content(content: Any) -> Any:
    if isinstance(content, str):
        return redact(content)
    return [
        block | {key: masked(block[key]) for key in block.keys() & {"text", "content", "input"}}
        for block in content
        if redact(thinking := block.get("thinking", "")) == thinking
    ]
