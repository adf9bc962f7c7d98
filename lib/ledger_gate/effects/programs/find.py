"""find and fd. What they find is written as a pattern: `start/**/name`."""

import os
import re
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from ledger_gate.effects.model import Command
from ledger_gate.effects.programs.wrappers import filled
from ledger_gate.effects.shell import marks
from ledger_gate.effects.shell.walk import Shell

_NAMES = frozenset({"-name", "-iname"})
_PATHS = frozenset({"-path", "-ipath", "-wholename", "-iwholename"})
_RUNNERS = frozenset({"-exec", "-execdir", "-ok", "-okdir"})
_WRITERS = frozenset({"-fprint", "-fprint0", "-fprintf", "-fls"})
_WITH_VALUE = frozenset(
    {"-regex", "-iregex", "-lname", "-ilname", "-type", "-xtype", "-user", "-group", "-uid", "-gid"}
    | {"-perm", "-size", "-newer", "-anewer", "-cnewer", "-newermt", "-samefile", "-inum", "-links"}
    | {"-mtime", "-atime", "-ctime", "-mmin", "-amin", "-cmin", "-maxdepth", "-mindepth"}
    | {"-printf", "-fstype", "-regextype", "-used", "-context"}
)


class _Selection(Struct):
    """The names that the tests so far let through, one entry for each side of an `-o`."""

    starts: list[str]
    depth: str = "**/"
    current: str = "*"
    earlier: list[str] = []
    only_empty: bool = False
    is_pruned: bool = False

    def alternative(self) -> None:
        self.earlier = [] if self.is_pruned else [*self.earlier, self.current]
        self.current, self.is_pruned, self.only_empty = "*", False, False

    def paths(self) -> list[str]:
        names = [] if self.only_empty else [*self.earlier, self.current]
        return [
            os.path.join(start, self.depth + name)
            for start in self.starts
            for name in names
            if name
        ]


def find(shell: Shell, command: Command) -> str:
    starts, expression = _split(command.arguments)
    selection = _Selection(starts or ["."])
    outputs = []
    negated = False
    for word in expression:
        shell.budget.spend(len(selection.starts) * (1 + len(selection.earlier)))
        if word in _RUNNERS:
            outputs.append(_run(shell, command, list(_until_end(expression)), selection.paths()))
        elif word == "-delete":
            for path in selection.paths():
                shell.touch("delete", command, path, recursive=True)
        elif word in _WRITERS:
            shell.write(command, next(expression, ""))
        else:
            _narrow(selection, word, expression, negated)
        negated = word in ("!", "-not")
    return "".join(outputs) or "".join(f"{path}\n" for path in selection.paths() or ["/dev/null"])


def _split(arguments: list[str]) -> tuple[list[str], Iterator[str]]:
    starts: list[str] = []
    for place, word in enumerate(arguments):
        if word in ("-H", "-L", "-P", "-E", "-X", "-x", "-s", "-d", "-f", "--") or word[:2] == "-O":
            continue
        if word.startswith(("-", "(", "!")):
            return starts, iter(arguments[place:])
        starts.append(word)
    return starts, iter(())


def _narrow(selection: _Selection, word: str, expression: Iterator[str], negated: bool) -> None:
    takes_value = word in _NAMES or word in _PATHS or word in _WITH_VALUE
    value = next(expression, "") if takes_value else ""
    if word in ("-o", "-or", ","):
        selection.alternative()
    elif word == "-prune":
        selection.is_pruned = True
    elif negated:
        return
    elif word in _NAMES or (word in _PATHS and selection.current == "*"):
        selection.current = value.removeprefix("./").removeprefix("*/")
    elif word in ("-regex", "-iregex"):
        ending = re.search(r"\\\.(\w+)\$?$", value[-64:])
        selection.current = f"*.{ending[1]}" if ending else f"*{marks.OUTPUT}"
    elif word == "-maxdepth" and value in ("0", "1"):
        selection.depth = ""
    elif word == "-empty" or (word, value) == ("-xtype", "l"):
        selection.only_empty = True


def _until_end(expression: Iterator[str]) -> Iterator[str]:
    previous = ""
    for word in expression:
        if word == ";" or (word == "+" and previous == "{}"):
            return
        yield word
        previous = word


def _run(shell: Shell, command: Command, words: list[str], paths: list[str]) -> str:
    inner = replace(command, stdin="")
    lines = (filled(shell, words, "{}", path) for path in paths or ["/dev/null"])
    return "".join([shell.start(inner, line) for line in lines])


def fd(shell: Shell, command: Command) -> str:
    runners = [
        place
        for place, word in enumerate(command.arguments)
        if word in ("-x", "--exec", "-X", "--exec-batch")
    ]
    words = list(_until_end(iter(command.arguments[runners[0] + 1 :]))) if runners else []
    pattern, *starts = [word for word in command.operands if word not in words] or [""]
    literal = pattern.strip("^$.").replace("\\", "")
    name = pattern if command.has("--glob") else f"*{literal}*".replace("**", "*")
    names = [f"*.{extension}" for extension in command.values("--extension")] or [name]
    paths = [os.path.join(start, "**", name) for start in starts or ["."] for name in names]
    if not words:
        return "\n".join(paths) or marks.OUTPUT
    has_placeholder = any("{}" in word for word in words)
    return _run(shell, command, words if has_placeholder else [*words, "{}"], paths)
