"""Before a skill's inline shell, which no tool call announces."""

from ledger_gate.daemon.entrypoint import run

run("skill_shell")
