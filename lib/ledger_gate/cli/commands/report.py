from collections.abc import Iterator
from typing import TYPE_CHECKING

import typer

from ledger_gate.base.wording import counted, shortened
from ledger_gate.cli.output import JsonFlag, Since, local_time, parse_since, print_json, print_table
from ledger_gate.cli.stops import waiting_rows

if TYPE_CHECKING:
    from ledger_gate.activity.report import Project, Report

app = typer.Typer()

_SHOWN = 20


@app.command(epilog="Example: ledger-gate report --since 12h")
def report(since: Since = "7d", as_json: JsonFlag = False) -> None:
    """Show what waits for you, what was caught, and what the gate cost."""
    from ledger_gate.activity.report import report as count
    from ledger_gate.store.preflight_log import readable_journal

    found = count(readable_journal(), parse_since(since))
    if as_json:
        print_json(found)
    else:
        print_table(_rows(found))


def _rows(found: "Report") -> Iterator[tuple[str, str]]:
    guard, claims, gate, restored = found.guard, found.claims, found.gate, found.restored
    yield "Since", local_time(max(found.since, 0))
    yield from waiting_rows(found.stopped[:_SHOWN], guard.waiting)
    yours = f"you approved {guard.approved} and allowed {guard.allowed} later"
    yield "Guard", f"{counted(guard.denied, 'call')} denied, {guard.asked} asked about; {yours}"
    yield "Restored", f"{counted(restored.files, 'file')} by {counted(restored.undos, 'undo')}"
    yield "False claims", f"{claims.caught} caught, {claims.repeated} repeated after that"
    contracts, callers = found.sent_back.contracts, found.sent_back.missed_callers
    if contracts or callers:
        yield "Sent back", f"{contracts} for a failed contract, {callers} for a missed caller"
    for number, project in enumerate(found.changed[:_SHOWN]):
        yield "" if number else "Changed", _described(project)
    if gate.answers:
        used = f"{gate.answers_used} of {counted(gate.answers, 'answer')}"
        yield "Ledger", f"a cited file was then used after {used}"
    yield "Gate cost", f"{counted(gate.turns, 'turn')}, for {counted(gate.denials, 'denial')}"


def _described(project: "Project") -> str:
    changed = f"{counted(project.files, 'file')} edited in {project.root}"
    if (check := project.last_check) is None:
        return f"{changed}; no check was seen"
    outdated = ", and code changed since" if check.is_outdated else ""
    return f"{changed}; last check `{shortened(check.command, 60)}`: {check.result}{outdated}"
