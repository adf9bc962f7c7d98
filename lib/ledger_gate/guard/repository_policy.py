"""A repository's own policy file. While it is invalid, its last good copy applies."""

import contextlib
import os
from functools import lru_cache
from pathlib import Path

import msgspec

from ledger_gate.base import faults
from ledger_gate.base.files import Signature, signature, write_atomically
from ledger_gate.base.paths import folders, state_folder
from ledger_gate.config.snapshot import InvalidDocument, revision_of
from ledger_gate.guard.policy import Policy, read_policy

REPOSITORY_POLICY = ".ledger-gate/policy.json"
_FAULT_SECONDS = 3600  # a repository that nobody works in any more stops counting


def repository_policy(root: str) -> tuple[Policy, str] | None:
    """The policy in force, and why that is not the file's, if it is not. None without a file."""
    path = f"{root}/{REPOSITORY_POLICY}"
    if (seen := signature(path)) is None:
        return None
    policy, problem = _load(path, seen)
    if problem:
        faults.report(_name_of(path), problem, lasts=_FAULT_SECONDS)
    return policy, problem


@lru_cache(maxsize=256)
def _load(path: str, _seen: Signature) -> tuple[Policy, str]:
    name = _name_of(path)
    last_good = folders().state / "last-good" / f"{name}.json"
    try:
        # A cloned repository can put a link to a device here, and reading that would never end.
        if not os.path.isfile(path):
            raise InvalidDocument("not a regular file", source=path)
        policy = read_policy(path)
    except InvalidDocument as error:
        with contextlib.suppress(InvalidDocument):
            return read_policy(last_good), str(error)
        return Policy(), str(error)
    _keep(last_good, msgspec.json.encode(policy))
    faults.clear(name)
    return policy, ""


def _keep(last_good: Path, data: bytes) -> None:
    with contextlib.suppress(OSError):  # a full disk must not keep a good file out of force
        if not last_good.exists() or last_good.read_bytes() != data:
            state_folder()
            write_atomically(last_good, data)


def _name_of(path: str) -> str:
    return f"repository-policy-{revision_of(os.fsencode(path))}"
