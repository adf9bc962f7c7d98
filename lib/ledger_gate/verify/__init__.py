"""Contracts and governed runs inside the client's hooks."""
