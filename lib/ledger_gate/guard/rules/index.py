"""Finds the few rules that could match a call, so that a thousand cost little more than one.

Each rule gives patterns of which at least one must occur in the call's text. A rule that has
none, such as a plain `not`, is always tried.
"""

import re

from ledger_gate.guard.fingerprint import FIELD
from ledger_gate.guard.rules.conditions import PATH_PREDICATES, field_of, with_home
from ledger_gate.guard.rules.grammar import And, Comparison, Or, Predicate, Substring, Tree
from ledger_gate.guard.rules.patterns import escaped, shortlist

_NOT_IN_THE_TEXT = ("branch", "loss", FIELD)
_WILDCARDS = re.compile(r"\[[^\]]*\]|\{[^}]*\}|[*?]")


class RuleIndex:
    def __init__(self, trees: list[Tree]) -> None:
        self._always: list[int] = []
        self._owners: list[int] = []
        patterns = []
        for number, tree in enumerate(trees):
            needs = _needs(tree)
            self._always += [] if needs else [number]
            self._owners += [number] * len(needs)
            patterns += needs
        self._shortlist = shortlist(patterns) if patterns else None

    def candidates(self, text: str) -> list[int]:
        found = self._shortlist(text) if self._shortlist else []
        return self._always + [self._owners[number] for number in found]


def _needs(tree: Tree) -> list[str]:
    match tree:
        case Substring():
            return [escaped(tree.text)]
        case Comparison() if tree.operator != "!=" and field_of(tree) not in _NOT_IN_THE_TEXT:
            if tree.operator == "matches":
                return [tree.value]
            is_path = field_of(tree) in ("path", "cwd")
            value = with_home(tree.value) if is_path else tree.value
            return _of_globs([value]) if tree.operator == "glob" else [escaped(value)]
        case Predicate():
            return _of_predicate(tree)
        case And():
            # Any one side will do, and longer text is rarer.
            options = filter(None, map(_needs, tree.parts))
            return max(options, key=lambda needs: min(map(len, needs)), default=[])
        case Or():
            sides = [_needs(part) for part in tree.parts]
            return [pattern for side in sides for pattern in side] if all(sides) else []
    return []


def _of_predicate(tree: Predicate) -> list[str]:
    if tree.name in PATH_PREDICATES or tree.name == "arg":
        return _of_globs([with_home(a) if tree.name != "arg" else a for a in tree.arguments])
    if tree.name != "runs":
        return []
    patterns = []
    for argument in tree.arguments:
        program, *words = argument.split()
        words = [program.rpartition("/")[2], *(word for word in words if word[0] != "-")]
        choices = ("|".join(_of_globs([word])) for word in words)
        patterns.append(".*".join(f"(?:{choice})" for choice in choices))
    return patterns


def _of_globs(globs: list[str]) -> list[str]:
    """The literal runs of each glob, in order."""
    patterns = []
    for glob in "|".join(globs).split("|"):
        runs = [run.strip("/") for run in _WILDCARDS.split(glob.removeprefix("./"))]
        if glob.startswith("@") or not any(runs):
            return []
        patterns.append(".*".join(map(escaped, runs)))
    return patterns
