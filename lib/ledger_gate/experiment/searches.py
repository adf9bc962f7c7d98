"""Which calls search a whole tree, and what they look for."""

import os
import re
from collections.abc import Sequence

from ledger_gate.core.events import Event
from ledger_gate.effects.analysis import actions_of
from ledger_gate.effects.model import Command
from ledger_gate.effects.shell import marks
from ledger_gate.effects.surroundings import Surroundings

_FINDERS = ("find", "bfs", "fd", "fdfind")
_TREE_GREPS = ("rg", "ag", "ack")
_MAY_SEARCH = re.compile(rf"grep|\b(?:{'|'.join(_FINDERS + _TREE_GREPS)})\b")
_FIND_TESTS = ("-name", "-iname", "-path", "-ipath", "-regex", "-iregex")
_FILE_NAME = re.compile(r"[^*?]*[^*?/.]\.\w{1,10}")
_IDENTIFIER = re.compile(r"\\\w|(\w{3,})")  # the `b` of `\bName` is no part of the name
_LONGEST_TEXT = 4096
# Words that a question and a pattern share by chance.
_COMMON = frozenset(
    re.findall(
        r"\w+",
        """and are async can class const def does export for from func function how import
        interface into let method not private public return self src static struct that the this
        type var void what when where which who why with""",
    )
)


def identifiers(text: str) -> set[str]:
    """The names in a query or a pattern, the same in every naming style."""
    found = _IDENTIFIER.findall(text[:_LONGEST_TEXT])
    return {name.replace("_", "").casefold() for name in found} - _COMMON - {""}


def sought(call: Event) -> str | None:
    """The patterns of the call's tree-wide searches, or None if it makes none."""
    if call.tool in ("Grep", "Glob"):
        is_wide = _is_tree([call.target] if call.target else [], call.cwd)
        return str(call.tool_input.get("pattern", "")) if is_wide else None
    if call.command is None or not _MAY_SEARCH.search(call.command):
        return None
    actions = actions_of(call, Surroundings(call.cwd))
    found = [_of_command(action.command) for action in actions if action.kind == "run"]
    searches = [" ".join(patterns) for patterns in found if patterns is not None]
    return " ".join(searches) if searches else None


def _of_command(command: Command) -> Sequence[str] | None:
    if command.program in ("find", "bfs"):
        pairs = zip(command.arguments, command.arguments[1:], strict=False)
        return [value for test, value in pairs if test in _FIND_TESTS]
    if command.program in _FINDERS:
        return command.operands[:1]
    is_git_grep = command.family == "git" and command.operands[:1] == ["grep"]
    is_recursive = is_git_grep or command.family in _TREE_GREPS
    if not is_recursive and command.family != "grep":
        return None
    operands = command.operands[is_git_grep:]
    given = command.values("-e")
    patterns, places = (given, operands) if given else (operands[:1], operands[1:])
    if command.has("-r") and command.family == "grep":
        return patterns if _is_tree(places, command.cwd) else None
    if is_recursive and (places or not command.stdin):
        return patterns if _is_tree(places, command.cwd) else None
    # A plain grep covers many files only through a wildcard, or a list that a program printed.
    return patterns if any("*" in place or not marks.is_known(place) for place in places) else None


def _is_tree(places: Sequence[str], cwd: str) -> bool:
    return not places or not all(_is_file(os.path.join(cwd, place)) for place in places)


def _is_file(path: str) -> bool:
    """By the time that a transcript is read the path may be gone, and its name must tell."""
    return os.path.isfile(path) or (not os.path.isdir(path) and bool(_FILE_NAME.fullmatch(path)))
