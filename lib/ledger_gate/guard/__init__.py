"""The guard: what a tool call would do, and whether a rule forbids it."""
