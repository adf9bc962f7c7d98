"""Which calls search a whole tree, and what they look for."""

import os
import re
from collections.abc import Sequence

from ledger_gate.core.actions import Search
from ledger_gate.effects.analysis import Analysis
from ledger_gate.effects.line_filters import SEARCHERS
from ledger_gate.effects.model import Command
from ledger_gate.effects.shell import marks

_TREE_GREPS = frozenset(SEARCHERS) - {"grep"}
_SEARCHERS = frozenset({"find", "fd", "git", *SEARCHERS})
_FIND_TESTS = ("-name", "-iname", "-path", "-ipath", "-regex", "-iregex")
_FILE_NAME = re.compile(r"[^*?]*[^*?/.]\.\w{1,10}")


def sought(analysis: Analysis) -> str | None:
    """The patterns of the call's tree-wide searches, or None if it makes none."""
    if isinstance(search := analysis.action, Search):
        return None if search.folder and _is_file(search.folder) else search.pattern
    runs = [effect.command for effect in analysis.effects if effect.kind == "run"]
    found = [_of_command(command) for command in runs if command.family in _SEARCHERS]
    searches = [" ".join(patterns) for patterns in found if patterns is not None]
    return " ".join(searches) if searches else None


def _of_command(command: Command) -> Sequence[str] | None:
    if command.family == "find":
        pairs = zip(command.arguments, command.arguments[1:], strict=False)
        return [value for test, value in pairs if test in _FIND_TESTS]
    if command.family == "fd":
        return command.operands[:1]
    is_git_grep = command.family == "git" and command.operands[:1] == ["grep"]
    is_recursive = is_git_grep or command.family in _TREE_GREPS
    if not is_recursive and command.family != "grep":
        return None
    operands = command.operands[is_git_grep:]
    given = command.values("-e")
    patterns, places = (given, operands) if given else (operands[:1], operands[1:])
    is_deep_grep = command.has("-r") and command.family == "grep"
    if is_deep_grep or (is_recursive and (places or not command.stdin)):
        return patterns if _is_tree(places, command.cwd) else None
    # A plain grep covers many files only through a wildcard, or a list that a program printed.
    return patterns if any("*" in place or not marks.is_known(place) for place in places) else None


def _is_tree(places: Sequence[str], cwd: str) -> bool:
    return not places or not all(_is_file(os.path.join(cwd, place)) for place in places)


def _is_file(path: str) -> bool:
    """By the time that a transcript is read the path may be gone, and its name must tell."""
    return os.path.isfile(path) or (not os.path.isdir(path) and bool(_FILE_NAME.fullmatch(path)))
