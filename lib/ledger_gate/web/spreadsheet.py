"""Decisions as CSV that a spreadsheet reads as text."""

import csv
import io
import re
from collections.abc import Iterable
from datetime import UTC, datetime

from ledger_gate.store.database import Row
from ledger_gate.store.journal import OUTCOMES

_COLUMNS = (
    "developer",
    "team",
    "session_id",
    "agent_id",
    "event",
    "tool",
    "subject",
    "verdict",
    "rule",
    "reason",
    "mode",
    "repo",
    "microseconds",
    "client",
    *OUTCOMES,
)
# Where the list separator is a semicolon or a tab, a cell can also begin after one of those, or
# after a line break. Some spreadsheets take the full-width signs too.
_FORMULA = re.compile(r'(^|[;\t\r\n])(?=(?:[^\S\t\r\n]|")*[-=+@\uff0d\uff1d\uff0b\uff20])')


def as_csv(decisions: Iterable[Row]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerow(("time", *_COLUMNS))
    for row in decisions:
        moment = datetime.fromtimestamp(row["at"], UTC).isoformat(timespec="milliseconds")
        writer.writerow((moment, *(_inert(str(row[column])) for column in _COLUMNS)))
    return text.getvalue().encode("utf-8-sig")  # Excel needs the mark to read UTF-8


def _inert(cell: str) -> str:
    cell = _FORMULA.sub(r"\1'", cell)
    return f"'{cell}" if cell.startswith(("\t", "\r", "\n")) else cell
