"""Starting and stopping a replay that runs in a process of its own."""

import os
import time

from ledger_gate.advice.replay.plan import Plan, api_key
from ledger_gate.advice.replay.status import (
    AlreadyRunning,
    Status,
    abandon_request,
    current_status,
    stop_request,
)
from ledger_gate.advice.replay.tasks import keep_sample
from ledger_gate.base.errors import UserError
from ledger_gate.base.paths import folders
from ledger_gate.base.processes import start_detached
from ledger_gate.store.journal import new_call_id

_START_SECONDS = 30
_NETWORK_VARIABLES = ("_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR")


def start(plan: Plan) -> Status:
    """Spend money, so call it only once the user has confirmed. Returns when the run has begun."""
    api_key()
    if current_status().state == "running":
        raise AlreadyRunning
    keep_sample(plan.tasks)
    run_id = new_call_id()
    variables = {
        name: value
        for name, value in os.environ.items()
        if name.startswith("ANTHROPIC_") or name.upper().endswith(_NETWORK_VARIABLES)
    }
    runner = "ledger_gate.advice.replay.runner"
    start_detached(runner, run_id, str(plan.budget_usd), *plan.models, variables=variables)
    deadline = time.monotonic() + _START_SECONDS
    while (status := current_status()).run_id != run_id:
        if status.state == "running":
            raise AlreadyRunning
        if time.monotonic() > deadline:
            raise UserError(f"The replay did not start. See {folders().state / 'errors.log'}.")
        time.sleep(0.05)
    return status


def stop(*, now: bool = False) -> Status:
    """Ask the run to end once the calls under way are answered, or `now`, which loses those."""
    status = current_status()
    if status.state == "running":
        stop_request(status.run_id).touch()
        if now:
            abandon_request(status.run_id).touch()
    return current_status()
