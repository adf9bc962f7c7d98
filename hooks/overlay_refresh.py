"""After an edit: have the ledger read it."""

from ledger_gate.daemon.entrypoint import run

run("overlay_refresh")
