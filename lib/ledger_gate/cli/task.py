"""What the commands that advise on a task share."""

import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ledger_gate.cli.output import printable

if TYPE_CHECKING:
    from ledger_gate.config.snapshot import Document

TaskWords = Annotated[
    list[str],
    typer.Argument(metavar="TASK", help="What is to be done, or - to read it from stdin."),
]


def task_text(words: list[str]) -> str:
    if words == ["-"]:
        return sys.stdin.buffer.read().decode("utf-8-sig", "replace")
    return " ".join(words).encode(errors="replace").decode()


def note(text: str) -> None:
    print(f"ledger-gate: {printable(text)}", file=sys.stderr, flush=True)


def warn_if_stale(*documents: "Document[Any]") -> None:
    for document in documents:
        if error := document.current().error:
            note(f"{error}; the last good copy is in force")
