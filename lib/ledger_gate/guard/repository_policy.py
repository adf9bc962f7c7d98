"""A repository's own policy file. While it is invalid, its last good copy applies."""

import os
from functools import lru_cache
from pathlib import Path

from ledger_gate.base import faults
from ledger_gate.base.paths import folders
from ledger_gate.config.snapshot import FollowedFile, revision_of
from ledger_gate.guard.policy import POLICY, Policy

REPOSITORY_POLICY = ".ledger-gate/policy.json"
_FAULT_SECONDS = 3600  # a repository that nobody works in any more stops counting


def repository_policy(root: str) -> tuple[Policy, str] | None:
    """The policy in force, and why that is not the file's, if it is not. None without a file."""
    path = f"{root}/{REPOSITORY_POLICY}"
    if not os.path.exists(path) or (snapshot := _followed(path).current()) is None:
        return None
    if snapshot.error:
        faults.report(_followed(path).fault, snapshot.error, lasts=_FAULT_SECONDS)
    return snapshot.value, snapshot.error or ""


@lru_cache(maxsize=256)
def _followed(path: str) -> FollowedFile[Policy]:
    name = f"repository-policy-{revision_of(os.fsencode(path))}"
    last_good = folders().state / "last-good" / f"{name}.json"
    return FollowedFile(Path(path), last_good, POLICY.parse, name, default=lambda: b"{}")
