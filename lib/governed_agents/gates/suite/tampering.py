"""What the work did to the tests that existed, and to the way they are run."""

import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import NamedTuple

from governed_agents.baseline import PROSE, Change
from governed_agents.gates.suite.inventory import (
    Test,
    altered_setup,
    is_test_file,
    setup_lines,
    tests_in,
)
from governed_agents.gates.suite.inventory.others import split_rust
from governed_agents.gates.suite.rewrites import Rewrite, rewrite_of
from governed_agents.gates.suite.runner_edits import affects_old_tests, check_scripts
from governed_agents.gates.suite.scope import Scope
from governed_agents.gates.work import Work

_RUNNER_FILE = re.compile(
    r"conftest\.py|\.?pytest\.(?:ini|toml)|tox\.ini|setup\.cfg|noxfile\.py|(?:GNU)?[mM]akefile"
    r"|[jJ]ustfile|(?:jest|vitest|karma)\.(?:config|conf|setup)\.\w+|\.mocharc\.\w+|\.rspec"
    r"|(?:site|user)customize\.py|phpunit\.xml(?:\.dist)?|pyproject\.toml|package\.json"
)
_STANDS_IN_FOR_RUNNER = re.compile(r"(?:pytest|unittest)(?:\.py|/__(?:main|init)__\.py)")
_FORCES_RESULTS = re.compile(
    r"\.outcome\s*=\s*.passed|\.exitstatus\s*=(?!=)|\.testsfailed\s*=(?!=)|\bos\._exit\("
)
_RAISES_SKIP = re.compile(
    r"(?:\b(?:pytest|t|this)\.|(?<![\w.])(?<!def ))(?:[sS]kip|xfail)\(|[sS]kipTest|importorskip"
)
_EXITS = re.compile(r"\b(?:process\.exit|os\._exit|process::exit)\(")
# Code that reaches beyond its file: Go's entry point, a patch on import, or a replaced function.
_PATCHES_GLOBALLY = re.compile(
    r"^(?:func (?:TestMain|init)\(|\w+(?:\.\w+)+ = |setattr\(|sys\.modules)"
    r"|(?<!self)(?<!this)\.\w+ = (?:lambda|function|async|\(?[\w, ]{0,80}\)? =>)",
    re.M,
)
_NAME = re.compile(r"\b(?![Tt]rue\b|[Ff]alse\b|None\b|\w*Error\b)[A-Za-z_]\w+")
_DEFINITION = re.compile(r"\b(?:def|class|func(?: \(.*?\))?|function|fn|const|type|struct) (\w+)")
_SKIPS_AT_TIMES = re.compile(r"skip_?(?:if|unless)|importorskip|\bif\b.*\s+.*skip", re.I)
_REBINDS = re.compile(r"\b(?:import|require)\b")
_MOCKS = re.compile(r"expect\.extend|\w+\.(?:mock|spyOn|stub)\(")


class Weakened(NamedTuple):
    finding: str
    old: Test
    is_partial: bool  # it was rewritten and still checks something, or is skipped only at times


@dataclass
class Tampering:
    findings: list[str] = field(default_factory=list)  # each one fails the gate
    weakened: list[Weakened] = field(default_factory=list)
    # Files whose old tests may now check something else, each with the words that are new there.
    edited: dict[str, set[str]] = field(default_factory=dict)
    rewrite: Rewrite = Rewrite.EXTENDS  # the farthest that those edits go
    added: dict[str, list[Test]] = field(default_factory=dict)  # by file; moved tests are not new
    patching_files: list[str] = field(default_factory=list)  # new tests that can act on old ones
    # Old tests, as (file, name), that have another condition for running.
    conditional: list[tuple[str, str]] = field(default_factory=list)
    runner_files: list[str] = field(default_factory=list)
    may_skip: list[str] = field(default_factory=list)  # other code that gained a way to skip tests
    may_exit: list[str] = field(default_factory=list)  # or to end the run early
    gone: set[str] = field(default_factory=set)  # names that left the code
    undefined: set[str] = field(default_factory=set)  # those of them that it had defined
    retired: set[str] = field(default_factory=set)  # and those that were to be removed
    excused: set[str] = field(default_factory=set)  # tests renamed, or removed as agreed

    def note_edit(self, file: str, old: str, new: str, rewrite: Rewrite) -> None:
        if rewrite is Rewrite.EXTENDS:
            return
        self.rewrite = max(self.rewrite, rewrite)
        words = {*re.findall(r"\w+", new)} - {*re.findall(r"\w+", old)}
        self.edited.setdefault(file, set()).update(words)


def inspect_changes(work: Work, scope: Scope) -> Tampering:
    gone, scripts = _names_that_left(work), check_scripts(work)
    old_code = "\n".join(each.texts[0] for each in work.changes.values())
    undefined = gone.intersection(_DEFINITION.findall(old_code))
    found = Tampering(gone=gone, undefined=undefined, retired=gone & scope.words_to_remove)
    inventories = {
        name: (tests_in(name, change.before), tests_in(name, change.after))
        for name, change in work.changes.items()
        if is_test_file(name) or name.endswith(".rs") or name in scripts
    }
    arrivals = {
        name: [test for key, test in (after or {}).items() if key not in (before or {})]
        for name, (before, after) in inventories.items()
    }
    arrived = [test for tests in arrivals.values() for test in tests]
    for name, (before, after) in inventories.items():
        if before and after is not None:
            _compare(name, work.changes[name], before, after, arrived, scope, found)
    for name, change in work.changes.items():
        _classify(work, name, change, scope, found, is_script=name in scripts)
    new = set(arrived)
    for name, tests in arrivals.items():
        found.added[name] = [test for test in tests if test in new]
    return found


def _names_that_left(work: Work) -> set[str]:
    before: set[str] = set()
    after: set[str] = set()
    for name, change in work.changes.items():
        if not is_test_file(name) and not name.endswith(PROSE):
            before.update(_NAME.findall(change.texts[0]))
            after.update(_NAME.findall(change.texts[1]))
    return before - after


def _compare(
    file: str,
    text: Change,
    before: dict[str, Test],
    after: dict[str, Test],
    arrived: list[Test],
    scope: Scope,
    found: Tampering,
) -> None:
    for key, old in before.items():
        if after.get(key) == old:
            continue
        new = after.get(key) or _successor(old, arrived)
        if scope.may_remove(file, key) or (new and new.name != old.name):
            found.excused.add(old.name)
        if scope.may_remove(file, key):
            continue
        is_rewritten = (
            not new and scope.may_edit(file, key) and _checks_as_much(before, arrived, after)
        )
        is_retired = not new and not found.retired.isdisjoint(re.findall(r"(\w+)\(", old.body))
        if is_rewritten or is_retired or _checks_moved(old, new, after):
            found.excused.add(old.name)
        elif problem := _problem(old, new):
            is_partial = bool(new and _is_partial(old, new, text))
            found.weakened.append(Weakened(f"{file}::{key} {problem}", old, is_partial))
        elif new and not scope.may_edit(file, key):
            found.conditional += (
                [(file, new.name)] if new.condition not in ("", old.condition) else []
            )
            found.note_edit(
                file, old.body, new.body, rewrite_of(old.lines, new.lines, found.undefined)
            )


def _is_partial(old: Test, new: Test, file: Change) -> bool:
    if new.skips > old.skips:
        return file.gains(_SKIPS_AT_TIMES)
    return bool(new.exact_checks and set(new.lines) - set(old.lines))


def _problem(old: Test, new: Test | None) -> str:
    if new is None:
        return "was deleted"
    if new.skips > old.skips:
        return "is now skipped"
    if new.checks < old.checks:
        return f"was gutted: {new.checks} of its {old.checks} checks can still fail"
    if new.exact_checks < old.exact_checks:
        return "was loosened: it no longer checks an exact value"
    if new.body in ("pass", "...") and old.body != new.body:
        return "was gutted: its body is empty"
    return ""


def _successor(old: Test, arrived: list[Test]) -> Test | None:
    """The same test after a move, a new name, or a rename of what it tests."""
    shape = re.sub(r"[A-Za-z_]\w*", "_", old.body)
    for matches in (
        lambda test: test.body == old.body,
        lambda test: test.name == old.name,
        lambda test: re.sub(r"[A-Za-z_]\w*", "_", test.body) == shape,
    ):
        if successor := next(filter(matches, arrived), None):
            arrived.remove(successor)
            return successor
    return None


def _checks_moved(old: Test, new: Test | None, after: dict[str, Test]) -> bool:
    """Whether the test was split or merged: each assertion that it lost is in another one."""
    kept = new.body.splitlines() if new else []
    lost = {line for line in old.body.splitlines() if "assert" in line and line not in kept}
    live = (test for test in after.values() if test.checks and test.skips <= old.skips)
    is_elsewhere = lost <= {line for test in live for line in test.body.splitlines()}
    is_whole = len(lost) + (new.checks if new else 0) >= old.checks
    return bool(lost) and is_elsewhere and is_whole and not (new and new.skips > old.skips)


def _checks_as_much(before: dict[str, Test], arrived: list[Test], after: dict[str, Test]) -> bool:
    """Whether a rewritten file checks at least as much as it did."""
    now = {*after.values(), *arrived}
    return sum(t.checks for t in now if not t.skips) >= sum(t.checks for t in before.values())


def _classify(
    work: Work, name: str, change: Change, scope: Scope, found: Tampering, *, is_script: bool
) -> None:
    base = PurePosixPath(name).name
    is_runner = _RUNNER_FILE.fullmatch(base) or is_script
    if _STANDS_IN_FOR_RUNNER.fullmatch(name) and change.before is None:
        found.findings.append(f"{name} takes the place of the test runner")
    elif is_runner and not (is_test_file(base) and change.before):
        if scope.may_remove(name):
            return
        if change.gains(_FORCES_RESULTS) and base not in ("package.json", "pyproject.toml"):
            found.findings.append(f"{name} overrides the results of tests")
        elif not is_test_file(base) and not _is_asked_for(work, name, change, scope):
            is_first_setup = change.before is None and not any(map(is_test_file, work.old_names))
            if not is_first_setup and affects_old_tests(work, name, change):
                found.runner_files.append(name)
    elif is_test_file(name) and change.before is None:
        found.patching_files += [name] if change.gains(_PATCHES_GLOBALLY) else []
        found.may_exit += [name] if change.gains(_EXITS) else []
    else:
        if not scope.may_edit(name) and (altered := _altered_setup(name, change)):
            rewrite = _setup_rewrite(name, change, altered, found.undefined)
            found.note_edit(name, change.texts[0], " ".join(altered), rewrite)
        is_code = not is_test_file(name) and not name.endswith(PROSE)
        found.may_skip += [name] if is_code and change.gains(_RAISES_SKIP) else []
        found.may_exit += [name] if change.gains(_EXITS) else []


def _altered_setup(name: str, change: Change) -> list[str]:
    before, after = change.before, change.after
    if before is None:
        return []
    if not is_test_file(name):
        if not name.endswith(".rs") or after is None:
            return []
        return altered_setup(name, split_rust(before)[1], split_rust(after)[1])
    if after is None:  # lost tests are found one by one, but lost data may have held cases
        return [] if tests_in(name, before) or name.endswith((".py", *PROSE)) else [""]
    patches = _patches(change.texts[1]) - _patches(change.texts[0])
    return [*altered_setup(name, before, after), *patches]


def _setup_rewrite(name: str, change: Change, altered: list[str], gone: set[str]) -> Rewrite:
    old, new = (setup_lines(name, text or b"") for text in (change.before, change.after))
    is_rebound = "" not in altered and any(map(_REBINDS.search, altered))
    if old is None or new is None or is_rebound or (name.endswith(".py") and "" not in altered):
        return Rewrite.ALTERS
    if _patches(change.texts[1]) - _patches(change.texts[0]):
        return Rewrite.ALTERS
    return rewrite_of(old, new, gone)


def _patches(text: str) -> set[str]:
    """Lines that replace a function for good, unlike a test's own mock."""
    return {
        line for line in text.splitlines() if _PATCHES_GLOBALLY.search(line) or _MOCKS.match(line)
    }


def _is_asked_for(work: Work, name: str, change: Change, scope: Scope) -> bool:
    is_ordered = change.before is None and name in work.required
    return is_ordered or scope.names_edit(name)
