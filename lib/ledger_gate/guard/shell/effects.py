"""The actions found so far, and the files that they would leave behind."""

import os
import re
from collections.abc import Callable

from ledger_gate.guard.actions import Action, Command, Kind
from ledger_gate.guard.shell import marks
from ledger_gate.guard.shell.limits import Budget
from ledger_gate.projects import is_within

SOCKETS = ("/dev/tcp/", "/dev/udp/")
STDIN = frozenset({"-", "/dev/stdin", "/dev/fd/0", "/proc/self/fd/0"})
STDOUT = frozenset({"-", "/dev/stdout", "/dev/stderr", "/dev/tty", "/dev/fd/1", "/dev/fd/2"})
_LOOPBACK = re.compile(
    r"(?:\w+://|/dev/(?:tcp|udp)/)?(?:localhost|127(?:\.\d+){3}|\[?::1\]?|0\.0\.0\.0)(?::\d*)?(?:/|$)"
)
_MAX_PATH = 4096


def absolute(path: str, cwd: str) -> str:
    """`path` from `cwd`. `..` is kept, since only the disk knows where it leads."""
    path = path.replace(marks.DECODED, "")[:_MAX_PATH]
    if path.startswith("/") or not marks.is_known(path[:1]):
        return path
    return f"{cwd.rstrip('/')[:_MAX_PATH]}/{path}"


class Effects:
    def __init__(self, budget: Budget, home: str, is_secret: Callable[[Action], bool]) -> None:
        self.actions: list[Action] = []
        self.contents: dict[str, str] = {}
        self.programs: dict[str, str] = {}  # what was written into a `bin` folder, by name
        self.folders: set[str] = set()
        self.listeners: dict[str, Callable[[str], object]] = {}  # the far end of `>(…)`
        self.links: dict[str, str] = {}  # where the data under a new name is now
        self.moved: dict[str, tuple[str, str]] = {}  # each new name's old one, and from where
        self.changed: set[str] = set()  # what is no longer as the disk has it
        self.is_secret = is_secret
        self._budget = budget
        self._home = home
        self._fetched: list[str] = []

    def note(self, kind: Kind, command: Command, text: str = "") -> None:
        self._budget.spend(2, len(text))
        self.actions.append(Action(kind, command, text=text))

    def at(self, kind: Kind, command: Command, path: str, recursive: bool = False) -> Action:
        """An action on a path, not yet recorded."""
        self._budget.spend(4 + path.count("/", 0, _MAX_PATH))
        # A `~` that the shell leaves alone is still meant as home, and many programs expand it.
        if path[:2] in ("~", "~/") and not os.path.lexists(f"{command.cwd}/~"):
            path = self._home + path[1:]
        full = absolute(path, command.cwd)
        for name, origin in self.links.items():
            self._budget.spend()
            if f"{os.path.normpath(full)}/".startswith(f"{name}/") and (
                kind != "delete" or os.path.normpath(full) != name or path.endswith("/")
            ):
                full = origin + os.path.normpath(full)[len(name) :]
                break
        return Action(kind, command, full, path, recursive)

    def touch(self, kind: Kind, command: Command, path: str, recursive: bool = False) -> None:
        if not path:
            return
        action = self.at(kind, command, path, recursive)
        self.actions.append(action)
        for name, (origin, cwd) in self.moved.items() if kind == "delete" else ():
            self._budget.spend()
            if is_within(name, os.path.normpath(action.path)):
                self.actions.append(Action(kind, command, absolute(origin, cwd), origin, recursive))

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
        full = os.path.normpath(absolute(path, command.cwd))
        self._budget.spend(len(self._fetched))
        is_fetched = any(is_within(full, top) for top in self._fetched) and not os.path.lexists(
            full
        )
        return self.contents.get(full, marks.FETCHED if is_fetched else None)

    def fetch_into(self, command: Command, folder: str) -> None:
        """From here on, whatever is new in this folder came from the network."""
        self._fetched.append(os.path.normpath(absolute(folder, command.cwd)))
        self.folders.add(self._fetched[-1])

    def read(self, command: Command, path: str, recursive: bool = False) -> str:
        content = self.known_content(command, path)
        if not path or (content is not None and path.startswith(("-", "/dev/"))):
            return content or ""
        action = self.at("read", command, path, recursive)
        self.actions.append(action)
        if self.is_secret(action):
            return marks.SECRET
        self._budget.spend(characters=len(content or ""))
        if action.path == "/etc/passwd" or (recursive and os.path.isfile(f"{action.path}/.env")):
            return marks.OUTPUT + marks.PRIVATE
        return marks.OUTPUT if content is None else content

    def write(
        self, command: Command, path: str, content: str = marks.OUTPUT, append: bool = False
    ) -> None:
        if path in STDOUT or path in ("", "/dev/null"):
            return
        if path.startswith(SOCKETS):
            self.send(command, content, [path])
        elif path in self.listeners:
            self.listeners[path](content)
        else:
            action = self.at("write", command, path)
            self.actions.append(action)
            key = os.path.normpath(action.path)
            self.contents[key] = self.contents.get(key, "") + content if append else content
            self._budget.spend(characters=len(self.contents[key]))
            if os.path.dirname(key).endswith("/bin") and not content.endswith('"$@"'):
                self.programs[os.path.basename(key)] = self.contents[key]

    def send(self, command: Command, data: str, hosts: list[str]) -> None:
        if data and not (hosts and all(_LOOPBACK.match(host) for host in hosts)):
            self.note("send", command, data)
