"""After a consult, a failed one, or a whole model message."""

from ledger_gate.daemon.entrypoint import run

run("mark_ledger_consulted")
