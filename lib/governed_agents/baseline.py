"""The work folder as it was when work started, so that old faults and new ones can be told apart.

In a git repository this is a commit plus the files that differed from it, so taking it copies
little and writes nothing to the repository. Elsewhere it is the files themselves.
"""

import contextlib
import json
import os
import re
import subprocess
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

MAX_FILES = 50_000
MAX_FILE_BYTES = 2 << 20
MAX_TOTAL_BYTES = 256 << 20
_FORMAT_VERSION = 1
_GIT_SECONDS = 60
CACHES = {"__pycache__", ".pytest_cache", ".ruff_cache", ".mypy_cache", ".git", ".hg", ".svn"}
INSTALLED = {"node_modules", ".venv", "venv", ".tox", ".nox"}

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

    @classmethod
    def capture(cls, root: Path) -> "Baseline":
        commit = _head(root)
        kept: dict[str, bytes | None] = {}
        total = 0
        for name in cls(root, commit)._candidates():
            with contextlib.suppress(_NotCompared):
                kept[name] = content = _read(root / name)
                total += len(content or b"")
            if total > MAX_TOTAL_BYTES:
                raise BaselineError(f"{root} holds over {MAX_TOTAL_BYTES >> 20} MB outside git")
        return cls(root, commit, kept)

    @classmethod
    def at_commit(cls, root: Path, revision: str) -> "Baseline":
        wanted = f"{revision}^{{commit}}"
        try:
            commit = _git(root, "rev-parse", "--verify", "--end-of-options", wanted)
        except BaselineError:
            if any((folder / ".git").exists() for folder in (root, *root.parents)):
                _git(root, "rev-parse", "--git-dir")  # says why, if git refuses the repository
            raise NoSuchCommit(f"`{revision}` is not a commit in {root}") from None
        return cls(root, commit.decode().strip())

    def changes(self) -> dict[str, Change]:
        """Links, and files over the size limit, are left out."""
        names = sorted({*self._candidates(), *self.kept})
        committed = self._committed([name for name in names if name not in self.kept])
        changes = {}
        for name in names:
            before = self.kept[name] if name in self.kept else committed.get(name)
            try:
                after = _read(self.root / name)
            except _NotCompared:
                if before is None or len(before) > MAX_FILE_BYTES:
                    continue
                after = b""  # it was an ordinary file, so it has changed beyond recognition
            if before != after:
                changes[name] = Change(before, after)
        return changes

    def names(self) -> set[str]:
        """The files that there were."""
        committed = (
            _names(self.root, "ls-tree", "-r", "--name-only", self.commit) if self.commit else []
        )
        return {name for name in (*committed, *self.kept) if self.kept.get(name, b"") is not None}

    def save(self, path: Path) -> None:
        import zipfile  # slow to import, and only subagents need it

        with zipfile.ZipFile(path, "w") as archive:
            files = [(name, content is not None) for name, content in self.kept.items()]
            index = {"version": _FORMAT_VERSION, "commit": self.commit, "files": files}
            index["root"] = str(self.root)
            archive.writestr("index.json", json.dumps(index))
            for number, content in enumerate(self.kept.values()):
                archive.writestr(str(number), content or b"")

    @classmethod
    def load(cls, path: Path) -> "Baseline":
        import zipfile

        try:
            with zipfile.ZipFile(path) as archive:
                index = json.loads(archive.read("index.json"))
                kept = {
                    name: archive.read(str(number)) if exists else None
                    for number, (name, exists) in enumerate(index["files"])
                }
        except (OSError, zipfile.BadZipFile) as error:
            raise BaselineError(f"the starting state cannot be read: {error}") from error
        return cls(Path(index["root"]), index["commit"], kept)

    def _candidates(self) -> list[str]:
        """Every file that may differ from the commit."""
        if self.commit is None:
            return _walk(self.root)
        diff = ("diff-index", "--name-only", "--relative", "--no-renames", "--ignore-submodules")
        names = _names(self.root, *diff, self.commit)
        # `?` is untracked. `S` and lower case mark files that git was told not to look at.
        for line in _names(self.root, "ls-files", "-v", "-c", "-o", "--exclude-standard"):
            if line[0] != "H":
                names.append(line[2:])
        # A single ignored file, unlike an ignored folder, can change how tests run.
        names += _names(self.root, "ls-files", "-o", "-i", "--exclude-standard", "--directory")
        names = [name for name in names if _is_source(name)]
        if len(names) > MAX_FILES:
            raise BaselineError(f"{self.root} has more than {MAX_FILES} uncommitted files")
        return names

    def _committed(self, names: Iterable[str]) -> dict[str, bytes]:
        names = [name for name in names if "\n" not in name]
        if self.commit is None or not names:
            return {}
        request = os.fsencode("".join(f"{self.commit}:./{name}\n" for name in names))
        answer = _git(self.root, "cat-file", "--batch", stdin=request)
        contents, position = {}, 0
        for name in names:
            end = answer.index(b"\n", position)
            size = answer[position:end].rpartition(b" ")[2]
            position = end + 1
            if size.isdigit():
                contents[name] = answer[position : position + int(size)]
                position += int(size) + 1
        return contents


class _NotCompared(Exception):
    pass


def _read(path: Path) -> bytes | None:
    try:
        if not path.is_file():
            return None
        if path.is_symlink() or path.stat().st_size > MAX_FILE_BYTES:
            raise _NotCompared
        return path.read_bytes()
    except OSError:
        raise _NotCompared from None


def _is_source(name: str) -> bool:
    *folders, base = name.split("/")
    is_secret = base == ".env" or base.startswith(".env.")
    return bool(base) and not is_secret and (CACHES | INSTALLED).isdisjoint(folders)


def _walk(root: Path) -> list[str]:
    names: list[str] = []
    for folder, children, files in os.walk(root):
        if not {"pyvenv.cfg", "CACHEDIR.TAG"}.isdisjoint(files) and folder != str(root):
            children.clear()
            continue
        children[:] = [child for child in children if child not in CACHES | INSTALLED]
        prefix = os.path.relpath(folder, root)
        names += filter(_is_source, (os.path.normpath(f"{prefix}/{file}") for file in files))
        if len(names) > MAX_FILES:
            raise BaselineError(f"{root} has more than {MAX_FILES} files and no git commit")
    return names


def _head(root: Path) -> str | None:
    """None also for a folder that its repository ignores: git would show no change there."""
    try:
        commit = _git(root, "rev-parse", "--verify", "HEAD").decode().strip()
        is_tracked = (root / ".git").exists() or _git(root, "ls-tree", "HEAD")
    except BaselineError:
        return None
    return commit if is_tracked else None


def _names(root: Path, command: str, *arguments: str) -> list[str]:
    return [os.fsdecode(name) for name in _git(root, command, "-z", *arguments).split(b"\0")[:-1]]


def _git(root: Path, *arguments: str, stdin: bytes = b"") -> bytes:
    # Inside a git hook, GIT_DIR and GIT_INDEX_FILE would point at another repository.
    moved = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
    try:
        done = subprocess.run(
            ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", *arguments],
            cwd=root,
            env={key: value for key, value in os.environ.items() if key not in moved},
            input=stdin,
            capture_output=True,
            timeout=_GIT_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise BaselineError(f"git cannot run: {error}") from error
    if done.returncode:
        raise BaselineError(f"git {arguments[0]}: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout
