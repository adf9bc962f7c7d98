"""The user's approval of content that a repository or a model wrote.

Approval is for exact content in one repository: any edit needs it again.
"""

import contextlib
import os
import time
from pathlib import Path
from typing import Literal, get_args

import msgspec

from ledger_gate.base.files import write_atomically
from ledger_gate.base.paths import folders, state_folder


class Claim(msgspec.Struct, frozen=True):
    """Something that asks to run a command or to loosen a rule."""

    kind: str  # such as "gate switch", "ledger server" or "contract command"
    repo: str
    content: str  # exactly what would take effect
    source: str = ""  # where it was found; shown, but not part of what is approved

    @property
    def id(self) -> str:
        return _digest((self.kind, self.repo, self.content))


class _Stored(Claim, frozen=True, omit_defaults=True):
    sealed: str = ""  # the content as it is, where `content` has a secret masked


Standing = Literal["approved", "declined", "pending"]


def is_answered(claim: Claim) -> bool:
    return _file("approved", claim).exists() or _file("declined", claim).exists()


def require(claim: Claim) -> bool:
    """Whether the claim is approved. If the user has yet to answer, `trust` will offer it."""
    if _file("approved", claim).exists():
        return True
    if not (_file("declined", claim).exists() or _file("pending", claim).exists()):
        with contextlib.suppress(OSError):
            _save("pending", claim)
    return False


def answer(claim: Claim, approves: bool) -> None:
    _save("approved" if approves else "declined", claim)
    _file("pending", claim).unlink(missing_ok=True)


def forget_answers(repo: str) -> None:
    for standing in ("approved", "declined"):
        for claim in listed(standing, repo):
            _file(standing, claim).unlink(missing_ok=True)


def listed(standing: Standing, repo: str) -> list[Claim]:
    claims = []
    for path in sorted((folders().state / "trust" / standing).glob("*.json")):
        with contextlib.suppress(OSError, msgspec.DecodeError):
            claims.append(_opened(msgspec.json.decode(path.read_bytes(), type=_Stored)))
    return [claim for claim in claims if claim.repo == repo]


def remember(*fact: str) -> None:
    """Keep a reason for distrust that will outlast the file or the call that gave it."""
    with contextlib.suppress(OSError):
        state_folder("trust", "facts")
        _fact_file(fact).touch()


def recalls(*fact: str) -> bool:
    if not (folders().state / "trust" / "facts").exists():
        return False
    try:
        os.utime(_fact_file(fact))  # what is still asked about is not forgotten
    except OSError:
        return _fact_file(fact).exists()
    return True


def forget_pending(older_than_seconds: float) -> None:
    for folder in ("pending", "facts"):
        for path in (folders().state / "trust" / folder).glob("*"):
            if time.time() - path.stat().st_mtime > older_than_seconds:
                path.unlink(missing_ok=True)


def mask_secrets() -> None:
    """Mask what an earlier version stored in clear."""
    for standing in get_args(Standing):
        for path in (folders().state / "trust" / standing).glob("*.json"):
            with contextlib.suppress(OSError, msgspec.DecodeError):
                stored = msgspec.json.decode(path.read_bytes(), type=_Stored)
                if not stored.sealed:
                    _save(standing, stored)


def _digest(parts: tuple[str, ...]) -> str:
    import hashlib  # `status` usually has nothing to hash

    return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()


def _fact_file(fact: tuple[str, ...]) -> Path:
    return folders().state / "trust" / "facts" / _digest(fact)


def _file(standing: Standing, claim: Claim) -> Path:
    return folders().state / "trust" / standing / f"{claim.id}.json"


def _save(standing: Standing, claim: Claim) -> None:
    from governed_agents.secrets import redact
    from ledger_gate.store.sealing import seal

    shown = redact(claim.content)
    sealed = "" if shown == claim.content else seal(claim.content.encode())
    stored = _Stored(claim.kind, claim.repo, shown, claim.source, sealed)
    state_folder("trust", standing)
    write_atomically(_file(standing, claim), msgspec.json.encode(stored))


def _opened(stored: _Stored) -> Claim:
    """The user is shown all of what they approve, so no mask can hide a part of it."""
    from ledger_gate.store.sealing import unseal

    real = unseal(stored.sealed) if stored.sealed else None
    return Claim(stored.kind, stored.repo, real.decode() if real else stored.content, stored.source)
