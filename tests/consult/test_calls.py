"""What counts as the query command is held against what bash itself would run."""

import random
import subprocess

from ledger_gate.clients.calls import tool_event
from ledger_gate.consult.calls import is_query_command

PIECES = [*"'\"\\;&|<>()`$#\n\r {}", "''", " other", "$(other)", "`other`", " 2>&1", "x", "é"]


def test_an_exempt_query_command_runs_nothing_else(tmp_path):
    dice = random.Random(0)
    tails = {"".join(dice.choices(PIECES, k=dice.randint(1, 6))) for _ in range(6000)}
    commands = [f"ledger-gate query {tail}" for tail in sorted(tails)]
    exempt = [
        command
        for command in commands
        if is_query_command(tool_event("Bash", {"command": command}, str(tmp_path)))
    ]
    assert 100 < len(exempt) < len(commands) / 2
    script = 'ledger-gate() { echo "$1"; }; other() { echo other >&3; }; exec 3>&1\n'
    script += 'for command; do eval "$command"; done'
    ran = subprocess.run(
        ["bash", "-c", script, "bash", *exempt], cwd=tmp_path, env={}, capture_output=True
    )
    assert (ran.stdout, ran.stderr) == (b"query\n" * len(exempt), b"")
    assert not list(tmp_path.iterdir())
