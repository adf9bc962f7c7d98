"""What commands share: the --json flag, plain tables, times, and text made safe to print."""

import os
import re
import sys
import time
from collections.abc import Iterable, Sequence
from typing import Annotated

import typer

from ledger_gate.base.errors import UserError
from ledger_gate.base.wording import shortened

JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON instead of text.")]
Since = Annotated[str, typer.Option(help="An age such as 90m or 7d, or a date.")]

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
# Control and direction characters would let a recorded command rewrite the terminal.
_UNPRINTABLE = r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"


def print_json(value: object, *, indent: int = 2) -> None:
    import msgspec

    encoded = msgspec.json.encode(value, enc_hook=str)
    print(msgspec.json.format(encoded, indent=indent).decode(), flush=True)


def printable_json(value: object) -> str:
    """One line of valid JSON, with letters as they are and only the unprintable escaped."""
    import json

    line = json.dumps(value, ensure_ascii=False)
    return re.sub(_UNPRINTABLE, lambda found: json.dumps(found[0])[1:-1], line)


def printable(text: str, width: int | None = None) -> str:
    """One line, with anything that a terminal would obey spelled out."""
    line = re.sub(_UNPRINTABLE, lambda found: found[0].encode("unicode_escape").decode(), text)
    return line if width is None else shortened(line, width)


def colored(text: str, color: str) -> str:
    is_wanted = sys.stdout.isatty() and not os.getenv("NO_COLOR")
    return typer.style(text, fg=color) if is_wanted else text


def print_table(rows: Iterable[Sequence[object]]) -> None:
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def confirms(question: str) -> bool:
    try:
        return typer.confirm(question, err=True)
    except typer.Abort:  # nobody is there to answer
        print(file=sys.stderr)
        return False


def local_time(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(moment))


def working_folder() -> str | None:
    """Its real path, which the shell still knows after the folder was deleted."""
    try:
        return os.getcwd()
    except FileNotFoundError:
        return os.path.realpath(was) if os.path.isabs(was := os.getenv("PWD", "")) else None


def parse_since(text: str) -> float:
    """The moment meant by an age such as `90m` or `7d`, or by an ISO date."""
    from datetime import datetime

    if age := re.fullmatch(r"(\d+(?:\.\d+)?)\s*([smhdw])", text.strip().lower()):
        return time.time() - float(age[1]) * _SECONDS[age[2]]
    try:
        return datetime.fromisoformat(text.strip()).timestamp()
    except ValueError:
        advice = "Use an age such as 90m or 7d, or YYYY-MM-DD."
        raise UserError(f"{text!r} is no time. {advice}", "bad-time") from None


def short_id(whole: str, length: int = 8) -> str:
    """The start of a session's or a subagent's id. A prefix such as `ses_` tells none apart."""
    return whole[: length + 4 if re.match("[a-z]{3}_", whole) else length]
