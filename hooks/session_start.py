"""When a session starts: guidance for the agent, and any fault for the user."""

from ledger_gate.daemon.entrypoint import run

run("session_start")
