"""The consult gate: ask the ledger before touching code."""
