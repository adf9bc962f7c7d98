"""When an agent stops: check what it claims."""

from ledger_gate.daemon.entrypoint import run

run("agent_stop")
