"""When a subagent starts: hand it the parent's citations."""

from ledger_gate.daemon.entrypoint import run

run("subagent_start")
