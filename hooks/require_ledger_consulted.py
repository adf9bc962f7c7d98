"""Before a tool call: the run sandbox, the guard and the consult gate."""

from ledger_gate.daemon.entrypoint import run

run("require_ledger_consulted")
