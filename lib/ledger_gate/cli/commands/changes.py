from typing import TYPE_CHECKING, Annotated

import typer

from ledger_gate.cli.output import (
    JsonFlag,
    Since,
    colored,
    local_time,
    parse_since,
    print_json,
    print_table,
    printable,
    working_folder,
)

if TYPE_CHECKING:
    from ledger_gate.undo.reports import ChangeReport

app = typer.Typer()

_SHOWN_FILES = 3
_COLORS = {"+": "green", "-": "red", "@": "cyan"}


@app.command(epilog="Example: ledger-gate changes --since 2h")
def changes(
    change: Annotated[int | None, typer.Argument(metavar="[ID]", help="Show its diff.")] = None,
    session: Annotated[str, typer.Option(help="A session's id, or its start.")] = "",
    since: Since = "",
    everywhere: Annotated[bool, typer.Option("--all", help="Not only this project's.")] = False,
    limit: Annotated[int | None, typer.Option(min=1, help="Text shows 30.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """List the calls that changed files, newest first, or show one as a diff."""
    from ledger_gate.config.switch_table import UNDO
    from ledger_gate.config.switches import is_on
    from ledger_gate.undo.reports import report_change
    from ledger_gate.undo.undoing import recorded
    from ledger_gate.workspace.changes import IS_OFF, around, with_id

    oldest = parse_since(since) if since else 0
    store, found = recorded() or (None, [])
    if change is not None:
        found = [with_id(found, change)]
    elif store and not (everywhere or session):
        found = around(store, found, working_folder())
    found = [each for each in found if each.at >= oldest]
    found = [each for each in found if any(name.startswith(session) for name in each.sessions)]
    shown = found[: limit or (None if as_json else 30)]
    reports = [report_change(store, each, change is not None) for each in shown] if store else []
    if as_json:
        print_json({"changes": reports})
    elif not reports:
        print("No call has changed anything here." if is_on(UNDO) else IS_OFF)
    elif change is not None:
        _show(reports[0])
    else:
        print_table([("ID", "TIME", "CALL", "CHANGED"), *map(_row, reports)])
        if more := len(found) - len(shown):
            print(f"... and {more} older. Raise --limit to see them.")


def _row(report: "ChangeReport") -> tuple[object, ...]:
    names = report.files or [f"git {name}" for name in report.git]
    more = f" and {len(names) - _SHOWN_FILES} more" if names[_SHOWN_FILES:] else ""
    undone = " (partly undone)" if report.undone_in_part else " (undone)" * report.undone
    changed = ", ".join(names[:_SHOWN_FILES]) + more + undone
    return report.id, local_time(report.at), _call(report, width=50), changed


def _call(report: "ChangeReport", width: int | None = None) -> str:
    call = f"{report.tool} {report.subject.removeprefix(f'{report.root}/')}".strip()
    note = report.doubt or "in the background" * (report.kind == "background")
    return printable(call, width) + (f" ({note})" if note else "")


def _show(report: "ChangeReport") -> None:
    print(f"Change {report.id}, {local_time(report.at)}, in {printable(report.root)}")
    print(_call(report))
    for title, names in (("In git", report.git), ("Not saved", report.unsaved)):
        if names:
            print(printable(f"{title}: {', '.join(names)}"))
    print()
    for line in (report.diff or "").split("\n"):
        text = printable(line.expandtabs(4))
        print(colored(text, _COLORS[line[0]]) if line[:1] in _COLORS else text)
