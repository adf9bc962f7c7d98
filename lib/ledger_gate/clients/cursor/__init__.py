"""Cursor, which runs the hooks that are wired for Claude Code."""
