"""Where ledger-gate keeps its record of test runs."""

from governed_agents.seen_runs import FILE_NAME, SeenRuns
from ledger_gate.base.paths import folders


def seen_runs() -> SeenRuns:
    return SeenRuns(folders().state / FILE_NAME)
