"""Lists the files under a root, with a stamp that changes when a file does.

Every query scans, so a folder is listed again only when it or its ignore rules have changed, and
a watched tree is not looked at until something in it has.
"""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

from ledger_gate.base.errors import UserError
from ledger_gate.base.files import Signature, signature, still_hold
from ledger_gate.ledger.file_kinds import is_worth_reading
from ledger_gate.ledger.ignores import Ignores, outer_rules
from ledger_gate.ledger.roots import UNPRINTABLE, Root
from ledger_gate.ledger.sources import MAX_FILE_BYTES, read

if TYPE_CHECKING:
    from ledger_gate.ledger.watch import Watch

_NEVER_ENTERED = frozenset(
    {".git", ".hg", ".svn", ".jj", "node_modules", "__pycache__", ".venv", ".tox", ".mypy_cache"}
)
_MAX_TREE_BYTES = 2_000_000_000
# Some file systems keep times in steps of two seconds, and hide a second change within one step.
_SETTLED_NS = 2_000_000_000
_SIGNATURE = attrgetter("st_ctime_ns", "st_mtime_ns", "st_size", "st_ino")

_Sighting = tuple[str, tuple[int, ...] | None]
"""A path as it was found: None if it was missing, and empty if it was too new to rely on."""


class TreeTooLarge(UserError):
    code = "too-large"


class _Listing(NamedTuple):
    sightings: list[_Sighting]  # of the folder and its ignore files
    inherited: Ignores
    rules: Ignores
    files: list[str]
    folders: list[str]
    links: list[str]
    ignored: list[str]  # folders


class Scanner:
    def __init__(self, root: Root, max_files: int) -> None:
        self._root = root
        self._max_files = max_files
        self._outer = outer_rules(root)
        self._listings: dict[str, _Listing] = {}
        self._files: list[str] = []
        self._sightings: list[_Sighting] = []  # all that `_files` rests on
        self._watch: Watch | None = None
        self._stamps: dict[str, int] = {}

    def start_watching(self) -> None:
        """For a process that stays. Where a watch could miss a change, scans go on as before."""
        from ledger_gate.ledger.watch import Watch

        with suppress(OSError):
            self._watch = Watch(self._root.path)

    def close(self) -> None:
        if self._watch:
            self._watch.close()
            self._watch = None

    def scan(self) -> dict[str, int]:
        """Each file's stamp, by its path from the root."""
        if self._watch and self._watch.is_quiet():
            return self._stamps
        if self._sightings and still_hold(self._sightings):
            facts = self._facts()
        else:
            self._sightings = []
            self._files, sightings = self._walk()
            facts = self._facts()
            self._check_size(size for _, _, size, _ in facts.values())
            self._sightings = sightings
        self._stamps = dict(zip(facts, map(hash, facts.values()), strict=True))
        if self._watch:
            self._follow(self._watch, facts)
        return self._stamps

    def skipped(self) -> tuple[list[str], list[str]]:
        """The links and the ignored folders that the last scan passed by."""
        listings = self._listings.values()
        links = [path for listing in listings for path in listing.links]
        return links, [path for listing in listings for path in listing.ignored]

    def enters(self, folder: str) -> bool:
        """Whether a scan would go into this folder, given from the root."""
        reached = ""
        listing = self._listings[reached] = self._listing(reached, self._outer.read())
        for name in folder.split("/"):
            reached += f"{name}/"
            if reached not in listing.folders:
                return False
            listing = self._listings[reached] = self._listing(reached, listing.rules)
        return True

    def _follow(self, watch: "Watch", facts: dict[str, Signature]) -> None:
        """No watch hears of a missing file, or of a renamed folder above the tree."""
        top = f"{self._root.path}/"
        outer = {top, *(file for file, _ in self._outer.files)}
        unwatched = {path: seen for path, seen in self._sightings if path in outer or seen is None}
        watched = {path: seen for path, seen in self._sightings if path not in unwatched}
        try:
            watch.follow(watched | {top + path: seen for path, seen in facts.items()}, unwatched)
        except OSError:
            self.close()

    def _facts(self) -> dict[str, Signature]:
        try:
            descriptor = os.open(self._root.path, os.O_RDONLY | os.O_DIRECTORY)
        except OSError as error:
            raise UserError(f"Cannot read {self._root.path}: {error.strerror}.") from error
        facts = {}
        for path in self._files:
            try:
                facts[path] = _SIGNATURE(os.lstat(path, dir_fd=descriptor))
            except OSError:  # gone since it was listed
                continue
        os.close(descriptor)
        return facts

    def _walk(self) -> tuple[list[str], list[_Sighting]]:
        files: list[str] = []
        sightings = [_sight(file) for file, _ in self._outer.files]
        listings = {}
        pending = [("", self._outer.read())]
        while pending:
            folder, inherited = pending.pop()
            listing = listings[folder] = self._listing(folder, inherited)
            files += listing.files
            sightings += listing.sightings
            pending += [(inner, listing.rules) for inner in listing.folders]
            if max(len(files), len(listings)) > self._max_files:
                raise TreeTooLarge(
                    f"{self._root.path} has more than {self._max_files:,} files, so it is not "
                    "indexed. Pass a folder inside it as the root, or raise ledger.maxFiles in "
                    "config.json."
                )
        self._listings = listings
        return files, sightings

    def _listing(self, folder: str, inherited: Ignores) -> _Listing:
        old = self._listings.get(folder)
        if old and old.inherited == inherited and still_hold(old.sightings):
            return old
        place = f"{self._root.path}/{folder}"
        sightings = [_sight(place)]
        files, folders, links = _names_in(place)
        if folder and _stands_apart(place, files):
            files, folders, links = [], [], []
        rule_files = [".git/info/exclude"] if folder and ".git" in folders else []
        rule_files += [".gitignore"] if ".gitignore" in files else []
        rules = inherited
        for name in rule_files:
            sightings.append(_sight(place + name))
            rules = rules.with_file(place + name, place)
        files = [
            folder + name
            for name in files
            if is_worth_reading(name) and not rules.hides(place + name)
        ]
        links = [folder + name for name in links if not rules.hides(place + name)]
        folders = [f"{folder}{name}/" for name in folders if name not in _NEVER_ENTERED]
        ignored = [path for path in folders if rules.hides(f"{self._root.path}/{path}")]
        folders = sorted(set(folders).difference(ignored))
        return _Listing(sightings, inherited, rules, files, folders, links, ignored)

    def _check_size(self, sizes: Iterable[int]) -> None:
        if sum(size for size in sizes if size <= MAX_FILE_BYTES) > _MAX_TREE_BYTES:
            raise TreeTooLarge(
                f"{self._root.path} has more than 2 GB of files to read, so it is not indexed. "
                "Pass a folder inside it as the root, or add its data to a .gitignore."
            )


def _sight(path: str) -> _Sighting:
    found = signature(path)
    return path, () if found and time.time_ns() - found[0] < _SETTLED_NS else found


def _names_in(folder: str) -> tuple[list[str], list[str], list[str]]:
    """Its regular files, folders and links. One that cannot be read has none."""
    files, folders, links = [], [], []
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if UNPRINTABLE.search(entry.name):
                continue
            if entry.is_file(follow_symlinks=False):
                files.append(entry.name)
            elif entry.is_dir(follow_symlinks=False):
                folders.append(entry.name)
            elif entry.is_symlink():
                links.append(entry.name)
    return files, folders, links


def _stands_apart(folder: str, files: list[str]) -> bool:
    """A virtual environment, or a worktree kept inside its repository. A submodule is neither."""
    is_worktree = ".git" in files and read(folder, ".git").split(b"/")[-2:-1] == [b"worktrees"]
    return is_worktree or "pyvenv.cfg" in files
