"""Checks for work that has no test suite: structure, then grounding, then a council."""
