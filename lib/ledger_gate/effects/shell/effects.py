"""The actions found so far, and the files that they would leave behind."""

import os
import re
from collections.abc import Callable

from ledger_gate.base.projects import is_within
from ledger_gate.effects.model import Command, Effect, Kind
from ledger_gate.effects.shell import marks
from ledger_gate.effects.shell.limits import Budget
from ledger_gate.effects.shell.status import NOTHING, SUCCEEDS

SOCKETS = ("/dev/tcp/", "/dev/udp/")
STDIN = frozenset({"-", "/dev/stdin", "/dev/fd/0", "/proc/self/fd/0"})
STDOUT = frozenset({"-", "/dev/stdout", "/dev/stderr", "/dev/tty", "/dev/fd/1", "/dev/fd/2"})
_LOOPBACK = re.compile(
    r"(?:\w+://|/dev/(?:tcp|udp)/)?(?:localhost|127(?:\.\d+){3}|\[?::1\]?|0\.0\.0\.0)(?::\d*)?(?:/|$)"
)
_COPIERS = ("cp", "mv", "ln", "install", "rsync")
_VIEWERS = ("files.read", "search.", "editors.")
_MAX_PATH = 4096


def absolute(path: str, cwd: str) -> str:
    """`path` from `cwd`. `..` is kept, since only the disk knows where it leads."""
    path = path.replace(marks.DECODED, "")[:_MAX_PATH]
    if path.startswith("/") or not marks.is_known(path[:1]):
        return path
    return f"{cwd.rstrip('/')[:_MAX_PATH]}/{path}"


def located(command: Command, path: str) -> str:
    """The one name under which the analysis remembers a file."""
    return os.path.normpath(absolute(path, command.cwd))


def _spares(command: Command) -> bool:
    """Whether it refuses to replace a file, or keeps a backup."""
    if command.family == "ln" and not command.has("-f", "--force"):
        return True
    return command.family in _COPIERS and command.has("-i", "-b", "--backup", "--ignore-existing")


class Effects:
    def __init__(self, home: str, is_secret: Callable[[Effect], bool]) -> None:
        self.actions: list[Effect] = []
        self.contents: dict[str, str] = {}
        self.programs: dict[str, str] = {}  # what was written into a `bin` folder, by name
        self.folders: set[str] = set()
        self.listeners: dict[str, Callable[[str], object]] = {}  # the far end of `>(…)`
        self.links: dict[str, str] = {}  # where the data under a new name is now
        self.moved: dict[str, tuple[str, str]] = {}  # each new name's old one, and from where
        self.kept: set[str] = set()  # files that were copied, moved or read in to be edited
        self.status = SUCCEEDS  # of the last step
        self.found_missing = NOTHING  # this branch runs only if these are not there
        self.git_has_changed = False  # so the repository on disk no longer tells what is at stake
        self.budget = Budget()
        self._is_secret = is_secret
        self._home = home
        self._read_at: dict[str, int] = {}  # where in the call each file was last read
        self._fetched: list[str] = []

    def note(self, kind: Kind, command: Command, text: str = "") -> None:
        self.budget.spend(2, len(text))
        self.actions.append(Effect(kind, command, text=text))

    def note_unread(self, command: Command, code: str) -> None:
        """`code` is about to run. Record that if it was downloaded or decoded."""
        if marks.FETCHED in code or marks.DECODED in code:
            self.note("execute", command, code)

    def holds_secret(self, command: Command, path: str) -> bool:
        return self._is_secret(self._at("read", command, path))

    def _at(self, kind: Kind, command: Command, path: str, recursive: bool = False) -> Effect:
        """An action on a path, not yet recorded."""
        self.budget.spend(4 + path.count("/", 0, _MAX_PATH))
        # A `~` that the shell leaves alone is still meant as home, and many programs expand it.
        if path[:2] in ("~", "~/") and not os.path.lexists(f"{command.cwd}/~"):
            path = self._home + path[1:]
        full = absolute(path, command.cwd)
        for name, origin in self.links.items():
            self.budget.spend()
            plain = os.path.normpath(full)
            removes_link = kind == "delete" and plain == name and not path.endswith("/")
            if is_within(plain, name) and not removes_link:
                full = origin + plain[len(name) :]
                break
        return Effect(kind, command, full, path, recursive)

    def touch(self, kind: Kind, command: Command, path: str, recursive: bool = False) -> None:
        if not path:
            return
        action = self._at(kind, command, path, recursive)
        self.actions.append(action)
        for name, (origin, cwd) in self.moved.items() if kind == "delete" else ():
            self.budget.spend()
            if is_within(name, os.path.normpath(action.path)):
                self.actions.append(Effect(kind, command, absolute(origin, cwd), origin, recursive))

    def known_content(self, command: Command, path: str) -> str | None:
        """What this call itself put into a file, or into a folder that holds it."""
        if path in STDIN:
            return command.stdin
        if path.startswith(SOCKETS):
            return marks.FETCHED
        if path == "/dev/null":
            return ""
        if not self.contents and not self._fetched:
            return None
        full = located(command, path)
        self.budget.spend(len(self._fetched))
        is_inside = any(is_within(full, top) for top in self._fetched)
        is_fetched = is_inside and not os.path.lexists(full)
        return self.contents.get(full, marks.FETCHED if is_fetched else None)

    def fetch_into(self, command: Command, folder: str) -> None:
        """From here on, whatever is new in this folder came from the network."""
        self._fetched.append(located(command, folder))
        self.folders.add(self._fetched[-1])

    def read(self, command: Command, path: str, recursive: bool = False) -> str:
        content = self.known_content(command, path)
        if not path or (content is not None and path.startswith(("-", "/dev/"))):
            return content or ""
        action = self._at("read", command, path, recursive)
        self.actions.append(action)
        key = os.path.normpath(action.path)
        self._read_at[key] = command.start
        if command.into not in (
            "",
            "/dev/null",
            "grep",
            "wc",
        ) or not command.manual.does.startswith(_VIEWERS):
            self.kept.add(key)
        if self._is_secret(action):
            return marks.SECRET
        self.budget.spend(characters=len(content or ""))
        if action.path == "/etc/passwd" or (recursive and os.path.isfile(f"{action.path}/.env")):
            return marks.OUTPUT + marks.PRIVATE
        return marks.OUTPUT if content is None else content

    def write(
        self,
        command: Command,
        path: str,
        content: str = marks.OUTPUT,
        append: bool = False,
        is_edit: bool = False,
    ) -> None:
        if path in STDOUT or path in ("", "/dev/null"):
            return
        if path.startswith(SOCKETS):
            self.send(command, content, [path])
        elif path in self.listeners:
            self.listeners[path](content)
        else:
            action = self._at("write", command, path)
            self.actions.append(action)
            key = os.path.normpath(action.path)
            action.text = "" if append else marks.derived(content)
            action.is_new = command.has("--no-clobber") or key in self.found_missing
            action.appends = append
            is_edit = is_edit or key in self.kept or self._read_at.get(key, -1) > command.start
            action.replaces = not (append or is_edit or _spares(command))
            self.contents[key] = self.contents.get(key, "") + content if append else content
            self.budget.spend(characters=len(self.contents[key]))
            if os.path.dirname(key).endswith("/bin"):
                self.programs[os.path.basename(key)] = self.contents[key]

    def send(self, command: Command, data: str, hosts: list[str]) -> None:
        if data and not (hosts and all(_LOOPBACK.match(host) for host in hosts)):
            self.note("send", command, data)
