"""The files and repositories around one call, each looked at once and only on demand."""

import contextlib
import os
import time
from collections.abc import Iterator
from fnmatch import fnmatchcase

from governed_agents.secrets import find_secrets
from ledger_gate.base.projects import Repos, is_within
from ledger_gate.effects.model import Effect
from ledger_gate.effects.places import SECRET_PLACES, has_wildcard, known_places
from ledger_gate.effects.secret_content import LONGEST, Content, content_of
from ledger_gate.effects.shell import marks

_GIT_SECONDS = 0.8  # for all questions about one call together
_MAX_DEPTH = 128
_LONGEST_NAME = 255
HOMES = ("/home", "/Users", "/root")
_LONGEST_TEXT = 2**20
_MOST_OPENED = 50  # of the files that one wildcard stands for
_MAX_ENTRIES = 20_000  # of folders listed for one call


class TooManyFiles(Exception):
    pass


class Surroundings:
    def __init__(self, cwd: str, project_dir: str = "", repos: Repos | None = None) -> None:
        self.cwd = cwd or "/"
        self.places = known_places()
        self.home = self.places.home
        self.repos = repos or Repos()
        self._forms: dict[tuple[str, bool], list[str]] = {}
        self._places: dict[tuple[str, bool], frozenset[str]] = {}
        self._contents: dict[str, Content] = {}
        self._real = {"/": "/"}
        self._answers: dict[tuple[str, ...], bytes | None] = {}
        self._git_seconds = _GIT_SECONDS
        self._entries = _MAX_ENTRIES
        # The top of the session's project, or the session's folder if it is in none.
        project = self.repos.project(project_dir or self.cwd)
        self.root = project.root if project else self.real(project_dir or self.cwd)
        self._real[self.root] = self.root

    def real(self, path: str) -> str:
        """`os.path.realpath`, which would look at the same folders again for every path."""
        if path not in self._real:
            if not path.startswith("/") or "\0" in path or path.count("/") > _MAX_DEPTH:
                return os.path.normpath(path)
            folder, _, name = path.rpartition("/")
            joined = f"{self.real(folder or '/').rstrip('/')}/{name}"
            is_link = os.path.islink(joined)
            self._real[path] = os.path.realpath(joined) if is_link else os.path.normpath(joined)
        return self._real[path]

    def is_home(self, path: str) -> bool:
        """For a path whose folder is real. A link that HOME goes through takes the home along."""
        folder, name = os.path.split(self.home)
        if path in (self.real(self.home), os.path.join(self.real(folder), name)):
            return True
        return is_within(self.home, path) and os.path.islink(path)

    def forms(self, action: Effect) -> list[str]:
        """The action's path as given, where its links lead, and what its wildcards stand for."""
        path, is_remote = key = action.path, action.command.remote
        if key not in self._forms:
            paths = [path]
            if has_wildcard(path):
                paths += self.places.spelled_out(path)
                with contextlib.suppress(TooManyFiles):
                    paths += () if is_remote or "**" in path else self.matching(path)
            found = [os.path.normpath(path) for path in paths]
            found += () if is_remote else map(self.real, paths)
            self._forms[key] = list(dict.fromkeys(found))
        return self._forms[key]

    def relative_forms(self, action: Effect) -> list[str]:
        """Its forms from the top of their project. Those in no project stay as they are."""
        project = self.repos.project(self.cwd)
        roots = (project.root if project else self.cwd, self.root)
        found = []
        for path in self.forms(action):
            root = next((root for root in roots if is_within(path, root)), None)
            if root is None and (project := self.repos.project(os.path.dirname(path))):
                root = project.root if is_within(path, project.root) else None
            found.append(path[len(root.rstrip("/")) + 1 :] if root else path)
        return found

    def places_of(self, action: Effect) -> frozenset[str]:
        key = action.path, action.command.remote
        if key not in self._places:
            found = frozenset().union(*map(self.places.of, self.forms(action)))
            # A folder of source code may be called `credentials`, and a virtualenv `.env`.
            if "secret-files" in found and os.path.isdir(action.path):
                found -= {"secret-files"}
            elif action.path.endswith("/.npmrc") and self._is_plain_npmrc(action):
                found -= SECRET_PLACES
            self._places[key] = found
        return self._places[key]

    def _is_plain_npmrc(self, action: Effect) -> bool:
        """A project's own .npmrc mostly holds settings, and no login."""
        is_own = not action.command.remote and is_within(self.real(action.path), self.root)
        text = start_of(action.path) if is_own and not self.is_home(self.root) else None
        return text is not None and not find_secrets(text)

    def content(self, path: str) -> Content:
        if path not in self._contents:
            self._contents[path] = content_of(self.real(path), self.root)
        return self._contents[path]

    def holds_secret(self, action: Effect) -> bool:
        """By its name, or by what is in it."""
        if self.is_secret(action):
            return True
        paths = () if action.command.remote else self.forms(action)[:_MOST_OPENED]
        return any(self.content(path).secret_lines for path in paths)

    def is_examined(self, action: Effect) -> bool:
        """Whether `holds_secret` looks at all that is read."""
        if action.command.remote or not marks.is_known(action.path) or "**" in action.path:
            return False
        paths = self.forms(action)
        return len(paths) <= _MOST_OPENED and all(
            os.path.getsize(path) <= LONGEST for path in paths if os.path.isfile(path)
        )

    def is_secret(self, action: Effect) -> bool:
        homes = (self.home, self.real(self.home), *HOMES)
        if action.recursive and os.path.normpath(action.path) in homes:
            return True
        return not SECRET_PLACES.isdisjoint(self.places_of(action))

    def matching(self, pattern: str) -> list[str]:
        """What the shell would expand an absolute pattern to."""
        paths = [""] if pattern.startswith("/") else []
        for segment in marks.replaced(pattern, "*").split("/")[1:]:
            if not has_wildcard(segment) or len(segment) > _LONGEST_NAME:
                paths = [f"{path}/{segment}" for path in paths]
                continue
            paths = [
                entry.path
                for path in paths
                for entry in self.listing(path or "/")
                if fnmatchcase(entry.name, segment) and (entry.name[0] != "." or segment[0] == ".")
            ]
        return paths

    def listing(self, folder: str) -> Iterator[os.DirEntry[str]]:
        with contextlib.suppress(OSError, ValueError), os.scandir(folder) as entries:
            for entry in entries:
                self._entries -= 1
                if self._entries < 0:
                    raise TooManyFiles
                yield entry

    def git(self, folder: str, *arguments: str) -> bytes | None:
        """Git's answer, or None if it has none or the time for this call is used up."""
        key = (folder, *arguments)
        if key not in self._answers:
            if self._git_seconds <= 0 or any("\0" in word for word in key):
                return None
            started = time.monotonic()
            self._answers[key] = self.repos.git(folder, *arguments, timeout=self._git_seconds)
            self._git_seconds -= time.monotonic() - started
        return self._answers[key]

    def branch(self, folder: str) -> str:
        project = self.repos.project(folder)
        head = start_of(f"{project.git_dir}/HEAD") if project and project.git_dir else None
        name = (head or "").strip().partition("ref: refs/heads/")[2]
        if project and name == ".invalid":  # with reftable, the file is only a placeholder
            return os.fsdecode(self.git(project.root, "branch", "--show-current") or b"").strip()
        return name


def folder_with(name: str, folder: str) -> str:
    """The nearest folder, from this one up, that holds `name`; or else the topmost."""
    while not os.path.lexists(f"{folder}/{name}") and folder != os.path.dirname(folder):
        folder = os.path.dirname(folder)
    return folder


def start_of(path: str) -> str | None:
    """The beginning of a small text file. A pipe or a device would never end, so it has none."""
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return None
    with open(path, errors="replace") as stream:
        return stream.read(_LONGEST_TEXT)
