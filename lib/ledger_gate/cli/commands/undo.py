import os
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from ledger_gate.base.errors import UserError
from ledger_gate.base.projects import real_entry
from ledger_gate.cli.output import JsonFlag, confirms, print_json, printable, working_folder
from ledger_gate.clients.registry import started_by_agent

if TYPE_CHECKING:
    from ledger_gate.undo.reports import PlanReport

app = typer.Typer()

_SHOWN_FILES = 40


@app.command(epilog="Example: ledger-gate undo --since 12 --path src")
def undo(
    change: Annotated[int | None, typer.Argument(metavar="[ID]", help="Else the last.")] = None,
    since: Annotated[
        int | None, typer.Option(metavar="ID", help="Undo that change and all later ones.")
    ] = None,
    path: Annotated[list[str] | None, typer.Option(help="Only this file or folder.")] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do it without asking.")] = False,
    empty: Annotated[bool, typer.Option("--empty", help="Delete all restore points.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Reverse what a call did to files, and keep what you did since."""
    from ledger_gate.undo import undoing

    if (change is not None) + (since is not None) + empty > 1 or (empty and path):
        raise UserError("give only one of an ID, --since and --empty.", "bad-arguments")
    if empty:
        _empty(yes, as_json)
        return

    def agrees(plan: "PlanReport") -> bool:
        if not as_json or (not yes and sys.stdin.isatty()):
            print(_described(plan), file=sys.stderr if as_json else sys.stdout, flush=True)
        return yes or not plan.has_steps or confirms("Go ahead?")

    request = undoing.Request(
        change=change if since is None else since,
        and_later=since is not None,
        paths=tuple(real_entry(os.path.join(working_folder() or os.sep, p)) for p in path or ()),
        folder=working_folder(),
        by_agent=started_by_agent(),
    )
    report = undoing.undo(request, agrees)
    if as_json:
        print_json(report)
    else:
        print(_ending(report))
        if report.applied and request.change is None and not (path or report.has_steps):
            print("Run `ledger-gate undo` again to go further back.")
    if report.failed or report.unsaved or not report.applied:
        raise typer.Exit(1)


def _described(plan: "PlanReport") -> str:
    newest, oldest = plan.changes[0], plan.changes[-1]
    which = f"change {oldest}" if newest == oldest else f"changes {oldest} to {newest}"
    lines = [f"Undo {which} in {plan.root}:"]
    for verb, names, why in (
        ("restore", plan.restored, ""),
        ("revert", [f"git {name}" for name in plan.git], ""),
        ("remove", plan.removed, ""),
        ("keep", plan.kept, " (changed afterwards)"),
        ("skip", plan.unsaved, " (not saved: too large, left out or not read in time)"),
    ):
        lines += (f"  {verb:8}{name}{why}" for name in names[:_SHOWN_FILES])
        if more := len(names[_SHOWN_FILES:]):
            lines.append(f"  {verb:8}... and {more} more, which --json lists")
    return "\n".join(map(printable, lines + plan.warnings))


def _ending(report: "PlanReport") -> str:
    if not report.applied:
        return "Nothing was changed. Add --yes to go ahead without being asked."
    lines = [printable(f"Could not undo {path}: {why}") for path, why in report.failed.items()]
    if not (report.id and report.has_steps):
        return "\n".join([*lines, "Nothing was changed."])
    done = "Partly undone" if report.failed or report.unsaved or report.kept else "Undone"
    return "\n".join([*lines, f"{done}. To reverse this, run `ledger-gate undo {report.id}`."])


def _empty(yes: bool, as_json: bool) -> None:
    from ledger_gate.core import jobs
    from ledger_gate.workspace import upkeep

    if started_by_agent():
        raise UserError("only the user can delete restore points.", "user-only")
    if not (yes or confirms("Delete the restore points of all projects?")):
        raise UserError("nothing was deleted. Add --yes to go ahead.", "declined")
    with jobs.lock("undo"):
        upkeep.empty()
    if as_json:
        print_json({"emptied": True})
    else:
        print("All restore points are deleted.")
