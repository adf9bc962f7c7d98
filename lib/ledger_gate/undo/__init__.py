"""Undo: a restore point around each call that may write, and notices of lost work."""
