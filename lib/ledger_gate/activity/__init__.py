"""Summaries and searches of the journal whose cost does not grow with it."""
