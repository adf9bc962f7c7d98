"""Every way in which the gate can be dead or weakened in a folder, each with its fix."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from ledger_gate.base import faults
from ledger_gate.base.errors import UserError
from ledger_gate.base.git import run_git
from ledger_gate.base.paths import folders
from ledger_gate.base.projects import find_project, is_within
from ledger_gate.clients import registry
from ledger_gate.clients.receipt import wired_clients
from ledger_gate.clients.wiring import Problem
from ledger_gate.config.gate import Mode
from ledger_gate.config.settings import config
from ledger_gate.consult import claims
from ledger_gate.consult.switches import read_mode
from ledger_gate.daemon import control
from ledger_gate.documents import all_documents
from ledger_gate.guard.allowing import too_wide
from ledger_gate.guard.layers import layers_in
from ledger_gate.guard.validation import warnings_in_force
from ledger_gate.install import drift, plan
from ledger_gate.install.drift import repair, wirings
from ledger_gate.install.selftest import self_test
from ledger_gate.store import local

Problems = Iterator[Problem]
_GIT_SECONDS = 10


def examine(here: Path) -> dict[str, list[Problem]]:
    if not folders().user.active_link.exists():
        return {"installed": list(drift.changed_files())}
    checks: dict[str, Callable[[Path], Problems]] = {
        "installed files": lambda _: drift.changed_files(),
        "hooks are wired": lambda _: drift.lost_hooks(exactly=True),
        "no setting turns hooks off": _settings,
        "the ledger is registered and allowed": _ledger,
        "the gate is switched on": _switches,
        "nothing waits for approval": _trust,
        "no exception is wider than was meant": _exceptions,
        "the gate runs once": _copies,
        "the installed hooks pass their self-test": _round_trip,
        "git answers": _git,
        "the daemon answers": _daemon,
        "no fault is reported": _faults,
    }
    results = {}
    for name, check in checks.items():
        try:
            results[name] = list(map(drift.with_fix, check(here)))
        except (UserError, OSError) as error:
            results[name] = [Problem(str(error), f"Mend that, if it is your file. {repair()}")]
    return results


def notes() -> list[str]:
    """What no fix can change: each wired client's limits. And the clients that are left out."""
    user = folders().user
    wired = wired_clients(user)
    limits = (
        f"{registry.get(name).title}: {limit}"
        for name in wired
        for limit in registry.wiring(name, user).limits()
    )
    return [*limits, *plan.unwired_hints(user, wired)]


def _session_folders(here: Path) -> list[Path]:
    project = find_project(here)
    return list(dict.fromkeys([here, Path(project.root) if project else here]))


def _settings(here: Path) -> Problems:
    found = [problem for folder in _session_folders(here) for problem in drift.hook_killers(folder)]
    for wiring in wirings():
        found += wiring.obstacles()
    return iter(dict.fromkeys(found))


def _ledger(here: Path) -> Problems:
    gate = config().gate
    for wiring in wirings():
        yield from wiring.ledger_problems(_session_folders(here), gate.server, gate.query_tool)


def _copies(here: Path) -> Problems:
    for wiring in wirings():
        yield from wiring.copies(here)


def _switches(here: Path) -> Problems:
    from_repository = {claim.source for claim in claims.repository_switches(str(here))}
    places = {"this shell": dict(os.environ)} | {
        file: variables
        for wiring in wirings()
        for file, variables in wiring.variables_set(_session_folders(here)[-1]).items()
        if file not in from_repository
    }
    for place, variables in places.items():
        if read_mode(str(variables.get(claims.MODE))) is Mode.OFF:
            yield Problem(f"{place} sets {claims.MODE}=off", "Remove it, unless you mean it.")
        if str(variables.get(claims.BYPASS)).strip() == "1":
            yield Problem(f"{place} sets {claims.BYPASS}=1", "Remove it, unless you mean it.")
    gate = config().gate
    around = (mode for folder, mode in gate.folder_modes() if is_within(str(here), folder))
    if next(around, gate.mode) is Mode.OFF or not gate.tools:
        yield Problem(
            "config.json gates nothing here", "Change its gate section, unless you mean it."
        )


def _trust(here: Path) -> Problems:
    for claim in claims.waiting_claims(str(here), config().gate.server):
        yield Problem(
            f"{claim.source} asks for a {claim.kind}, which is ignored: {claim.content}",
            "Approve or decline it with `ledger-gate trust`.",
        )


def _exceptions(here: Path) -> Problems:
    for layer in layers_in(str(here)):
        step = "Ask an admin to delete it" if layer.name == "team" else "Delete it"
        for exception, flaw in too_wide(layer.policy):
            yield Problem(
                f"the exception {exception.id} in the {layer.name}'s policy {flaw}",
                f"{step}, and allow the call again. To keep it as it is, give it another id.",
            )
    for warning in warnings_in_force():
        yield Problem(
            f"policy.json has an entry without effect: {warning}", "Correct or delete it."
        )


def _round_trip(_here: Path) -> Problems:
    try:
        self_test()
    except UserError as error:
        yield Problem(str(error))


def _git(here: Path) -> Problems:
    cost = "so the guard cannot tell saved work from unsaved, and asks about both"
    project = find_project(here)
    ask_git = partial(run_git, timeout=_GIT_SECONDS)
    if ask_git(os.sep, "version") is None:
        fix = f"Install it, or put it on your PATH. {repair()}"
        yield Problem(f"git is not on the PATH of the install, {cost}", fix)
    elif project and project.git_dir and ask_git(project.root, "rev-parse") is None:
        fix = "Run `git status` there: it names the cause, such as a folder of another user."
        yield Problem(f"git refuses to read {project.root}, {cost}", fix)


def _daemon(_here: Path) -> Problems:
    try:
        control.start()
    except UserError:
        fix = f"Make {folders().state} writable and allow connections to 127.0.0.1. {repair()}"
        yield Problem("the daemon does not start, so every hook call is slow", fix)


def _faults(_here: Path) -> Problems:
    names = {document.name for document in all_documents() if document.current().error}
    if trouble := local.examine():
        yield Problem(
            trouble, "Free some space, or make that file and its folder yours and writable."
        )
    for fault in faults.active():
        if fault.name in names:
            yield Problem(fault.cause, "Mend that file.")
        elif fault.name == "database":
            fix = "Create your API tokens again, if you had any. This report clears within an hour."
            yield Problem(fault.cause, fix)
        elif fault.name != "storage":
            yield Problem(fault.cause, "Remove that cause. The report then clears by itself.")
