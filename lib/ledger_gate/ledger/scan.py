"""Lists the files under a root, with a stamp that changes when a file does.

Every query scans, so a folder is listed again only when its own stamp or its rules have changed.
"""

import os
import time
from collections.abc import Iterable
from operator import attrgetter
from typing import NamedTuple

from ledger_gate.errors import UserError
from ledger_gate.ledger.file_kinds import is_worth_reading
from ledger_gate.ledger.ignores import Ignores, outer_ignore_files
from ledger_gate.ledger.roots import UNPRINTABLE, Root
from ledger_gate.ledger.sources import MAX_FILE_BYTES

_NEVER_ENTERED = frozenset(
    {".git", ".hg", ".svn", ".jj", "node_modules", "__pycache__", ".venv", ".tox", ".mypy_cache"}
)
_MAX_TREE_BYTES = 2_000_000_000
# Some file systems keep times in steps of two seconds, and hide a second change within one step.
_SETTLED_NS = 2_000_000_000
_STAMPED = attrgetter("st_mtime_ns", "st_ctime_ns", "st_size", "st_ino")


class TreeTooLarge(UserError):
    pass


class _Listing(NamedTuple):
    stamp: int | None
    inherited: Ignores
    rules_stamp: int | None
    rules: Ignores
    files: list[str]
    folders: list[str]


def stamp_of(path: str) -> int | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return _stamp(status)


def _stamp(status: os.stat_result) -> int:
    return hash(_STAMPED(status))


class Scanner:
    def __init__(self, root: Root, max_files: int) -> None:
        self._root = root
        self._max_files = max_files
        self._listings: dict[str, _Listing] = {}
        self._files: list[str] = []
        self._watched: list[tuple[str, int | None]] = []  # the folders and their ignore files
        self._outer_files = outer_ignore_files(root)
        self._outer_stamps: list[int | None] = []
        self._outer = Ignores()

    def scan(self) -> dict[str, int]:
        """Each file's stamp, by its path from the root."""
        try:
            descriptor = os.open(self._root.path, os.O_RDONLY | os.O_DIRECTORY)
        except OSError as error:
            raise UserError(f"Cannot read {self._root.path}: {error.strerror}.") from error
        try:
            is_relisted = not self._are_listings_current(descriptor)
            if is_relisted:
                self._files = self._paths()
            statuses = {}
            for path in self._files:
                try:
                    statuses[path] = os.lstat(path, dir_fd=descriptor)
                except OSError:
                    continue
        finally:
            os.close(descriptor)
        if is_relisted:
            self._check_size(statuses.values())
        return dict(zip(statuses, map(hash, map(_STAMPED, statuses.values())), strict=True))

    def _are_listings_current(self, descriptor: int) -> bool:
        top = self._listings.get("")
        if top is None or top.inherited is not self._outer_rules():
            return False
        try:
            return all(
                _stamp(os.stat(path, dir_fd=descriptor)) == stamp for path, stamp in self._watched
            )
        except OSError:
            return False

    def _check_size(self, statuses: Iterable[os.stat_result]) -> None:
        if sum(one.st_size for one in statuses if one.st_size <= MAX_FILE_BYTES) > _MAX_TREE_BYTES:
            self._listings = {}
            raise TreeTooLarge(
                f"{self._root.path} has more than 2 GB of files to read, so it is not indexed. "
                "Pass a folder inside it as the root, or add its data to a .gitignore."
            )

    def enters(self, folder: str) -> bool:
        """Whether a scan would go into this folder, given from the root."""
        self._watched = [(".", None)]  # the next scan must not take these listings for its own
        reached = ""
        listing = self._listings[reached] = self._listing(reached, self._outer_rules())
        for name in folder.split("/"):
            reached += f"{name}/"
            if reached not in listing.folders:
                return False
            listing = self._listings[reached] = self._listing(reached, listing.rules)
        return True

    def _paths(self) -> list[str]:
        paths: list[str] = []
        listings = {}
        pending = [("", self._outer_rules())]
        while pending:
            folder, inherited = pending.pop()
            try:
                listing = listings[folder] = self._listing(folder, inherited)
            except OSError:
                continue
            paths += listing.files
            pending += [(inner, listing.rules) for inner in listing.folders]
            if max(len(paths), len(listings)) > self._max_files:
                raise self._too_large()
        self._listings = listings
        self._watched = [(folder or ".", one.stamp) for folder, one in listings.items()] + [
            (f"{folder}.gitignore", one.rules_stamp)
            for folder, one in listings.items()
            if one.rules_stamp
        ]
        return paths

    def _outer_rules(self) -> Ignores:
        stamps = [stamp_of(file) for file, _ in self._outer_files]
        if stamps != self._outer_stamps:
            rules = Ignores()
            for file, folder in self._outer_files:
                rules = rules.with_file(file, folder)
            # Whoever names an ignored folder as the root wants what is in it.
            self._outer = Ignores() if rules.hides_root(self._root.path) else rules
            self._outer_stamps = stamps
        return self._outer

    def _listing(self, folder: str, inherited: Ignores) -> _Listing:
        absolute = f"{self._root.path}/{folder}"
        status = os.lstat(absolute)
        old = self._listings.get(folder)
        is_unchanged = old is not None and old.stamp == _stamp(status)
        had_no_rules = is_unchanged and old is not None and old.rules_stamp is None
        rules_stamp = None if had_no_rules else stamp_of(f"{absolute}.gitignore")
        if old and old.inherited is inherited and old.rules_stamp == rules_stamp:
            if is_unchanged:
                return old
            rules = old.rules
        elif rules_stamp is not None:
            rules = inherited.with_file(f"{absolute}.gitignore", absolute)
        else:
            rules = inherited
        is_settled = time.time_ns() - status.st_ctime_ns > _SETTLED_NS
        files, folders = self._entries(folder, rules)
        stamp = _stamp(status) if is_settled else None
        return _Listing(stamp, inherited, rules_stamp, rules, files, folders)

    def _entries(self, folder: str, rules: Ignores) -> tuple[list[str], list[str]]:
        files, folders = [], []
        with os.scandir(f"{self._root.path}/{folder}") as entries:
            for entry in entries:
                name = entry.name
                if folder and (name == "pyvenv.cfg" or (name == ".git" and _is_worktree(entry))):
                    return [], []
                if name in _NEVER_ENTERED or UNPRINTABLE.search(name):
                    continue
                if entry.is_dir(follow_symlinks=False):
                    if not rules.hides(f"{entry.path}/"):
                        folders.append(f"{folder}{name}/")
                elif entry.is_file(follow_symlinks=False):
                    if is_worth_reading(name) and not rules.hides(entry.path):
                        files.append(folder + name)
                    if len(files) > self._max_files:
                        raise self._too_large()
        return files, folders

    def _too_large(self) -> TreeTooLarge:
        return TreeTooLarge(
            f"{self._root.path} has more than {self._max_files:,} files, so it is not indexed. "
            "Pass a folder inside it as the root, or raise ledger.maxFiles in config.json."
        )


def _is_worktree(git_entry: os.DirEntry[str]) -> bool:
    """A worktree kept inside its repository is a root of its own. A submodule is not."""
    if not git_entry.is_file():
        return False
    with open(git_entry.path, "rb") as stream:
        return stream.readline(5000).rstrip().split(b"/")[-2:-1] == [b"worktrees"]
