"""How each shell call ended. An ending is no decision, so it is not counted, audited or sent."""

import msgspec

from ledger_gate.store.database import Database


class Ending(msgspec.Struct, frozen=True):
    at: float
    exit_code: int | None  # None unless the command ran to its end
    interrupted: bool
    in_background: bool  # the call returned while the command ran on


def record(database: Database, session_id: str, tool_use_id: str, ending: Ending) -> None:
    database.run(
        "INSERT INTO shell_endings "
        "(session_id, tool_use_id, at, exit_code, interrupted, in_background) "
        "VALUES (:session, :call, :at, :exit_code, :interrupted, :in_background) "
        "ON CONFLICT DO NOTHING",
        {"session": session_id, "call": tool_use_id, **msgspec.structs.asdict(ending)},
    )


def of_session(database: Database, session_id: str) -> dict[str, Ending]:
    """By `tool_use_id`, which the call's row in the journal has too."""
    sql = "SELECT * FROM shell_endings WHERE session_id = :session"
    rows = database.rows(sql, {"session": session_id})
    return {row["tool_use_id"]: msgspec.convert(row, Ending, strict=False) for row in rows}
