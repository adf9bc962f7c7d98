import os
from collections.abc import Iterator
from typing import Any

import typer

from ledger_gate.base.errors import UserError
from ledger_gate.cli.output import JsonFlag, print_json, print_table
from ledger_gate.cli.stops import waiting_rows

app = typer.Typer()


@app.command()
def status(as_json: JsonFlag = False) -> None:
    """Show what is installed, what is switched on, and anything that needs you."""
    from ledger_gate.config.shared import team_folder
    from ledger_gate.install.status import overview, stopped_calls
    from ledger_gate.verify.records import suspended

    report = stopped_calls() | overview(os.getcwd())
    report["team"] = _team() if team_folder().exists() else None
    report["suspended"] = suspended()
    if as_json:
        print_json(report)
    else:
        print_table(_rows(report))


def _team() -> dict[str, Any]:
    from msgspec.structs import asdict

    from ledger_gate.team.laptop.standing import standing

    try:
        return asdict(standing())
    except UserError as error:
        return {"summary": str(error)}


def _rows(report: dict[str, Any]) -> Iterator[tuple[str, str]]:
    from ledger_gate.config.switches import summary
    from ledger_gate.install.drift import INSTALL

    gate, pid = report["gate"], report["daemon"]["pid"]
    budget = f": a consult lasts {gate['calls']} calls or {gate['minutes']:g} minutes"
    installed = report["install"] or "not installed"
    yield "ledger-gate", f"{report['version']} ({installed})"
    if not report["install"]:
        yield "", f"nothing below applies until you run `{INSTALL}`"
    yield "Gate", gate["mode"] + (budget if gate["mode"] == "hard" else "")
    yield from (("", f"{mode} in {folder}") for folder, mode in gate["folders"].items())
    if report["experiment"]:
        yield "", "an experiment sets each session's mode"
    yield from (("This shell", f"{name}={value}") for name, value in report["switches"].items())
    yield from summary()
    if report["team"]:
        yield "Team", report["team"]["summary"]
    yield "Daemon", f"running, pid {pid}" if pid else "not running; the next hook call starts it"
    if report["silent"]:
        yield "SILENT", f"{report['silent']}; see `ledger-gate health`"
    yield from (("Not running", problem) for problem in report["unwired"])
    yield from (("Degraded", fault["cause"]) for fault in report["faults"])
    if report["faults"] or report["unwired"] or report["silent"]:
        yield "", "`ledger-gate doctor` finds the cause and names the repair"
    yield from waiting_rows(report["stopped"], report["waiting"])
    for agent in report["suspended"]:
        yield (
            "Suspended",
            f"{agent} works under the strictest supervision; see `ledger-gate agents`",
        )
    for claim in report["untrusted"]:
        asked = f"{claim.kind} {claim.content} in {claim.source}"
        yield "Untrusted", f"{asked}; see `ledger-gate trust`"
    yield from ((name.capitalize(), str(path)) for name, path in report["paths"].items())
