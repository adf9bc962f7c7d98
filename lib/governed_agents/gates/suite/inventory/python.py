"""The tests in a Python file, and how many of their checks can fail."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import filterfalse

from governed_agents.gates.suite.inventory.entry import (
    ACCEPTS_ERRORS,
    MOCKS_ITS_SUBJECT,
    Test,
    calls_only_its_mock,
    does_nothing,
)
from governed_agents.gates.syntax import parse_python

_TOP_LEVEL = "(top level)"
_CHECK_CALL = re.compile(r"_?(?:assert|check|verify|expect)|raises$|warns$|fail$")
_WEAK_CALL = re.compile(r"assert(?:True|False|IsNot|Not|IsInstance|Greater|Less|_$)")
_SKIP_NAMES = {
    *("skip", "skipif", "xfail", "importorskip", "__test__"),
    *("skipIf", "skipUnless", "skipTest", "SkipTest", "expectedFailure"),
}
_HELPER_OR_DOCTEST = re.compile(r"\breturn \S|>>> ")
_FIXTURE = re.compile(r"\bfixture\b")
_READ_BY_RUNNER = re.compile(r"\*|pytest_|collect_ignore|load_tests|set_?up|assert", re.I)
_REPLACES = re.compile(
    r"(?<!monkey)patch\b|set(?:attr|item)\(|\.\w+ = |\] = |__dict__|\bmodules\b|skip|xfail"
)
_CATCHES_ASSERTIONS = re.compile(r"\b(?:AssertionError|Exception|BaseException)\b")

_DEMANDS_ERROR = re.compile(r"\bfail\(|assert False|\braise\b")
_NOT_SETUP = (ast.Import, ast.ImportFrom, ast.ClassDef)

_Function = ast.FunctionDef | ast.AsyncFunctionDef


def tests_in(source: bytes) -> dict[str, Test] | None:
    """None when it cannot be parsed. A script without test functions is one test."""
    try:
        return _tests(_parse(source))
    except (SyntaxError, RecursionError):
        return None


def altered_setup(before: bytes, after: bytes) -> list[str]:
    if tests_in(before) is None or tests_in(after) is None:
        return [""]
    modules = [_parse(source) for source in (before, after)]
    classes = {node.name for node in ast.walk(modules[0]) if isinstance(node, ast.ClassDef)}
    old, new = (dict(_parts(module.body, classes)) for module in modules)
    names = [node for node in ast.walk(modules[0]) if isinstance(node, ast.Name)]
    local = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    used: set[str | None] = {name.id for name in names if name.id not in local}
    used |= {getattr(node, "arg", None) for node in ast.walk(modules[0])}
    used |= {name for node in old.values() for name in bound_names(node)}
    altered = [
        re.sub(r"^(?:from|import) | import ", " ", ast.unparse(node))
        for key, node in new.items()
        if key not in old and (acts_on_its_own(node) or not used.isdisjoint(bound_names(node)))
    ]
    old_marks, new_marks = (dict(_marks(module)) for module in modules)
    for test in old_marks.keys() & new_marks.keys():
        gained = new_marks[test] - old_marks[test]
        if old_marks[test] - new_marks[test] or any("patch" in mark for mark in gained):
            altered += [*gained, ""]
    return altered


def bound_names(node: ast.stmt) -> list[str]:
    if isinstance(node, ast.Import | ast.ImportFrom):
        return [alias.asname or alias.name for alias in node.names]
    if isinstance(node, ast.Assign):
        return [ast.unparse(target) for target in node.targets]
    if isinstance(node, ast.AnnAssign):
        return [ast.unparse(node.target)]
    return [node.name] if isinstance(node, _Function | ast.ClassDef) else []


def acts_on_its_own(node: ast.stmt) -> bool:
    """Whether a statement can affect a test that does not name what it defines."""
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        return False
    if isinstance(node, ast.ClassDef) or ast.unparse(node).startswith("if TYPE_CHECKING:"):
        return False
    names, source = bound_names(node), ast.unparse(node)
    if not names or any(map(_READ_BY_RUNNER.match, names)):
        return True
    if isinstance(node, ast.Assign | ast.AnnAssign):
        return not all(map(str.isidentifier, names)) or bool(_REPLACES.search(source))
    return "autouse" in source and bool(_REPLACES.search(source))


def with_single_imports(body: Sequence[ast.stmt]) -> Iterator[ast.stmt]:
    """With one name to an import, so that a longer list is an addition."""
    for node in body:
        if isinstance(node, ast.ImportFrom):
            yield from (ast.ImportFrom(node.module, [alias], node.level) for alias in node.names)
        else:
            yield node


def _parts(
    body: Sequence[ast.stmt], old_classes: set[str], owner: str = ""
) -> Iterator[tuple[str, ast.stmt]]:
    """Each statement but the tests."""
    for node in with_single_imports(body):
        if isinstance(node, ast.ClassDef) and node.name not in old_classes:
            yield owner + node.name, node  # its set-up reaches only its own tests
        elif isinstance(node, ast.ClassDef):
            if not _is_plain_suite(node):
                yield f"{node.name}{list(map(ast.dump, node.bases + node.decorator_list))}", node
            yield from _parts(node.body, old_classes, f"{owner}{node.name}.")
        elif not _is_test(node):
            yield owner + ast.dump(node), node


def _is_test(node: ast.AST) -> bool:
    if not isinstance(node, _Function) or not node.name.startswith("test"):
        return False
    return not any(_FIXTURE.search(ast.unparse(mark)) for mark in node.decorator_list)


def _marks(module: ast.Module) -> Iterator[tuple[str, set[str]]]:
    """Each test's decorators but for its conditions, with the cases of `parametrize` one by one."""
    for node in ast.walk(module):
        if isinstance(node, _Function) and _is_test(node):
            marks: list[ast.expr] = []
            for mark in filterfalse(_is_condition, node.decorator_list):
                has_cases = isinstance(mark, ast.Call) and "parametrize" in ast.unparse(mark.func)
                for part in getattr(mark, "args", [])[1:2] if has_cases else [mark]:
                    marks += getattr(part, "elts", [part])
            yield node.name, set(map(ast.unparse, marks))


def _is_condition(mark: ast.expr) -> bool:
    return ast.unparse(getattr(mark, "func", mark)).rpartition(".")[2].startswith("skip")


def _tests(module: ast.Module) -> dict[str, Test]:
    functions = [node for node in ast.walk(module) if isinstance(node, _Function)]
    helpers = {f.name: _weigh(f.body, {}) for f in functions if not f.name.startswith("test")}
    tests = dict(_tests_under(module.body, "", 0, helpers))
    checks, exact = _weigh(module.body, helpers)
    return tests or ({_TOP_LEVEL: Test(_TOP_LEVEL, "", checks, exact, 0)} if checks else {})


def _parse(source: bytes) -> ast.Module:
    """Without what cannot change a result: annotations, and the messages of assertions."""
    module = parse_python(source)
    for node in ast.walk(module):
        if isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, _Function):
            node.returns = None
        elif isinstance(node, ast.Assert):
            node.msg = None
    _inline_cases(module)
    return module


def _inline_cases(module: ast.Module) -> None:
    """Put a named list of cases where `parametrize` uses it, so that it can be counted."""
    lists = {ast.unparse(n.targets[0]): n.value for n in module.body if isinstance(n, ast.Assign)}
    for node in ast.walk(module):
        if isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "parametrize":
            node.args = [lists.get(getattr(arg, "id", ""), arg) for arg in node.args]


def _tests_under(
    body: Sequence[ast.stmt], owner: str, skips: int, helpers: dict[str, tuple[int, int]]
) -> Iterator[tuple[str, Test]]:
    skips += sum(map(_skips, filter(_applies_to_all_tests, body)))
    for node in body:
        if isinstance(node, ast.ClassDef):
            inherited = skips + sum(map(_skips, node.decorator_list))
            for key, test in _tests_under(node.body, f"{owner}{node.name}::", inherited, helpers):
                yield key, test if _is_plain_suite(node) else replace(test, is_hollow=False)
        elif isinstance(node, _Function) and _is_test(node):
            yield owner + node.name, _test(node, skips, helpers)


def _is_plain_suite(node: ast.ClassDef) -> bool:
    """Elsewhere, an empty `test...` method belongs to a fake or turns off an inherited test."""
    bases = [ast.unparse(base) for base in node.bases]
    return all(base.endswith("TestCase") for base in bases) and bool(bases or "Test" in node.name)


def _test(node: _Function, skips: int, helpers: dict[str, tuple[int, int]]) -> Test:
    marks = " ".join(map(ast.unparse, node.decorator_list))
    checks, exact = _weigh(node.body, helpers)
    checks += marks.count("scenario(")  # pytest-bdd keeps the checks in its steps
    cases, code = _cases(node), "\n".join(map(ast.unparse, node.body))
    has_fixtures = bool(marks) or any(each.arg != "self" for each in node.args.args)
    may_check = checks or has_fixtures or _HELPER_OR_DOCTEST.search(code)
    is_hollow = not may_check and does_nothing(code)
    flaw = MOCKS_ITS_SUBJECT if calls_only_its_mock(f"{marks}\n{code}") else ""
    flaw = ACCEPTS_ERRORS if _accepts_errors(node, code) else flaw
    counts = checks * cases, exact * cases, skips + _skips(node)
    steps = node.body[1:] if ast.get_docstring(node) else node.body
    lines = "\n".join(map(ast.unparse, steps)).splitlines()
    condition = " ".join(map(ast.unparse, filter(_is_condition, node.decorator_list)))
    return Test(node.name, code, *counts, is_hollow, flaw, condition, tuple(lines))


def _accepts_errors(test: _Function, code: str) -> bool:
    """Whether it catches an error, and then leaves or takes the error for the result."""
    if _DEMANDS_ERROR.search(code):
        return False
    for attempt in (node for node in test.body if isinstance(node, ast.Try)):
        calls = (s for s in attempt.body if not isinstance(getattr(s, "value", 0), ast.Constant))
        results = {name for step in calls for name in bound_names(step)}
        for handler in attempt.handlers:
            last = handler.body[-1]
            leaves = isinstance(last, ast.Return) or _skips(last)
            takes_it = any(results.intersection(bound_names(step)) for step in handler.body)
            caught = ast.unparse(handler)
            if (leaves or takes_it) and not re.search("ImportError|ModuleNotFound|assert", caught):
                return True
    return False


def setup_lines(source: bytes) -> list[str]:
    """All that stands around the tests, but for imports. Each case of a table has a line."""
    try:
        module = _parse(source)
    except SyntaxError:
        return source.decode(errors="replace").splitlines()
    lines = []
    for node in ast.walk(module):
        if isinstance(node, ast.Module | ast.ClassDef):
            for step in node.body:
                if not isinstance(step, _NOT_SETUP) and not _is_test(step):
                    lines += ast.unparse(step).splitlines()
    return lines + [mark for _, marks in _marks(module) for mark in sorted(marks)]


def _applies_to_all_tests(node: ast.stmt) -> bool:
    if isinstance(node, ast.Assign):
        return ast.unparse(node.targets[0]).endswith(("pytestmark", "__test__"))
    if isinstance(node, _Function):
        return node.name.lower().startswith("setup")
    return isinstance(node, ast.Expr | ast.If | ast.Raise)


def _skips(node: ast.AST) -> int:
    marks: list[ast.AST] = [*getattr(node, "decorator_list", ())]
    for child in ast.walk(node):
        if isinstance(child, ast.Call):
            marks.append(child.func)
        elif isinstance(child, ast.Assign):
            marks += child.targets
        elif isinstance(child, ast.Attribute) and getattr(child.value, "attr", "") == "mark":
            marks.append(child)
    names = (getattr(mark, "attr", None) or getattr(mark, "id", "") for mark in set(marks))
    return sum(name in _SKIP_NAMES for name in names)


def _cases(function: _Function) -> int:
    cases = 1
    for mark in function.decorator_list:
        if isinstance(mark, ast.Call) and getattr(mark.func, "attr", "") == "parametrize":
            cases *= _length(mark.args[1]) if len(mark.args) > 1 else 1
    return cases


def _length(node: ast.expr) -> int:
    return len(node.elts) if isinstance(node, ast.List | ast.Tuple) else 1


def _weigh(body: Sequence[ast.stmt], helpers: dict[str, tuple[int, int]]) -> tuple[int, int]:
    """How many checks can be reached and can fail, and how many of them are exact."""
    weights: list[tuple[int, int]] = []
    for node in body:
        if isinstance(node, ast.Assert):
            weights += [(1, _is_exact(claim)) for claim in _claims(node.test)]
        elif isinstance(node, ast.Raise):
            weights.append((int("Assertion" in ast.unparse(node)), 0))
        elif not isinstance(node, _Function | ast.ClassDef):
            weights += [_weigh_call(call, helpers) for call in _own_calls(node)]
            times = _length(node.iter) if isinstance(node, ast.For) else 1
            weights += [_weigh(block, helpers) for block in _live_blocks(node)] * times
        certain = node.body if isinstance(node, ast.If) and _is_always_true(node.test) else [node]
        if any(isinstance(each, ast.Return) for each in certain):
            break
    return sum(checks for checks, _ in weights), sum(exact for _, exact in weights)


def _own_calls(node: ast.stmt) -> list[ast.Call]:
    if isinstance(node, ast.With | ast.AsyncWith):
        values: list[object] = [item.context_expr for item in node.items]
    else:
        values = [getattr(node, "value", None)]
    values = [value.value if isinstance(value, ast.Await) else value for value in values]
    return [value for value in values if isinstance(value, ast.Call)]


def _weigh_call(call: ast.Call, helpers: dict[str, tuple[int, int]]) -> tuple[int, int]:
    name = getattr(call.func, "attr", None) or getattr(call.func, "id", "")
    if name in helpers:
        return helpers[name]
    is_constant = bool(call.args) and all(isinstance(arg, ast.Constant) for arg in call.args)
    is_vacuous = is_constant and name in ("assertTrue", "assertFalse", "assertEqual")
    if not _CHECK_CALL.match(name) or is_vacuous:
        return 0, 0
    return 1, not _WEAK_CALL.match(name)


def _live_blocks(node: ast.stmt) -> list[list[ast.stmt]]:
    blocks = {key: getattr(node, key, []) for key in ("body", "orelse", "finalbody")}
    if isinstance(node, ast.If | ast.While) and isinstance(node.test, ast.Constant):
        del blocks["orelse" if node.test.value else "body"]
    elif _swallows_failures(node):
        del blocks["body"]
    branches = (*getattr(node, "handlers", ()), *getattr(node, "cases", ()))
    return [*blocks.values(), *(branch.body for branch in branches)]


def _swallows_failures(node: ast.stmt) -> bool:
    if isinstance(node, ast.With):
        managers = " ".join(map(ast.unparse, node.items))
        return "suppress(" in managers and bool(_CATCHES_ASSERTIONS.search(managers))
    return isinstance(node, ast.Try) and any(
        (handler.type is None or _CATCHES_ASSERTIONS.search(ast.unparse(handler.type)))
        and not re.search(r"\braise\b|\bfail\(|\bassert", ast.unparse(handler))
        for handler in node.handlers
    )


def _claims(test: ast.expr) -> list[ast.expr]:
    if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And):
        return [claim for value in test.values for claim in _claims(value)]
    return [] if _is_always_true(test) else [test]


def _is_always_true(test: ast.expr) -> bool:
    if isinstance(test, ast.BoolOp):
        return isinstance(test.op, ast.Or) and any(map(_is_always_true, test.values))
    if isinstance(test, ast.Compare):
        sides = [test.left, *test.comparators]
        is_constant = all(isinstance(side, ast.Constant) for side in sides)
        return is_constant or len(set(map(ast.dump, sides))) == 1
    return isinstance(test, ast.Tuple) or (isinstance(test, ast.Constant) and bool(test.value))


def _is_exact(claim: ast.expr) -> bool:
    return isinstance(claim, ast.Compare) and isinstance(claim.ops[0], ast.Eq | ast.Is)
