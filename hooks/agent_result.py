"""After an Agent call: tell the parent the verified result."""

from ledger_gate.daemon.entrypoint import run

run("agent_result")
