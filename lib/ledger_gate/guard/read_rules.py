"""Which files must never be handed to an agent, for tools that read on its behalf."""

import os
from collections.abc import Callable
from functools import cache, lru_cache

from ledger_gate.clients.calls import READ_TOOL
from ledger_gate.effects.places import SECRET_PLACES, Places, known_places


def forbidden_reads(root: str = "") -> Callable[[str], bool]:
    """A test of absolute paths: true for credentials, and for what a policy forbids reading.

    It holds whether or not governance is on. Given the project's `root`, it is quicker.
    """
    from ledger_gate.guard.layers import repo_root, repository_layers, standing_layers

    places = known_places()
    standing = standing_layers()

    @cache
    def policy_test(top: str) -> Callable[[str], bool] | None:
        layers = [*standing, *repository_layers(top)]
        if not any(rule.names(READ_TOOL) for layer in layers for rule in layer.rules.rules):
            return None
        from ledger_gate.guard.explain import forbids_reading

        return forbids_reading(top, layers)

    top_of = cache(repo_root)

    def is_forbidden(path: str) -> bool:
        if _is_secret(places, path):
            return True
        test = policy_test(root or top_of(os.path.dirname(path)))
        return test is not None and test(path)

    return is_forbidden


@lru_cache(maxsize=20_000)
def _is_secret(places: Places, path: str) -> bool:
    return not SECRET_PLACES.isdisjoint(places.of(path))
