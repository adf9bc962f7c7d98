"""Turns a `when` into a test of one action."""

import os
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ledger_gate.base.paths import folders
from ledger_gate.effects.command_patterns import Choice, CommandPattern, Flag
from ledger_gate.effects.places import PLACES, has_wildcard
from ledger_gate.effects.shell import marks
from ledger_gate.effects.shell.dotenv import NAMES_ONLY, drops_values
from ledger_gate.guard.rules import grammar
from ledger_gate.guard.rules.facts import ALIASES, FIELDS, Facts, stakes_of
from ledger_gate.guard.rules.grammar import (
    And,
    BadCondition,
    Comparison,
    Not,
    Or,
    Predicate,
    Substring,
    Tree,
)
from ledger_gate.guard.rules.patterns import Regex, glob_as_regex

Test = Callable[[Facts], bool]
PATH_PREDICATES = {"reads": ("read",), "writes": ("write", "delete"), "deletes": ("delete",)}

_CARRIED = {"secret": marks.SECRET, "token": marks.TOKEN, "private": marks.PRIVATE}
_CARRIED |= {"download": marks.FETCHED, "decoded": marks.DECODED, "committed": marks.COMMITTED}
_WORK = ("edits", "changes", "untracked", "ignored", "commits")
_PASSING_ON = (">", "curl", "wget", "http", "nc", "ncat", "socat")
_LONG_TEXT = 200
# Links in /dev and /proc lead elsewhere for each process.
_FIXED_START = re.compile(r"(?!/dev/|/proc/)(?:/[^/*?\[{|\\\0]+)+(?=/|$)")


class Condition(NamedTuple):
    tree: Tree  # as written
    compared: Tree  # with the other spelling of each path that goes through a link
    holds: Test


def compile_condition(text: str) -> Condition:
    tree = grammar.parse(text, PREDICATE_NAMES)
    compared = _through_links(tree)
    return Condition(tree, compared, _compile(compared))


def leaves(tree: Tree) -> Iterator[Tree]:
    if isinstance(tree, And | Or):
        for part in tree.parts:
            yield from leaves(part)
    else:
        yield from leaves(tree.inner) if isinstance(tree, Not) else (tree,)


def field_of(comparison: Comparison) -> str:
    name = comparison.field
    lowered = ALIASES.get(name.lower(), name.lower())
    return lowered if lowered in FIELDS else name


def with_home(path: str) -> str:
    return re.sub(r"^(?:~|\$HOME)(?=/|$)", lambda _: str(folders().user.home), path)


def _through_links(tree: Tree) -> Tree:
    """The client reports real folders, so a rule on `~/code` must know where that leads."""
    match tree:
        case And() | Or():
            return type(tree)(tuple(map(_through_links, tree.parts)))
        case Not():
            return Not(_through_links(tree.inner))
        case Predicate() if tree.name in PATH_PREDICATES:
            real = filter(None, map(_real_spelling, tree.arguments))
            return Predicate(tree.name, (*tree.arguments, *real))
        case Comparison() if field_of(tree) in ("path", "cwd") and tree.operator != "matches":
            if value := _real_spelling(tree.value):
                both = tree, Comparison(tree.field, tree.operator, value)
                return And(both) if tree.operator == "!=" else Or(both)
    return tree


def _real_spelling(pattern: str) -> str | None:
    pattern = with_home(pattern)
    if (start := _FIXED_START.match(pattern)) is None:
        return None
    real = os.path.realpath(start[0])
    is_other = real != start[0] and _FIXED_START.fullmatch(real)
    return real + pattern[start.end() :] if is_other else None


def _compile(tree: Tree) -> Test:
    match tree:
        case And() | Or():
            return _until([_compile(part) for part in tree.parts], isinstance(tree, Or))
        case Not():
            inner = _compile(tree.inner)
            return lambda facts: not inner(facts)
        case Substring():
            contains = _text_test("~=", tree.text)
            return lambda facts: _any_of(facts, contains, facts.everything())
        case Comparison():
            return _comparison(tree)
    if tree.name not in _PREDICATES:
        known = ", ".join(_PREDICATES)
        raise BadCondition(f"there is no {tree.name}(); quote it as text, or use one of {known}")
    if bool(tree.arguments) == (tree.name in _STATES) or not all(map(str.strip, tree.arguments)):
        wanted = "no argument" if tree.name in _STATES else "at least one argument, none empty"
        raise BadCondition(f"{tree.name}() takes {wanted}")
    return _PREDICATES[tree.name](tree)


def _until(tests: list[Test], deciding: bool) -> Test:
    """`any` or `all`, as a plain loop, which is several times quicker on so few items."""

    def test(facts: Facts) -> bool:
        for part in tests:
            if part(facts) == deciding:
                return deciding
        return not deciding

    return test


def _comparison(tree: Comparison) -> Test:
    field = field_of(tree)
    value = with_home(tree.value) if field in ("path", "cwd") else tree.value
    if field == "path" and tree.operator == "glob":
        return _path_test((value,))
    is_folder_glob = field == "cwd" and tree.operator == "glob"
    test = Regex(glob_as_regex(value)).finds if is_folder_glob else _text_test(tree.operator, value)
    if tree.operator != "!=":
        return lambda facts: _any_of(facts, test, facts.values(field))
    return lambda facts: bool(values := facts.values(field)) and value not in values


def _text_test(operator: str, value: str) -> Callable[[str], bool]:
    if operator in ("==", "!="):
        return value.__eq__
    if operator == "matches":
        return Regex(value).finds
    if operator == "glob":
        return Choice(value).takes
    lowered = value.lower()
    return lambda text: lowered in text.lower()


def _any_of(facts: Facts, test: Callable[[str], bool], values: list[str]) -> bool:
    answers = facts.call.answers
    for value in values:
        if len(value) > _LONG_TEXT and (test, value) not in answers:
            answers[test, value] = test(value)
        if answers[test, value] if len(value) > _LONG_TEXT else test(value):
            return True
    return False


def _path_test(patterns: tuple[str, ...]) -> Test:
    """Whether the action's path is in a named place or matches a glob."""
    places = {pattern[1:] for pattern in patterns if pattern.startswith("@")}
    if unknown := places.difference(PLACES):
        known = ", @".join(sorted(PLACES))
        raise BadCondition(f"there is no @{unknown.pop()}; use one of @{known}")
    globs = [_Glob(with_home(pattern)) for pattern in patterns if not pattern.startswith("@")]

    def test(facts: Facts) -> bool:
        if not facts.action.path:
            return False
        if places and not places.isdisjoint(facts.around.places_of(facts.action)):
            return True
        return bool(globs) and any(glob.covers(facts) for glob in globs)

    return test


class _Glob:
    def __init__(self, glob: str) -> None:
        self._regex = Regex(glob_as_regex(glob))
        self._is_absolute = glob.startswith("/")
        literal = re.split(r"[*?\[{]", glob.removeprefix("./"), maxsplit=1)[0]
        self._folder = literal.rpartition("/")[0] + "/" if "/" in literal else None

    def covers(self, facts: Facts) -> bool:
        action, around = facts.action, facts.around
        paths = around.forms(action) if self._is_absolute else around.relative_forms(action)
        if any(map(self._regex.finds, paths)):
            return True
        # Removing or moving a folder takes what is protected inside it.
        if self._folder is None or not action.recursive or action.kind == "read":
            return False
        tops = (path.removesuffix("*").removesuffix("**/") for path in paths)
        return any(self._folder.startswith(f"{top.rstrip('/')}/") for top in tops if top)


def _on_path(tree: Predicate) -> Test:
    kinds, test = PATH_PREDICATES[tree.name], _path_test(tree.arguments)
    return lambda facts: facts.action.kind in kinds and test(facts)


def _runs(tree: Predicate) -> Test:
    patterns = [CommandPattern(argument) for argument in tree.arguments]

    def test(facts: Facts) -> bool:
        command = facts.command
        name = command.program.removesuffix(".exe")
        return bool(name and [p for p in patterns if p.program.takes(name) and p.fits(command)])

    return test


def _flag(tree: Predicate) -> Test:
    if not all(argument.startswith("-") for argument in tree.arguments):
        raise BadCondition("flag() takes options with their dashes, such as '--force'")
    flags = [Flag(argument) for argument in tree.arguments]
    return lambda facts: any(flag.is_in(facts.command) for flag in flags)


def _arg(tree: Predicate) -> Test:
    choice = Choice("|".join(tree.arguments))
    return lambda facts: any(map(choice.takes, facts.command.operands))


def _sets(tree: Predicate) -> Test:
    choice = Choice(
        "|".join(a if "=" in a or has_wildcard(a) else f"{a}=*" for a in tree.arguments)
    )

    def test(facts: Facts) -> bool:
        command, variables = facts.command, facts.call.analysis.variables_of(facts.action)
        pairs = [f"{name}={value}" for name, value in variables.items()]
        is_export = command.family in ("export", "declare")
        return any(map(choice.takes, pairs + command.operands if is_export else pairs))

    return test


def _once_a_command(test: Test) -> Test:
    """For a test that reads every argument, of a command that may have an action for each."""

    def remembered(facts: Facts) -> bool:
        answers, key = facts.call.answers, (test, facts.command)
        if key not in answers:
            answers[key] = test(facts)
        return answers[key]

    return remembered


def _one_of(tree: Predicate, known: tuple[str, ...]) -> None:
    if not set(tree.arguments).issubset(known):
        raise BadCondition(f"{tree.name}() takes any of {', '.join(known)}")


def _carries(tree: Predicate) -> Test:
    _one_of(tree, tuple(_CARRIED))
    return lambda facts: any(_CARRIED[name] in facts.action.text for name in tree.arguments)


def _loses(tree: Predicate) -> Test:
    _one_of(tree, _WORK)

    def test(facts: Facts) -> bool:
        from ledger_gate.guard.consequences.work import git_loses

        return any(git_loses(stakes_of(facts), facts.command, kind) for kind in tree.arguments)

    return test


def _exists(facts: Facts) -> bool:
    return not facts.action.is_new and any(map(os.path.lexists, facts.around.forms(facts.action)))


def _replaces(facts: Facts) -> bool:
    """Whether a write leaves nothing of a file that is there and has content."""
    action = facts.action
    if not action.replaces or action.is_new or action.command.remote:
        return False
    return any(os.path.isfile(p) and os.path.getsize(p) for p in facts.around.forms(action))


def _reveals(facts: Facts) -> bool:
    # Most reads end here, without the import.
    if facts.action.kind == "read" and not facts.around.holds_secret(facts.action):
        return False
    from ledger_gate.guard.consequences.disclosure import reveals

    return reveals(facts.call.analysis, facts.action)


def _commits_secret(facts: Facts) -> bool:
    from ledger_gate.guard.consequences.new_secrets import commits_secret

    return commits_secret(facts.call.analysis, facts.action)


def _is_production(facts: Facts) -> bool:
    from ledger_gate.guard.consequences.production import aims_at_production

    return aims_at_production(facts.call.analysis, facts.action)


_STATES: dict[str, Test] = {
    "recursive": lambda facts: facts.action.recursive,
    "remote": lambda facts: facts.command.remote,
    "exists": _exists,
    "secret": lambda facts: facts.around.is_secret(facts.action),
    "reveals": _reveals,
    "commits_secret": _commits_secret,
    "production": _is_production,
    "replaces": _replaces,
    "shown": lambda facts: not facts.command.into,
    "passed_on": lambda facts: facts.command.into in _PASSING_ON,
    "exported": lambda facts: facts.command.into == "export",
    "names_only": lambda f: f.command.into == NAMES_ONLY or drops_values(f.command.source),
}
_PREDICATES: dict[str, Callable[[Predicate], Test]] = {
    "runs": _runs,
    "flag": lambda tree: _once_a_command(_flag(tree)),
    "arg": lambda tree: _once_a_command(_arg(tree)),
    "sets": lambda tree: _once_a_command(_sets(tree)),
    **dict.fromkeys(PATH_PREDICATES, _on_path),
    "loses": _loses,
    "carries": _carries,
    **dict.fromkeys(_STATES, lambda tree: _STATES[tree.name]),
}
PREDICATE_NAMES = frozenset(_PREDICATES)
