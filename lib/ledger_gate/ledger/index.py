"""One root's index, checked against the files on disk before every use."""

import os
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from ledger_gate.errors import UserError
from ledger_gate.guard.read_rules import forbidden_reads
from ledger_gate.ledger import database
from ledger_gate.ledger.roots import Root
from ledger_gate.ledger.scan import Scanner
from ledger_gate.ledger.sources import size_of
from ledger_gate.ledger.view import Catalog, View
from ledger_gate.ledger.writer import Writer
from ledger_gate.processes import clean_environment, module_command

# More than this is parsed by another process, on all cores and with its own memory.
_INLINE_FILES = 40
_INLINE_BYTES = 250_000


class Changes(NamedTuple):
    changed: dict[str, int]
    removed: list[str]


class Index:
    def __init__(self, root: Root, max_files: int) -> None:
        self.root = root
        self.max_files = max_files
        self.file = root.index_file
        self._scanner = Scanner(root, max_files)
        self._stamps = self._scanner.scan()  # a tree that is too large leaves no file behind
        self._is_scanned = True
        self._connection = database.connect(self.file)
        self._identity = database.identity(self.file)
        self.writer = Writer(self._connection, root.path)
        self._version: tuple[int, int] | None = None
        self._row_stamps: dict[str, int] = {}
        self._catalog = Catalog({})
        self._builder: subprocess.Popen[bytes] | None = None

    @property
    def was_discarded(self) -> bool:
        return database.identity(self.file) != self._identity

    @property
    def file_count(self) -> int:
        self._load()
        return len(self._catalog.paths)

    def close(self) -> None:
        self._connection.close()

    def changes(self) -> Changes:
        if not self._is_scanned:
            self._stamps = self._scanner.scan()
        self._is_scanned = False
        return self._compare()

    def view(self, may_read: Callable[[str], bool], deadline: float) -> View:
        """Catches up with the files until the deadline, and leaves out those not reached."""
        changed, removed = self.changes()
        if removed:
            self.writer.remove(removed)
        if changed:
            self._catch_up(changed, deadline)
        if changed or removed:
            changed, removed = self._compare()
        catalog = self._catalog
        if outdated := {*changed, *removed}:
            paths = catalog.paths.items()
            catalog = Catalog({document: path for document, path in paths if path not in outdated})
        return View(self._connection, self.root.path, catalog, len(changed), may_read)

    def _compare(self) -> Changes:
        self._load()
        stamps, stored = self._stamps, self._row_stamps
        if stamps == stored:
            return Changes({}, [])
        is_forbidden = forbidden_reads(self.root.top)
        differing = {path: stamp for path, stamp in stamps.items() if stored.get(path) != stamp}
        withheld = {path for path in differing if is_forbidden(f"{self.root.path}/{path}")}
        return Changes(
            {path: stamp for path, stamp in differing.items() if path not in withheld},
            [path for path in stored if path not in stamps or path in withheld],
        )

    def _load(self) -> None:
        version = database.others_version(self._connection), self._connection.total_changes
        if version != self._version:
            rows = database.files_of(self._connection, self.root.path)
            self._row_stamps = {path: stamp for path, stamp, _ in rows}
            self._catalog = Catalog({document: path for path, _, document in rows if document})
            self._version = version

    def _catch_up(self, changed: dict[str, int], deadline: float) -> None:
        if self._is_little(changed):
            if new := self.writer.adopt(changed):
                self.writer.add(new, workers=1, advance=lambda _count: None)
            self.writer.sweep()
            return
        if self._builder is None or self._builder.poll() is not None:
            self._builder = self._start_builder()
        with suppress(subprocess.TimeoutExpired):
            _, complaint = self._builder.communicate(timeout=max(0, deadline - time.monotonic()))
            status, self._builder = self._builder.returncode, None
            if status:
                cause = complaint.decode(errors="replace").strip().rpartition("\n")[2]
                raise UserError(f"Indexing {self.root.path} failed: {cause or f'exit {status}'}")
        # The builder made its own scan, and may have stored newer stamps than ours.
        self._stamps = self._scanner.scan()

    def _is_little(self, changed: dict[str, int]) -> bool:
        sizes = (size_of(self.root.path, path) for path in changed)
        return len(changed) <= _INLINE_FILES and sum(sizes) <= _INLINE_BYTES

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
