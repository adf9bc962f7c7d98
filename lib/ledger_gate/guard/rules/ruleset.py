"""A policy, checked and compiled."""

import re
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache
from typing import TypeVar

from ledger_gate.clients.calls import EDIT_TOOLS, READ_TOOL, proper_name
from ledger_gate.config.snapshot import InvalidDocument
from ledger_gate.guard.policy import (
    BlockedAction,
    BlockedPrompt,
    Lens,
    Policy,
    RuleException,
)
from ledger_gate.guard.rules.conditions import (
    PATH_PREDICATES,
    Condition,
    compile_condition,
    field_of,
    leaves,
)
from ledger_gate.guard.rules.facts import ALIASES, FIELDS
from ledger_gate.guard.rules.grammar import BadCondition, Comparison, Predicate
from ledger_gate.guard.rules.index import RuleIndex
from ledger_gate.guard.rules.patterns import Regex, escaped

Item = TypeVar("Item", BlockedAction, RuleException, BlockedPrompt, Lens)
Built = TypeVar("Built")


class Rule:
    def __init__(self, written: BlockedAction) -> None:
        self.written = written
        names = re.findall(r"[^|,\s^$()]+", written.tool.replace(".*", "*")) or ["*"]
        self.tools = [proper_name(name) for name in names]
        self._tools = [name.lower() for name in names]
        self.condition = compile_condition(written.when or "")
        parts = list(leaves(self.condition.tree))
        fields = {field_of(part) for part in parts if isinstance(part, Comparison)}
        self.is_about_paths = "path" in fields or any(
            isinstance(part, Predicate) and part.name in PATH_PREDICATES for part in parts
        )
        self.is_about_commands = bool(parts) and all(
            isinstance(part, Predicate) and part.name in ("runs", "flag", "arg") for part in parts
        )
        if not any(name.startswith("mcp") for name in self._tools):
            _refuse_typos(fields)

    def names(self, *tools: str) -> bool:
        return any(fnmatchcase(tool.lower(), pattern) for tool in tools for pattern in self._tools)

    @cached_property
    def kinds(self) -> frozenset[str]:
        """What a rule about paths covers by any means: one for Edit holds for `sed -i` too."""
        if not self.is_about_paths:
            return frozenset()
        writes = ("write", "delete") if self.names(*EDIT_TOOLS) else ()
        return frozenset((*writes, "read") if self.names(READ_TOOL) else writes)


def _refuse_typos(fields: set[str]) -> None:
    for field in fields.difference(FIELDS, ("content", "pattern", "prompt", "url", "query")):
        from difflib import get_close_matches

        if close := get_close_matches(field.lower(), ["cmd", "path", *ALIASES], 1, 0.75):
            raise BadCondition(f"no tool has a field `{field}`; did you mean `{close[0]}`?")


class RuleSet:
    def __init__(self, policy: Policy) -> None:
        self.disabled = frozenset(policy.disabled_rules)
        self.rules = [
            rule for _, rule in self._each(policy.blocked_actions, "blockedActions", Rule)
        ]
        self.screens = list(
            self._each(policy.blocked_prompts, "blockedPrompts", _screen, "pattern")
        )
        self.lenses = list(self._each(policy.lenses, "lenses", lambda lens: Regex(lens.when)))
        self.concerning = lru_cache(maxsize=256)(self._concerning)
        self.exceptions: dict[str, list[tuple[str, Condition]]] = {}
        for written, condition in self._each(policy.exceptions, "exceptions", _exception):
            self.exceptions.setdefault(written.rule, []).append((written.id, condition))

    def _concerning(self, names: tuple[str, ...]) -> dict[int, bool]:
        """The rules that name the tool (true), and those that cover a path by any means."""
        named = ((n, rule.names(*names)) for n, rule in enumerate(self.rules))
        return {n: is_named for n, is_named in named if is_named or self.rules[n].kinds}

    @cached_property
    def covers_reading(self) -> bool:
        return any("read" in rule.kinds for rule in self.rules)

    @cached_property
    def index(self) -> RuleIndex:
        return RuleIndex([rule.condition.compared for rule in self.rules])

    def _each(
        self, items: Sequence[Item], key: str, build: Callable[[Item], Built], field: str = "when"
    ) -> Iterator[tuple[Item, Built]]:
        """The items that are switched on. Those that are off must be valid all the same."""
        seen: dict[str, int] = {}
        for number, item in enumerate(items):
            if seen.setdefault(item.id, number) != number:
                cause = f"another entry is already named {item.id!r}"
                raise InvalidDocument(cause, f"$.{key}[{number}].id")
            try:
                built = build(item)
            except BadCondition as error:
                raise InvalidDocument(str(error), f"$.{key}[{number}].{field}") from None
            if item.enabled and item.id not in self.disabled:
                yield item, built


def _screen(screen: BlockedPrompt) -> Regex:
    if not screen.pattern.strip():
        raise BadCondition("it is blank, so it would block nearly every prompt")
    if screen.match == "regex":
        return Regex(screen.pattern)
    return Regex(r"[\s\p{Z}]+".join(map(escaped, screen.pattern.split())))


def _exception(exception: RuleException) -> Condition:
    if not exception.when.strip():
        raise BadCondition("it is blank; to switch a rule off, list it in disabledRules")
    return compile_condition(exception.when)
