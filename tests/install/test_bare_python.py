"""A user's Python has none of our packages, while the one that runs the tests has them all."""

import os
import sys

from tests.support.other_clients import RIGS


def test_every_client_is_wired_with_the_standard_library_alone(prebuilt_home):
    home = prebuilt_home
    bare = {"LEDGER_GATE_PYTHON": os.path.realpath(sys.executable)}  # outside the virtualenv
    clients = [word for name in ("claude", *RIGS) for word in ("--client", name)]
    home.installer(*clients, env=bare)
    home.installer("--apply", *clients, env=bare)
    assert (home.path / ".codex/hooks.json").exists()
    home.installer("--uninstall", env=bare)
    assert not (home.path / ".codex/hooks.json").exists()
