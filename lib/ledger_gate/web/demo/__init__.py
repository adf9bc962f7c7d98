"""Sample data for `ledger-gate demo`, in a scratch folder that this process is moved into."""

import contextlib
import os
import random
import signal
import tempfile
from collections.abc import Iterator
from pathlib import Path

from ledger_gate.advice.compose import Composed
from ledger_gate.base.paths import Folders, UserFolders, pins, repin
from ledger_gate.base.processes import forbid_detached
from ledger_gate.web.backend import Backend
from ledger_gate.web.demo import measurements, sessions, work
from ledger_gate.web.endpoint import Asked, Router, unavailable
from ledger_gate.web.errors import HttpError
from ledger_gate.web.routes import EVERYWHERE, LOCAL, STARTING_PROCESSES, advice
from ledger_gate.web.routes.documents import GOVERNANCE


class DemoBackend(Backend):
    """It starts no other process, which would work on the install's own folders."""

    kind = "demo"

    def __init__(self, repos: list[Path]) -> None:
        super().__init__()
        self._repos = repos

    def routers(self) -> list[Router]:
        own = Router(GOVERNANCE)

        @own.route("POST", "/compose")
        def compose(asked: Asked, body: advice.Composition) -> Composed:
            """Compose in a sample repository. A larger one is indexed by another process."""
            if os.path.isdir(body.folder) and not self._holds(body.folder):
                raise HttpError(
                    400, "is not one of the demo's; leave it empty for a sample one", "repo"
                )
            return advice.compose(asked, body)

        cause = "The demo spends no money and indexes nothing. Use `ledger-gate console`."
        return [*EVERYWHERE, *LOCAL, unavailable(STARTING_PROCESSES, cause), own]

    def _holds(self, folder: str) -> bool:
        return any(Path(folder).resolve().is_relative_to(repo) for repo in self._repos)


@contextlib.contextmanager
def sample_data() -> Iterator[Backend]:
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
    user = UserFolders(scratch / "home")
    places = Folders(scratch / "config", scratch / "state", scratch / "cache", user)
    repin(pins()._replace(folders=places))
    forbid_detached()
    os.environ["GOVERNED_DB_PATH"] = str(scratch / "workers.db")
    # A git hook's variables would point the sample repositories at a real one.
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        del os.environ[name]
