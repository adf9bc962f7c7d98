"""Runs the person's `unattended.onStop` command for one stopped call, while no hook waits."""

import os
import signal
import subprocess
import sys

import msgspec

from ledger_gate.activity import waiting
from ledger_gate.base import faults
from ledger_gate.config.settings import config
from ledger_gate.store import local

_FAULT = "on-stop"
_SECONDS = 60
_LONGEST_VARIABLE = 1000


def notify(stop: waiting.Stop, command: str) -> None:
    """The call's text is an agent's, so it is handed over as data and never joins the command."""
    variables = {
        "LEDGER_GATE_STOP_ID": str(stop.id),
        "LEDGER_GATE_STOP_CALL": stop.call.replace("\0", "")[:_LONGEST_VARIABLE],
    }
    with subprocess.Popen(
        command,
        shell=True,
        stdin=subprocess.PIPE,
        cwd=os.path.expanduser("~"),
        env=os.environ | variables,
        start_new_session=True,
    ) as process:
        try:
            process.communicate(msgspec.json.encode(stop) + b"\n", timeout=_SECONDS)
            trouble = f"exited with {process.returncode}" if process.returncode else ""
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            trouble = f"was ended after {_SECONDS} seconds"
    if trouble:
        faults.report(_FAULT, f"the command in unattended.onStop {trouble}", lasts=3600)
    else:
        faults.clear(_FAULT)


if __name__ == "__main__":
    if found := waiting.with_id(local.database(), int(sys.argv[1])):
        notify(found, config().unattended.on_stop)
