"""A contract's test run, noted so that the claim check and the receipt count it."""

import shlex
import time

from governed_agents.results import Verification
from governed_agents.secrets import redact
from ledger_gate.core.context import Context
from ledger_gate.core.events import Event
from ledger_gate.verify.claims.model import Outcome, Run, Topic
from ledger_gate.verify.claims.records import Records
from ledger_gate.verify.starts import Mark


def note_run(event: Event, context: Context, command: str, found: Verification, now: Mark) -> None:
    tests = next((each for each in found.checks if each.check == "tests"), None)
    if tests is None:
        return
    run = Run(kind=Topic.TESTS, command=redact(" ".join(shlex.split(command))), at=time.time())
    run.folder, run.root, run.state = now.root, now.root, now.state
    # With a note, such as of an old failure, the command itself may not have passed.
    run.result = Outcome.PASSED if tests.passed and len(tests.findings) <= 1 else Outcome.UNKNOWN
    Records(context.writing(), event.session_id).add_run(context.call.id, run)
