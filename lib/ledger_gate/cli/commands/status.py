import os
from typing import Any

import typer

from ledger_gate.cli.output import JsonFlag, print_json, print_table

app = typer.Typer()


@app.command()
def status(as_json: JsonFlag = False) -> None:
    """Show what is installed, what is switched on, and anything that needs you."""
    report = _gather()
    if as_json:
        print_json(report)
    else:
        print_table(_as_rows(report))


def _gather() -> dict[str, Any]:
    from msgspec import to_builtins

    from ledger_gate import __version__, experiment
    from ledger_gate.base import faults
    from ledger_gate.base.paths import folders, pins
    from ledger_gate.config import switches
    from ledger_gate.config.settings import config
    from ledger_gate.config.shared import team_folder
    from ledger_gate.consult.claims import BYPASS, MODE, waiting_claims
    from ledger_gate.daemon import control
    from ledger_gate.documents import reload_if_faulty
    from ledger_gate.health import silence

    reload_if_faulty()
    places, settings = folders(), config()
    endpoint = control.answering()
    found = faults.active()
    return {
        "version": __version__,
        "install": pins().version if places.client.active_link.exists() else None,
        "gate": {
            "mode": settings.gate.mode,
            "calls": settings.gate.calls,
            "minutes": settings.gate.minutes,
            "server": settings.gate.server,
            "folders": settings.gate.folders,
        },
        "switches": {name: os.environ[name] for name in (MODE, BYPASS) if os.environ.get(name)},
        "experiment": experiment.may_be_running(),
        **to_builtins(switches.states()),
        "team": _team() if team_folder().exists() else None,
        "daemon": {"pid": int(endpoint.pid) if endpoint else None},
        "degraded": bool(found),
        "faults": [fault._asdict() for fault in found],
        "silent": silence.still_silent(),
        "unwired": _why_hooks_would_not_run(),
        "untrusted": waiting_claims(os.getcwd(), settings.gate.server),
        "paths": {"config": places.config, "state": places.state, "cache": places.cache},
    }


def _why_hooks_would_not_run() -> list[str]:
    from ledger_gate.base.projects import project_or_folder
    from ledger_gate.clients.claude.settings import all_settings
    from ledger_gate.install import drift, hazards

    problems = list(drift.lost_hooks())
    for file in all_settings(project_or_folder(os.getcwd())):
        problems += hazards.hook_killers(file)
    return list(map(str, problems))


def _team() -> dict[str, Any]:
    from msgspec.structs import asdict

    from ledger_gate.base.errors import UserError
    from ledger_gate.team.laptop.standing import standing

    try:
        return asdict(standing())
    except UserError as error:
        return {"summary": str(error)}


def _as_rows(report: dict[str, Any]) -> list[tuple[str, str]]:
    from ledger_gate.config.switches import summary

    gate, pid = report["gate"], report["daemon"]["pid"]
    budget = f": a consult lasts {gate['calls']} calls or {gate['minutes']:g} minutes"
    installed = report["install"] or "not installed; run ./install.sh --apply"
    return [
        ("ledger-gate", f"{report['version']} ({installed})"),
        ("Gate", gate["mode"] + (budget if gate["mode"] == "hard" else "")),
        *(("", f"{mode} in {folder}") for folder, mode in gate["folders"].items()),
        *[("", "an experiment sets each session's mode")] * report["experiment"],
        *(("This shell", f"{name}={value}") for name, value in report["switches"].items()),
        *summary(),
        *([("Team", report["team"]["summary"])] if report["team"] else []),
        ("Daemon", f"running, pid {pid}" if pid else "not running; the next hook call starts it"),
        *(
            [("SILENT", f"{report['silent']}; see `ledger-gate health`")]
            if report["silent"]
            else []
        ),
        *(("Not running", problem) for problem in report["unwired"]),
        *(("Degraded", fault["cause"]) for fault in report["faults"]),
        *(
            (
                "Untrusted",
                f"{claim.kind} {claim.content} in {claim.source}; see `ledger-gate trust`",
            )
            for claim in report["untrusted"]
        ),
        *((name.capitalize(), str(path)) for name, path in report["paths"].items()),
    ]
