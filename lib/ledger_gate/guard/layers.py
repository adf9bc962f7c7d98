"""The policies in force, from the one with most authority to the one with least.

A layer's exceptions and disabled rules reach its own rules and those of the layers after it. The
built-in rules belong to the first. So a later layer can add, and can never loosen.
"""

import os
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ledger_gate.base import faults
from ledger_gate.base.paths import folders
from ledger_gate.base.projects import find_project
from ledger_gate.config.snapshot import FollowedFile, revision_of
from ledger_gate.guard.policy import POLICY, Policy, compiled
from ledger_gate.guard.rules.ruleset import Rule, RuleSet

REPOSITORY_POLICY = ".ledger-gate/policy.json"
_FAULT_SECONDS = 3600  # a repository that nobody works in any more stops counting


class Layer(NamedTuple):
    name: str  # such as "user" or "repository"
    policy: Policy
    revision: str = ""
    problem: str = ""  # why the file on disk is not what is in force

    @property
    def rules(self) -> RuleSet:
        return compiled(self.policy)


def user_layer() -> Layer:
    snapshot = POLICY.own()
    return Layer("user", snapshot.value, snapshot.revision, snapshot.error or "")


def standing_layers() -> list[Layer]:
    """The layers that hold in every folder."""
    team = POLICY.of_team()
    above = [Layer("team", team.value, team.revision, team.error or "")] if team else []
    return [*above, user_layer()]


def with_user_policy(candidate: Policy) -> list[Layer]:
    """The standing layers as they would be if the user's policy were `candidate`."""
    return [Layer("user", candidate) if old.name == "user" else old for old in standing_layers()]


def layers_in(folder: str) -> list[Layer]:
    return [*standing_layers(), *repository_layers(repo_root(folder))]


def joint_revision(layers: Sequence[Layer]) -> str:
    return "+".join([layer.revision for layer in layers if layer.revision])


def repo_root(folder: str | Path) -> str:
    """Where the policy of the repository around `folder` would be; empty outside a project."""
    project = find_project(folder)
    return project.root if project else ""


def with_overruled(layers: Sequence[Layer]) -> Iterator[tuple[Layer, frozenset[str]]]:
    """Each layer, with the ids that the layers before it have switched off."""
    overruled: frozenset[str] = frozenset()
    for layer in layers:
        yield layer, overruled
        overruled |= layer.rules.disabled


def rules_in_force(layers: Sequence[Layer]) -> Iterator[tuple[Rule, bool]]:
    """The layers' own rules that are switched on, and whether each has an exception."""
    lifted: set[str] = set()
    for layer, overruled in with_overruled(layers):
        lifted.update(layer.rules.exceptions)
        for rule in layer.rules.rules:
            if rule.written.id not in overruled:
                yield rule, rule.written.id in lifted


def repository_layers(*roots: str) -> list[Layer]:
    """Each repository's own policy file. While it is invalid, its last good copy applies."""
    layers = []
    for root in filter(None, dict.fromkeys(roots)):
        path = f"{root}/{REPOSITORY_POLICY}"
        if os.path.exists(path) and (snapshot := _followed(path).current()) is not None:
            if snapshot.error:
                faults.report(_followed(path).fault, snapshot.error, lasts=_FAULT_SECONDS)
            layers.append(Layer("repository", snapshot.value, problem=snapshot.error or ""))
    return layers


@lru_cache(maxsize=256)
def _followed(path: str) -> FollowedFile[Policy]:
    name = f"repository-policy-{revision_of(os.fsencode(path))}"
    last_good = folders().state / "last-good" / f"{name}.json"
    return FollowedFile(Path(path), last_good, POLICY.parse, name, default=lambda: b"{}")
