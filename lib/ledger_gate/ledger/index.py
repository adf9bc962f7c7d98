"""One root's index, checked against the files on disk before every use."""

import os
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from itertools import islice
from typing import NamedTuple

from ledger_gate.base.errors import UserError
from ledger_gate.base.processes import clean_environment, module_command
from ledger_gate.guard.read_rules import forbidden_reads
from ledger_gate.ledger import database
from ledger_gate.ledger.roots import Root, purge_older_formats
from ledger_gate.ledger.scan import Scanner
from ledger_gate.ledger.sources import size_of
from ledger_gate.ledger.view import Catalog, View
from ledger_gate.ledger.writer import Writer

# More than this is left to a background process, which uses all cores.
_INLINE_FILES = 40
_INLINE_BYTES = 250_000
_LATER_WAIT_SECONDS = 0.3


class Changes(NamedTuple):
    changed: dict[str, int]
    removed: list[str]


class Index:
    def __init__(self, root: Root, max_files: int) -> None:
        purge_older_formats()  # a server that was open during an upgrade builds its own again
        self.root = root
        self.max_files = max_files
        self.file = root.index_file
        self._scanner = Scanner(root, max_files)
        self._stamps = self._scanner.scan()  # a tree that is too large leaves no file behind
        self.stamped_at = time.monotonic()
        self._is_scanned = True
        self._connection = database.connect(self.file)
        self._identity = database.identity(self.file)
        self.writer = Writer(self._connection, root.path)
        self._version: tuple[int, int] | None = None
        self._row_stamps: dict[str, int] = {}
        self._catalog = Catalog({})
        self._builder: subprocess.Popen[bytes] | None = None
        self._views = 0
        self._matched: tuple[object, object] = (None, None)  # stamps and rows that were equal

    @property
    def was_discarded(self) -> bool:
        return database.identity(self.file) != self._identity

    @property
    def file_count(self) -> int:
        return database.file_count(self._connection, self.root.path)

    def snapshot(self) -> AbstractContextManager[None]:
        return database.snapshot(self._connection)

    def close(self) -> None:
        self._scanner.close()
        self._connection.close()

    def changes(self) -> Changes:
        if not self._is_scanned:
            self._stamps = self._scanner.scan()
            self.stamped_at = time.monotonic()
        self._is_scanned = False
        return self._compare()

    def permitted(self, stamps: dict[str, int]) -> Iterator[tuple[str, int]]:
        """Leaves out forbidden files. Lazy, because a query asks only if there are many."""
        is_forbidden = forbidden_reads(self.root.top)
        return (item for item in stamps.items() if not is_forbidden(f"{self.root.path}/{item[0]}"))

    def view(self, may_read: Callable[[str], bool], deadline: float) -> View:
        """Catches up with the files until the deadline, and leaves out those not reached."""
        self._views += 1
        if self._views == 2:  # so this is a server, and not a command
            self._scanner.start_watching()
        changes = self.changes()
        if not self._update_inline(changes) and self._wait_for_builder(deadline):
            changes = self.changes()  # what changed while the builder ran
            self._update_inline(changes)
        changed, removed = self._compare() if self._load() else changes
        catalog = self._catalog
        if outdated := self._row_stamps.keys() & [*changed, *removed]:
            paths = catalog.paths.items()
            current = {document: path for document, path in paths if path not in outdated}
            catalog = Catalog(current, catalog.unfit)
        pending = len(changed) if changed and any(self.permitted(changed)) else 0
        return View(
            self._connection, self.root.path, catalog, pending, may_read, self._scanner.skipped
        )

    def _compare(self) -> Changes:
        self._load()
        stamps, stored = self._stamps, self._row_stamps
        if self._matched == (stamps, stored) or stamps == stored:  # a tuple tries identity first
            self._matched = stamps, stored
            return Changes({}, [])
        changed = {path: stamp for path, stamp in stamps.items() if stored.get(path) != stamp}
        return Changes(changed, list(stored.keys() - stamps.keys()))

    def _load(self) -> bool:
        """Reads this tree's rows if the database has changed, and tells whether it had."""
        version = database.others_version(self._connection), self._connection.total_changes
        if version == self._version:
            return False
        rows = database.files_of(self._connection, self.root.path)
        self._row_stamps = {path: stamp for path, stamp, _ in rows}
        self._catalog = Catalog(
            {document: path for path, _, document in rows if document},
            frozenset(path for path, _, document in rows if not document),
        )
        self._version = version
        return True

    def _update_inline(self, changes: Changes) -> bool:
        """Applies the changes if they are few, and tells whether they were."""
        if not any(changes):
            return True
        wanted = dict(islice(self.permitted(changes.changed), _INLINE_FILES + 1))
        sizes = (size_of(self.root.path, path) for path in wanted)
        if (
            len(wanted) > _INLINE_FILES
            or sum(sizes) > _INLINE_BYTES
            or len(changes.removed) > _INLINE_FILES
        ):
            return False
        withheld = self._row_stamps.keys() & changes.changed.keys() - wanted.keys()
        if gone := [*changes.removed, *withheld]:
            self.writer.remove(gone)
        if wanted and (new := self.writer.adopt(wanted, self.stamped_at)):
            self.writer.add(new, self.stamped_at, workers=1, advance=lambda _count: None)
        if gone or wanted:
            self.writer.sweep()
        return True

    def _wait_for_builder(self, deadline: float) -> bool:
        if self._builder is None or self._builder.poll() is not None:
            self._builder = self._start_builder()
        else:  # queries take turns, so those behind the first must not each wait as long again
            deadline = min(deadline, time.monotonic() + _LATER_WAIT_SECONDS)
        try:
            _, complaint = self._builder.communicate(timeout=max(0, deadline - time.monotonic()))
        except subprocess.TimeoutExpired:
            return False
        if status := self._builder.returncode:
            cause = complaint.decode(errors="replace").strip().rpartition("\n")[2]
            raise UserError(f"Indexing {self.root.path} failed: {cause or f'exit {status}'}")
        return True

    def _start_builder(self) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            module_command("ledger_gate.ledger.build", self.root.path),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            cwd=os.sep,
            env=clean_environment(),
            start_new_session=True,
        )
