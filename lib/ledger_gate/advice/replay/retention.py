"""Letting the replay's texts expire with the journal that they came from."""

from ledger_gate.store.database import Database


def forget_texts(database: Database, before: float) -> None:
    """Drop old tasks and unfinished conversations. Judged attempts hold no text, and stay."""
    moment = {"before": before}
    database.run("DELETE FROM replay_sample WHERE at < :before", moment)
    database.run("DELETE FROM replay_attempts WHERE passed IS NULL AND at < :before", moment)
