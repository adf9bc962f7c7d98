"""The processes that answer the preflight."""
