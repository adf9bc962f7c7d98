"""What ledger-gate knows about Claude Code: its payloads, settings files and versions."""
