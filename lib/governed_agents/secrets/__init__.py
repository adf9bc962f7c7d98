"""Finding and masking secrets by what they are, in commands, prose and files.

No pattern here is possessive or atomic, since those misbehave before Python 3.11.5.
"""

from collections.abc import Iterable

from governed_agents.secrets.assignments import assignments
from governed_agents.secrets.commands import arguments
from governed_agents.secrets.logins import logins
from governed_agents.secrets.names import is_secret_name
from governed_agents.secrets.source import MASK, Secret, Source, compiled
from governed_agents.secrets.tokens import private_keys, tokens

__all__ = [
    "MASK",
    "REVISION",
    "Secret",
    "find_secrets",
    "is_secret_name",
    "masked",
    "redact",
    "redact_file",
]

REVISION = 4  # goes up when more is found, so that what was stored is masked again

_FINDERS = (private_keys, tokens, assignments, logins, arguments)
_WITHIN_A_LINE = r"[^\n\r\v\f\x1c-\x1e\x85\u2028\u2029]+"


def find_secrets(text: str, path: str | None = None) -> list[Secret]:
    """Where `text` holds secrets, in order. Without a `path` it is a command or prose.

    The path tells only the syntax, such as whether a word without quotes is a value.
    """
    source = Source(text, path)
    return _merged(secret for finder in _FINDERS for secret in finder(source))


def _merged(secrets: Iterable[Secret]) -> list[Secret]:
    merged: list[Secret] = []
    for secret in sorted(secrets):
        if merged and secret.start < (last := merged[-1]).end:
            surer = secret if secret.certain else last
            merged[-1] = surer._replace(start=last.start, end=max(last.end, secret.end))
        else:
            merged.append(secret)
    return merged


def redact(text: str) -> str:
    """Mask the secrets in a command or in prose, and whatever may be one."""
    return masked(text, find_secrets(text))


def redact_file(text: str, path: str) -> str:
    """Mask the secrets in a file's text. Every line keeps its number."""
    return masked(text, find_secrets(text, path))


def masked(text: str, secrets: list[Secret]) -> str:
    pieces: list[str] = []
    position = 0
    for start, end, _, _ in _merged(secrets):
        pieces += text[position:start], compiled(_WITHIN_A_LINE).sub(MASK, text[start:end])
        position = end
    return "".join(pieces) + text[position:]
