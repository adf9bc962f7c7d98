"""What `status` and `health` say about this install, beyond the gate's own record."""

import os
import time
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import to_builtins

from ledger_gate import __version__, experiment
from ledger_gate.activity import waiting
from ledger_gate.base import faults
from ledger_gate.base.paths import folders, pins
from ledger_gate.base.projects import find_project, project_or_folder
from ledger_gate.config import switches
from ledger_gate.config.settings import config
from ledger_gate.config.switch_table import GUARD
from ledger_gate.consult.claims import BYPASS, MODE, waiting_claims
from ledger_gate.daemon import control
from ledger_gate.documents import reload_if_edited
from ledger_gate.health import silence
from ledger_gate.install import drift
from ledger_gate.store import local

_WAITING_SHOWN = 5


def overview(folder: str) -> dict[str, Any]:
    reload_if_edited()
    places, gate = folders(), config().gate
    endpoint, found = control.answering(), faults.active()
    shown = ("mode", "calls", "minutes", "server", "folders")
    return {
        "version": __version__,
        "install": pins().version if places.user.active_link.exists() else None,
        "gate": {name: getattr(gate, name) for name in shown},
        "switches": {name: os.environ[name] for name in (MODE, BYPASS) if os.environ.get(name)},
        "experiment": experiment.may_be_running(),
        **to_builtins(switches.states()),
        "daemon": {"pid": int(endpoint.pid) if endpoint else None},
        "degraded": bool(found),
        "faults": [fault._asdict() for fault in found],
        "silent": silence.still_silent(),
        "unwired": drift.why_hooks_would_not_run(project_or_folder(folder)),
        "untrusted": waiting_claims(folder, gate.server),
        "paths": {"config": places.config, "state": places.state, "cache": places.cache},
    }


def stopped_calls() -> dict[str, Any]:
    since = time.time() - waiting.RECENT_SECONDS
    return local.with_database(
        lambda database, _trouble: {
            "stopped": waiting.newest(database, since, _WAITING_SHOWN),
            "waiting": waiting.count(database, since),
        }
    )


def rule_counts() -> dict[str, int]:
    from ledger_gate.guard.catalog import list_rules

    loaded = sum(rule.enabled for rule in list_rules())
    return {"loaded": loaded, "in_force": loaded if switches.is_on(GUARD) else 0}


def warnings(silent_folders: Iterable[str]) -> Iterator[str]:
    """What may have silenced the sessions there, what has drifted, and what cannot be sent."""
    from ledger_gate.audit import otlp_progress

    places: list[str | None] = [None]
    for folder in silent_folders:
        if folder and "\0" not in folder:
            project = find_project(folder)
            places += [folder, project.root if project else None]
    for place in dict.fromkeys(places):
        yield from drift.why_hooks_would_not_run(place)
    yield from map(str, drift.changed_files())
    if config().evidence.otlp and (progress := otlp_progress.load()):
        yield from progress.warnings()
