"""Sample data for `ledger-gate demo`, in a scratch folder that this process is moved into."""

import contextlib
import os
import random
import signal
import tempfile
from collections.abc import Iterator
from pathlib import Path

from ledger_gate.base.paths import ClientFolders, Folders, pins, repin
from ledger_gate.web.backend import Backend


class DemoBackend(Backend):
    is_demo = True

    def __init__(self, repos: list[Path]) -> None:
        super().__init__()
        self._repos = repos

    def may_index(self, folder: str) -> bool:
        """A larger folder would be indexed by another process, into the install's own cache."""
        return any(Path(os.path.realpath(folder)).is_relative_to(repo) for repo in self._repos)


@contextlib.contextmanager
def sample_data() -> Iterator[Backend]:
    from ledger_gate.web.demo import measurements, sessions, work

    for ending in (signal.SIGTERM, signal.SIGHUP):  # so that the folder is removed then too
        signal.signal(ending, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="ledger-gate-demo-") as folder:
        scratch = Path(folder).resolve()
        _move_into(scratch)
        chance = random.Random(7)
        repos = sessions.make_repos(scratch / "home" / "code")
        sessions.play(repos, chance)
        work.note_todos(repos)
        work.verify_tasks(repos, chance)
        work.finish_runs(scratch / "runs")
        measurements.replay(chance)
        measurements.experiment(chance)
        os.chdir(repos[0])
        yield DemoBackend(repos)


def _move_into(scratch: Path) -> None:
    home = scratch / "home"
    client = ClientFolders(home, home / ".claude", home / ".claude.json")
    places = Folders(scratch / "config", scratch / "state", scratch / "cache", client)
    repin(pins()._replace(folders=places))
    os.environ["GOVERNED_DB_PATH"] = str(scratch / "workers.db")
    # A git hook's variables would point the sample repositories at a real one.
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        del os.environ[name]
