"""The work folder as it was when work started, so that old faults and new ones can be told apart.

In a git repository this is a commit plus the files that differed from it, so taking it copies
little and writes nothing to the repository. Elsewhere it is the files themselves.
"""

import contextlib
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from governed_agents.git import Git, GitError

MAX_FILES = 50_000
MAX_FILE_BYTES = 2 << 20
MAX_TOTAL_BYTES = 256 << 20
CACHES = {"__pycache__", ".pytest_cache", ".ruff_cache", ".mypy_cache", ".git", ".hg", ".svn"}
_NOT_SOURCE = CACHES | {"node_modules", ".venv", "venv", ".tox", ".nox"}
PROSE = (".md", ".rst")
# Files that git stores through a filter, such as git-crypt. The filter is not run, so their commit
# does not tell what they held. LFS is the exception: its pointers can be worked out.
_FILTERED = (".", *(f":(exclude,attr:{each})" for each in ("!filter", "-filter", "filter=lfs")))
_STEERS_TESTS = re.compile(r"(?:^|/)(?:conftest\.py|\.?pytest\.\w+|\w+customize\.py)$")

Contents = Mapping[str, bytes | None]  # by relative path; None is a file that does not exist


class BaselineError(Exception):
    """The starting state cannot be recorded or read back."""


class NoSuchCommit(BaselineError):
    pass


@dataclass(frozen=True)
class Change:
    before: bytes | None
    after: bytes | None

    @property
    def texts(self) -> tuple[str, str]:
        before, after = (self.before or b"", self.after or b"")
        return before.decode("utf-8-sig", "replace"), after.decode("utf-8-sig", "replace")

    def gains(self, pattern: re.Pattern[str]) -> bool:
        before, after = self.texts
        return len(pattern.findall(after)) > len(pattern.findall(before))


@dataclass(frozen=True)
class Baseline:
    root: Path
    commit: str | None = None
    kept: Contents = field(default_factory=dict)
    git: Git = field(default_factory=Git, compare=False)
    sees_ignored: bool = True  # a commit does not tell which ignored files were there already

    @classmethod
    def capture(cls, root: Path) -> "Baseline":
        folder = cls(root)
        start = replace(folder, commit=folder._head())
        unlisted = {*start._ignored(), *start._listed("--", *_FILTERED)}
        kept: dict[str, bytes | None] = {}
        total = 0
        for name in sorted({*start._candidates(), *unlisted}):
            with contextlib.suppress(NotCompared):
                kept[name] = content = read_file(root / name)
                total += len(content or b"")
            if total > MAX_TOTAL_BYTES:
                raise BaselineError(f"{root} holds over {MAX_TOTAL_BYTES >> 20} MB outside git")
        return replace(start, kept=kept)

    @classmethod
    def at_commit(cls, root: Path, revision: str, git: Git | None = None) -> "Baseline":
        folder, wanted = cls(root, git=git or Git()), f"{revision}^{{commit}}"
        try:
            commit = folder._git("rev-parse", "--verify", "--end-of-options", wanted)
        except BaselineError:
            if any(map(_is_repository, (root, *root.parents))):
                folder._git("rev-parse", "--git-dir")  # says why, if git refuses the repository
            raise NoSuchCommit(f"`{revision}` is not a commit in {root}") from None
        return replace(folder, commit=commit.decode().strip(), sees_ignored=False)

    @classmethod
    def at_fork(cls, root: Path, revision: str) -> "Baseline":
        """Where HEAD left `revision`: what that has gained since is no part of the work."""
        tip = cls.at_commit(root, revision)
        try:
            fork = tip._git("merge-base", tip.commit or "", "HEAD")
        except BaselineError:  # a shallow clone may lack it
            return tip
        return replace(tip, commit=fork.decode().strip())

    def changes(self) -> dict[str, Change]:
        """Links, and files over the size limit, are left out."""
        ignored = (n for n in self._ignored() if self.sees_ignored or _STEERS_TESTS.search(n))
        names = sorted({*self._candidates(), *ignored, *self.kept})
        committed = self._committed([name for name in names if name not in self.kept])
        changes = {}
        for name in names:
            before = self.kept[name] if name in self.kept else committed.get(name)
            try:
                after = read_file(self.root / name)
            except NotCompared:
                if before is None or len(before) > MAX_FILE_BYTES:
                    continue
                after = b""  # it was an ordinary file, so it has changed beyond recognition
            if before != after:
                changes[name] = Change(before, after)
        return changes

    def names(self) -> set[str]:
        """The files that there were."""
        committed = self._names("ls-tree", "-r", "--name-only", self.commit) if self.commit else []
        return {name for name in (*committed, *self.kept) if self.kept.get(name, b"") is not None}

    def present_names(self) -> list[str]:
        """The files that there are now, but for those that git ignores."""
        if self._head() is None:
            return _walk(self.root)
        return self._names("ls-files", "-c", "-o", "--exclude-standard")

    def _candidates(self) -> list[str]:
        """Every file that may differ from the commit, but for the ignored ones."""
        if self.commit is None:
            return _walk(self.root)
        staged = ("diff-index", "--cached", "--name-only", "--relative", "--no-renames")
        names = self._names(*staged, "--ignore-submodules", self.commit)
        # This compares content as git would store it, so a CRLF file that was touched is not named.
        names += self._names("ls-files", "--modified")
        # `?` is untracked. `S` and lower case mark files that git was told not to look at.
        is_sparse = cache(self._is_sparse)
        for line in self._names("ls-files", "-v", "-c", "-o", "--exclude-standard"):
            is_left_out = line[0] == "S" and is_sparse() and not (self.root / line[2:]).exists()
            if line[0] != "H" and not is_left_out:
                names.append(line[2:])
        names = [name for name in names if is_source(name)]
        if len(names) > MAX_FILES:
            raise BaselineError(f"{self.root} has more than {MAX_FILES} uncommitted files")
        return names

    def _is_sparse(self) -> bool:
        setting = self._git("config", "--type=bool", "--default=false", "core.sparseCheckout")
        return setting.strip() == b"true"

    def _ignored(self) -> list[str]:
        """A single ignored file, unlike an ignored folder, can change how tests run."""
        return self._listed("-o", "-i", "--exclude-standard", "--directory")

    def _listed(self, *arguments: str) -> list[str]:
        return list(filter(is_source, self._names("ls-files", *arguments))) if self.commit else []

    def _committed(self, names: Iterable[str]) -> dict[str, bytes]:
        names = [name for name in names if "\n" not in name]
        if self.commit is None or not names:
            return {}
        request = os.fsencode("".join(f"{self.commit}:./{name}\n" for name in names))
        answer = self._git("cat-file", "--batch", stdin=request)
        contents, position = {}, 0
        for name in names:
            end = answer.index(b"\n", position)
            size = answer[position:end].rpartition(b" ")[2]
            position = end + 1
            if size.isdigit():
                contents[name] = answer[position : position + int(size)]
                position += int(size) + 1
        return contents

    def _head(self) -> str | None:
        """None also for a folder that its repository ignores: git would show no change there."""
        try:
            commit = self._git("rev-parse", "--verify", "HEAD").decode().strip()
            is_tracked = (self.root / ".git").exists() or self._git("ls-tree", "HEAD")
        except BaselineError:
            return None
        return commit if is_tracked else None

    def _names(self, command: str, *arguments: str) -> list[str]:
        return os.fsdecode(self._git(command, "-z", *arguments)).split("\0")[:-1]

    def _git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        try:
            return self.git.run(self.root, *arguments, stdin=stdin)
        except GitError as error:
            raise BaselineError(str(error)) from error


class NotCompared(Exception):
    """A link, or a file that is too large or cannot be read."""


def read_file(path: Path) -> bytes | None:
    try:
        if not path.is_file():
            return None
        if path.is_symlink() or path.stat().st_size > MAX_FILE_BYTES:
            raise NotCompared
        return path.read_bytes()
    except OSError:
        raise NotCompared from None


def _is_repository(folder: Path) -> bool:
    """An empty .git folder is none."""
    return (folder / ".git").is_file() or (folder / ".git/HEAD").exists()


def is_source(name: str) -> bool:
    *folders, base = name.split("/")
    is_secret = base == ".env" or base.startswith(".env.")
    return bool(base) and not is_secret and _NOT_SOURCE.isdisjoint(folders)


def _walk(root: Path) -> list[str]:
    names: list[str] = []
    for folder, children, files in os.walk(root):
        if not {"pyvenv.cfg", "CACHEDIR.TAG"}.isdisjoint(files) and folder != str(root):
            children.clear()
            continue
        children[:] = [child for child in children if child not in _NOT_SOURCE]
        prefix = os.path.relpath(folder, root)
        names += filter(is_source, (os.path.normpath(f"{prefix}/{file}") for file in files))
        if len(names) > MAX_FILES:
            raise BaselineError(f"{root} has more than {MAX_FILES} files and no git commit")
    return names
