"""A replica's own copy of the team's files, where the guard and the router look for them."""

import shutil
import threading
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from ledger_gate.base import paths
from ledger_gate.base.files import write_atomically
from ledger_gate.documents import all_documents
from ledger_gate.store.database import Database, Row
from ledger_gate.team.server import documents
from ledger_gate.team.server.documents import Published

# The time tells versions apart after a restore has used their ids again.
_NEWEST = "SELECT id, at FROM document_versions ORDER BY id DESC LIMIT 1"


class Mirror:
    def __init__(self, database: Database) -> None:
        self.files: dict[str, Published] = {}
        self._database = database
        self._seen: list[Row] | None = None
        self._folder_lock: BaseFileLock | None = None
        self._refreshing = threading.Lock()

    def refresh(self) -> None:
        """One small query, unless a file has changed."""
        self._move_into_scratch_folders()
        if self._database.rows(_NEWEST) == self._seen:
            return
        with self._refreshing:
            if (newest := self._database.rows(_NEWEST)) == self._seen:
                return
            files = self._fetch()
            for document in all_documents():
                if files[document.name] != self.files.get(document.name):
                    write_atomically(document.path, files[document.name].content.encode())
            self.files, self._seen = files, newest

    def _fetch(self) -> dict[str, Published]:
        files = documents.published(self._database)
        missing = [document for document in all_documents() if document.name not in files]
        for document in missing:
            documents.seed(self._database, document)
        return documents.published(self._database) if missing else files

    def _move_into_scratch_folders(self) -> None:
        """The policy and records of the user who runs the server are none of the team's."""
        if self._folder_lock:
            return
        pins = paths.pins()
        root, self._folder_lock = _claim(pins.folders.cache / "replicas")
        for stale in ("config", "state/last-good", "state/faults"):  # errors.log stays
            shutil.rmtree(root / stale, ignore_errors=True)
        scratch = {name: root / name for name in ("config", "state", "cache")}
        paths.repin(pins._replace(folders=paths.Folders(**scratch, user=pins.folders.user)))


def _claim(parent: Path) -> tuple[Path, BaseFileLock]:
    """The first folder that no living replica has, so that restarts leave none behind."""
    parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    number = 0
    while True:
        lock = FileLock(parent / f"{number}.lock", timeout=0, thread_local=False)
        try:
            lock.acquire()
        except Timeout:
            number += 1
        else:
            return parent / str(number), lock
