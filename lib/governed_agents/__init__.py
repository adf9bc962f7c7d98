"""Deterministic verification and reputation for delegated work."""
