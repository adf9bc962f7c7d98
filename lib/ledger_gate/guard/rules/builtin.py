"""The packs' rules, indexed by program and kind of action, and compiled on first use."""

import itertools
from collections.abc import Iterator
from functools import cache, cached_property

from ledger_gate.effects.command_patterns import MAX_WORDS, CommandPattern
from ledger_gate.effects.model import Command
from ledger_gate.effects.programs.manual import has_manual
from ledger_gate.guard.packs import PackRule, packs
from ledger_gate.guard.rules.conditions import Test, compile_condition
from ledger_gate.guard.rules.facts import Facts

ANY_PROGRAM = ""
UNFAMILIAR = "*"  # a program without a manual, where none of its own rules fits
_HALTS = ("shutdown", "halt", "poweroff", "reboot")  # their `-h` is no call for help
_REHEARSALS = ("--dry-run", "--dryrun", "--help", "--what-if", "--generate-cli-skeleton", "-help")


class BuiltinRule:
    def __init__(self, pack: str, written: PackRule, rank: int) -> None:
        self.pack, self.written, self.rank = pack, written, rank

    @cached_property
    def holds(self) -> Test:
        return compile_condition(self.written.when).holds


@cache
def builtin_rules() -> list[BuiltinRule]:
    written = ((pack.id, rule) for pack in packs() for rule in pack.rules)
    return [BuiltinRule(pack, rule, rank) for rank, (pack, rule) in enumerate(written)]


@cache
def _index() -> dict[tuple[str, str], list[tuple[BuiltinRule, str]]]:
    index: dict[tuple[str, str], list[tuple[BuiltinRule, str]]] = {}
    for rule in builtin_rules():
        for pattern in rule.written.commands or [ANY_PROGRAM]:
            for key in itertools.product(rule.written.on, pattern.partition(" ")[0].split("|")):
                index.setdefault(key, []).append((rule, pattern))
    return index


@cache
def _for_program(kind: str, family: str) -> list[tuple[BuiltinRule, CommandPattern]]:
    return [(rule, CommandPattern(pattern)) for rule, pattern in _index()[kind, family]]


def matching(facts: Facts, disabled: frozenset[str]) -> Iterator[BuiltinRule]:
    kind, command = facts.action.kind, facts.command
    index = _index()
    rules = [rule for rule, _ in index.get((kind, ANY_PROGRAM), ())]
    if command.family:
        fitting = _fitting(kind, command.family, command)
        if not fitting and not has_manual(command.family):
            fitting = _fitting(kind, UNFAMILIAR, command)
        rules += fitting if fitting and not _is_rehearsal(command) else ()
    for rule in rules:
        if rule.written.id not in disabled and rule.pack not in disabled and rule.holds(facts):
            yield rule


def _fitting(kind: str, family: str, command: Command) -> list[BuiltinRule]:
    if (kind, family) not in _index():
        return []
    words = set(map(str.lower, command.operands[:MAX_WORDS]))
    return [
        rule
        for rule, pattern in _for_program(kind, family)
        if not (pattern.first and pattern.first.isdisjoint(words)) and pattern.fits(command)
    ]


def _is_rehearsal(command: Command) -> bool:
    if command.has("--no-dry-run"):
        return False
    if command.arguments in (["--version"], ["-V"]) or command.arguments[-1:] == ["/?"]:
        return True
    if command.arguments[-1:] == ["-h"] and command.has("-h") and command.family not in _HALTS:
        return True
    if command.operands[:1] == ["help"]:
        return True
    if command.family == "aws" and command.operands[-1:] == ["help"]:
        return True
    return any(
        command.has(name) and command.value(name).lower() not in ("none", "false")
        for name in _REHEARSALS
    )
