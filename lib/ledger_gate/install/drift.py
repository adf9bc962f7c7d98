"""How an install has drifted from what the installer left. All of it is quick to find."""

from collections.abc import Iterator
from pathlib import Path

from ledger_gate.base.paths import TEMPLATE, folders, pins
from ledger_gate.clients import registry
from ledger_gate.clients.receipt import wired_clients
from ledger_gate.clients.wiring import Problem, Wiring

INSTALL = "ledger-gate install --apply"  # a package has no install.sh at hand


def repair() -> str:
    return f"Run {pins().repair}"


def with_fix(problem: Problem) -> Problem:
    return problem._replace(fix=problem.fix or repair())


def wirings() -> list[Wiring]:
    user = folders().user
    return [registry.wiring(name, user) for name in wired_clients(user)]


def changed_files() -> Iterator[Problem]:
    from ledger_gate.install.home import matches_its_name

    user = folders().user
    if not user.active_link.exists():
        yield Problem("ledger-gate is not installed", f"Run {INSTALL}")
    elif not matches_its_name(user.active_home):
        yield Problem(f"files in {user.active_home} are missing or were changed", repair())


def lost_hooks(exactly: bool = False) -> Iterator[Problem]:
    user = folders().user
    if (user.active_link / TEMPLATE).exists():  # else changed_files names the cause
        for wiring in wirings():
            yield from map(with_fix, wiring.lost_hooks(user.active_home, exactly))


def hook_killers(folder: str | Path | None) -> Iterator[Problem]:
    for wiring in wirings():
        yield from wiring.hook_killers(folder)


def why_hooks_would_not_run(folder: str | Path | None) -> list[str]:
    return [str(problem) for problem in (*lost_hooks(), *hook_killers(folder))]
