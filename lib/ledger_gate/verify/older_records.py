"""What earlier versions stored of contracts in clear."""

import contextlib
from typing import TYPE_CHECKING

from governed_agents.reputation import ReputationError
from governed_agents.secrets import redact
from ledger_gate.store import trust
from ledger_gate.store.sqlite import SqliteDatabase
from ledger_gate.verify import table

if TYPE_CHECKING:
    pass

from ledger_gate.verify.records import stores


def mask_older_records(database: SqliteDatabase) -> None:
    """For an upgrade: take the secrets out of all that contracts have left on this machine."""
    table.remove_leftover_baselines()
    trust.mask_secrets()
    database.run("PRAGMA secure_delete = ON")
    table.mask_secrets(database)
    _mask_notices(database)
    database.run("PRAGMA wal_checkpoint(TRUNCATE)")
    for store in stores():
        with contextlib.suppress(ReputationError):  # `agents` names the cause
            store.mask_secrets()


def _mask_notices(database: SqliteDatabase) -> None:
    """What an agent was told about a contract is in the journal, and may quote its command."""
    told = "json_extract(detail, '$.context')"
    for row in database.rows(f"SELECT id, {told} AS text FROM decisions WHERE {told} <> ''"):
        if (shown := redact(row["text"])) != row["text"]:
            database.run(
                "UPDATE decisions SET detail = json_set(detail, '$.context', :text) WHERE id = :id",
                row | {"text": shown},
            )
