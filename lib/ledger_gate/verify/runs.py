"""`ledger-gate run`: a governed run that is approved where it must be, and listed afterwards."""

from collections.abc import Callable
from pathlib import Path

from governed_agents.runs.config import RunConfig
from governed_agents.runs.runner import Blocked, run_governed
from ledger_gate.base.files import Json
from ledger_gate.base.projects import repo_of
from ledger_gate.clients import registry
from ledger_gate.store import trust
from ledger_gate.verify import records, terminal

_NEEDS_APPROVAL = "the user must approve this config in another terminal: ledger-gate trust"


def run_from_file(path: Path, runs_dir: Path | None, announce: Callable[[Path], None]) -> Json:
    """Returns what its run.json holds."""

    def on_start(folder: Path) -> None:
        records.note_run(folder)
        announce(folder)

    def approve(config: RunConfig, text: str) -> None:
        claim = trust.Claim("run config", repo_of(str(path.parent.resolve())), text, str(path))
        if registry.started_by_agent() and config.widens_defaults and not trust.require(claim):
            raise Blocked("trust", _NEEDS_APPROVAL)

    terminal.treat_signals_as_interrupt()
    return run_governed(path, registry.get().run_enforcer(), runs_dir, on_start, approve)
