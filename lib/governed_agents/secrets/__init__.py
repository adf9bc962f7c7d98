"""Finding and masking secrets by what they are, in commands, prose and files."""

from typing import NamedTuple

from governed_agents.secrets.commands import MASK, redact

__all__ = ["MASK", "REVISION", "Secret", "find_secrets", "redact", "redact_file"]

REVISION = 1  # goes up when more is found, so that what was stored is masked again


class Secret(NamedTuple):
    start: int
    end: int
    kind: str
    certain: bool


def find_secrets(text: str, path: str | None = None) -> list[Secret]:
    """Where `text` holds secrets, in order. Without a `path` it is a command or prose."""
    found, start = [], 0
    for line in text.split("\n"):
        if redact(line) != line:
            found.append(Secret(start, start + len(line), "line", False))
        start += len(line) + 1
    return found


def redact_file(text: str, path: str) -> str:
    """Mask the secrets in a file's text. Every line keeps its number."""
    return "\n".join(map(redact, text.split("\n")))
