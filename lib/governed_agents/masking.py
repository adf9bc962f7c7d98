"""Masking the secrets in a record before it is stored."""

from typing import Any

from governed_agents.secrets import redact


def masked(data: Any) -> Any:
    """A copy of JSON-like data with the secrets in each of its texts masked."""
    if isinstance(data, dict):
        return {key: masked(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [masked(each) for each in data]
    return redact(data) if isinstance(data, str) else data
