"""Fingerprint, routing, personas, compose and replay."""
