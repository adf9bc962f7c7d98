"""Runs one job that is too long or too heavy for the process that answers hooks."""

import os
import sys

from ledger_gate.audit import trail
from ledger_gate.config.settings import config
from ledger_gate.core import jobs
from ledger_gate.daemon import remasking
from ledger_gate.store import local


def _work(job: str) -> None:
    database = local.database()
    match job:
        case "audit":
            trail.catch_up(database)
        case "remask":
            remasking.remask(database)
        case "otlp" if settings := config().evidence.otlp:
            from ledger_gate.audit.otlp import send_due

            send_due(database, settings)
        case "experiment":
            from ledger_gate.documents import reload_documents
            from ledger_gate.experiment.lifecycle import tend

            reload_documents()
            tend(database)
        case "undo":
            from ledger_gate.workspace.upkeep import tend_store

            tend_store()
        case "team":
            from ledger_gate.team.laptop.background import stay_in_touch

            stay_in_touch()


if __name__ == "__main__":
    try:
        with jobs.lock(sys.argv[1]).acquire(timeout=0.2):
            os.nice(10)
            _work(sys.argv[1])
    except Exception as error:
        jobs.report_failure(error)
