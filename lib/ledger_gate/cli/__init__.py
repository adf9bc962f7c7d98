"""The `ledger-gate` command."""
