"""Whether an edit to a runner's file can change how the tests that existed are run."""

import ast
import json
import re
from pathlib import PurePosixPath

from governed_agents.baseline import Change
from governed_agents.gates.settings import tool_settings
from governed_agents.gates.suite.command import RULE, programs_reached, scripts_reached
from governed_agents.gates.suite.inventory import is_test_file
from governed_agents.gates.suite.inventory.python import (
    acts_on_its_own,
    bound_names,
    with_single_imports,
)
from governed_agents.gates.syntax import parse_python
from governed_agents.gates.work import Work

# A command that starts with one of these reads no makefile and no task runner's settings.
_DIRECT = re.compile(r"(?:\S+=\S* |uv run )*\S*(?:pytest|python[\d.]* -m|node|go|cargo)\b")
_TASK_FILE = re.compile(r"(?:GNU)?[mM]akefile|[jJ]ustfile|noxfile\.py")
_RUNNER = re.compile(r"\b(?:node .*--test|jest|vitest|mocha|ava|tap|playwright test)\b")
_CHECK_NAME = re.compile(r"test|check|verif|valid|lint|\.(?:ba)?sh$")
_CAN_FAIL = re.compile(r"\b(?:assert\w*|raise|throw|exit\w*(?![( ]0)|die|abort)\b")
_REMARK = re.compile(r"^(?:#|\.PHONY\b).*", re.M)


def check_scripts(work: Work) -> set[str]:
    """The changed programs that judge the work.

    The command may also start the product itself, so one that is not named like a check counts
    only if it lost a way to fail, or half of its text.
    """
    command = (work.contract.run_tests or "").replace(f"{work.root}/", "")
    reached = programs_reached(command, work.old_text) & work.changes.keys()
    return {n for n in reached if _CHECK_NAME.search(n) or _is_cut_down(*work.changes[n].texts)}


def _is_cut_down(before: str, after: str) -> bool:
    lost_exits = len(_CAN_FAIL.findall(after)) < len(_CAN_FAIL.findall(before))
    return lost_exits or len(after) * 2 < len(before)


def affects_old_tests(work: Work, name: str, change: Change) -> bool:
    """False for a new fixture, dependency, marker, script or target that they do not use."""
    base, command = PurePosixPath(name).name, work.contract.run_tests or ""
    before, after = change.texts
    if base == "conftest.py":
        return _conftest_affects_tests(work, name, change)
    if base == "package.json":
        return _package_affects_tests(command, before, after)
    if _TASK_FILE.fullmatch(base):
        return not _DIRECT.match(command) and not _only_adds_rules(command, before, after)
    if base.endswith((".toml", ".ini", ".cfg")):
        tools = "pytest" if _DIRECT.match(command) else "pytest|tox|testenv"
        old, new = (tool_settings(base, text, tools) for text in change.texts)
        return any(old.get(key) != new.get(key) for key in old | new if key[-1] != "markers")
    return True


def _package_affects_tests(command: str, before: str, after: str) -> bool:
    old, new = (scripts_reached(command, text) for text in (before, after))
    for name in old | new:
        is_first = "no test specified" in old.get(name, "no test specified")
        if old.get(name) != new.get(name) and not (is_first and _RUNNER.search(new.get(name, ""))):
            return True
    try:
        was, now = (json.loads(text or "{}") for text in (before, after))
        return any(was.get(key) != now.get(key) for key in ("jest", "mocha", "ava"))
    except (ValueError, AttributeError):
        return True


def _only_adds_rules(command: str, before: str, after: str) -> bool:
    used = set(re.findall(r"[\w./-]+", f"{command} {before}"))
    kept = RULE.sub(lambda rule: rule[0] if rule[1] in used else "", f"{after}\n")
    return _REMARK.sub("", kept).split() == _REMARK.sub("", before).split()


def _conftest_affects_tests(work: Work, name: str, change: Change) -> bool:
    try:
        old, new = (parse_python(text or b"").body for text in (change.before, change.after))
    except SyntaxError:
        return True
    was, now = ({ast.dump(n): n for n in with_single_imports(body)} for body in (old, new))
    added = [node for key, node in now.items() if key not in was]
    if not was.keys() <= now.keys() or any(map(acts_on_its_own, added)):
        return True
    taken = {bound for node in old for bound in bound_names(node)}
    names = {bound for node in added for bound in bound_names(node)}
    return bool(names & taken) or _old_tests_request(work, PurePosixPath(name).parent, names)


def _old_tests_request(work: Work, folder: PurePosixPath, fixtures: set[str]) -> bool:
    """A fixture that an old test already asks for replaces the one that it had."""
    for name in work.old_names:
        if name.endswith(".py") and is_test_file(name) and folder in PurePosixPath(name).parents:
            text = work.old_text(name)
            parameters = " ".join(re.findall(r"\bdef \w+\(([^)]*)", text))
            wanted = fixtures.intersection(re.findall(r"(?:^|[ ,])(?<!: )(\w+)", parameters))
            if any(f"def {fixture}(" not in text for fixture in wanted):
                return True
    return False
