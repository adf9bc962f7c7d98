"""Reading from a test runner's output how many tests ran, and which of them failed."""

import re
from bisect import bisect
from collections import Counter
from typing import NamedTuple


class Reading(NamedTuple):
    executed: int | None  # None: the output does not say
    failures: int = 0
    skipped: int = 0
    failed: frozenset[str] = frozenset()


class _Runner(NamedTuple):
    summary: re.Pattern[str]  # its group holds the counts
    failure: re.Pattern[str]  # its groups hold a test's name


def _runner(summary: str, failure: str) -> _Runner:
    return _Runner(*(re.compile(f"^(?:{pattern})", re.M) for pattern in (summary, failure)))


_PYTEST_COUNT = r"\d+ \w+(?: \w+)?"
_RUNNERS = {
    "pytest": _runner(
        rf"(?:=+ )?((?:{_PYTEST_COUNT}, ){{0,12}}{_PYTEST_COUNT}|no tests ran) in [\d.]+s",
        r"(?:FAILED|ERROR) ([^\s(].*?)(?: - |$)",
    ),
    "unittest": _runner(r"Ran (\d+ tests? in .*\n\n.*)", r"(?:FAIL|ERROR): (\S+ \(\S+\))"),
    "cargo": _runner(r"test result: \w+\. (.+)", r"test (.+) \.\.\. FAILED|(.+) --- FAILED$"),
    "node": _runner(
        r"[#\u2139] ((?:pass|fail|skipped|todo) \d+)$",
        r" *not ok \d+ - (?!.*# TODO)(?P<name>.+)"
        r"(?:\n +---\n(?: +\w+: .*\n){0,3}? +location: '(?P<file>.+):\d+:\d+')?"
        r"|test at (.+):\d+:\d+\n✖ (.+) \([\d.]+ms\)$",
    ),
    "jest": _runner(r"Tests: +(\d+ [a-z].+)", r"  ● (?!Console)(.+)"),
    "vitest": _runner(r" +Tests +(\d+ [a-z].+)", r" FAIL +(?:\|[^|]+\| +|\S+  )?(\S+ > .+)"),
    "bun": _runner(r" +(\d+ (?:pass|fail|skip|todo))$", r"\(fail\) (.+?)(?: \[[\d.]+m?s\])?$"),
    "mocha": _runner(
        r" +(\d+ (?:passing|failing|pending))\b", r"  \d+\) ((?:.*+(?<!:)\n {7,}+){0,9}\S.*):$"
    ),
    "rspec": _runner(r"(\d+ examples?, \d+ failures?.*)", r"rspec '?\./([^:\[\s]++)\S*+ # (.+)"),
    "minitest": _runner(
        r"(\d+ runs, \d+ assertions, .+)", r"(?: +\d+\) )?(?:Failure|Error):\n([\w:]+)#(\S*[^\s:])"
    ),
    "phpunit and junit": _runner(
        r"(OK \(\d+ tests?\b.*|Tests(?: run)?: \d+, .+|No tests executed)",
        r"\d+\) ([\w\\]+::\w+|\w+(?=\([\w.]+\)$))",
    ),
    "maven": _runner(
        r"\[\w+\] (Tests run: \d+(?:, \w+: \d+)+)$", r"\[ERROR\]   (\w+)\.(\w+)[:( \[>-]"
    ),
    "prove": _runner(
        r"(?:Files=\d+, (?=Tests=)|\S+ +\(Wstat: .{1,80} (?=Failed: ))(\w+(?:=|: )\d+)",
        r"#   Failed test '(.+)'$",
    ),
}
# `3 passed`; or `Failures: 1`, `skipped=2` and `pass 3`, where the word comes first.
_COUNT = re.compile(
    r"(?<![\w.])(?:(\d{1,9}) ([a-z]+)|([A-Za-z][a-z ]{0,20}?)(?:: |=| )(\d{1,9})\b)"
)
_MEANINGS = {
    "passed": re.compile("x?pass"),
    "failed": re.compile("fail|error"),
    "skipped": re.compile("skip|pending|ignored|xfail|expected|todo|incomplete"),
    "total": re.compile("test|example|run"),
}
_GO = _runner(r"(?:ok|FAIL|\?) *\t\S+\s(.*)", r" *--- FAIL: (\S+)|FAIL\t(\S+) \[\w+ failed\]")
_GO_PACKAGE = re.compile(r"^FAIL\t(\S+)", re.M)
_JEST_FILE = re.compile(r"^ ?FAIL +(.+?)(?: \([\d.]+ m?s.*\))?$", re.M)
_TAP_PLAN = re.compile(r"^1\.\.\d+$", re.M)
_TAP_RESULT = re.compile(r"^(not )?ok \d+ ?(?:- )?(.*)", re.M)
_TAP_DIRECTIVE = re.compile(r"# (?:skip|todo)", re.I)
_CARGO_PASS = re.compile(r"^test (.+?)(?: - should panic)? \.\.\. ok$", re.M)
_NO_TESTS = re.compile(r"^No test(?:s| files) found", re.M)
_NESTING = re.compile(" [>\u203a] |\n +")


def read_output(output: str) -> Reading:
    """The counts add up over every summary, since one command may start several runners."""
    counts: Counter[str] = Counter()
    failed: set[str] = set()
    for runner in _RUNNERS.values():
        if summaries := runner.summary.findall(output):
            counts.update(_counts(summaries))
            failed |= _failed(runner, output) if counts["failed"] else set()
    if counts:
        executed = counts["passed"] + counts["failed"]
        return Reading(executed, counts["failed"], counts["skipped"], frozenset(failed))
    if _NO_TESTS.search(output):
        return Reading(0)
    return _read_tap(output) if _TAP_PLAN.search(output) else _read_go(output)


def passed_tests(output: str) -> frozenset[str] | None:
    """None unless the output names every one, as cargo's does."""
    names = _CARGO_PASS.findall(output)
    reading = read_output(output)
    is_whole = len(names) == (reading.executed or 0) - reading.failures
    return frozenset(names) if names and is_whole else None


def count_summaries(output: str) -> int:
    return sum(len(runner.summary.findall(output)) for runner in _RUNNERS.values())


def _counts(summaries: list[str]) -> Counter[str]:
    counts = Counter(passed=0)
    for number, word, first_word, last_number in _COUNT.findall("; ".join(summaries)):
        for meaning, words in _MEANINGS.items():
            if words.match((word or first_word).lower()):
                counts[meaning] += int(number or last_number)
    counts["passed"] += max(0, counts.pop("total", 0) - counts.total())
    return counts


def _failed(runner: _Runner, output: str) -> set[str]:
    """Full ids: with the file or package, where the runner prints one apart from the name."""
    found: Counter[str] = Counter()
    headings = list(_JEST_FILE.finditer(output)) if runner is _RUNNERS["jest"] else []
    for each in runner.failure.finditer(output):
        parts = list(each.groups())
        if each.groupdict().get("name"):
            parts = [each["file"], each["name"]]
        elif place := bisect(headings, each.start(), key=re.Match.start):
            parts.insert(0, headings[place - 1][1])
        elif runner is _GO and each[1] and (package := _GO_PACKAGE.search(output, each.end())):
            parts.insert(0, package[1])
        name = "::".join(dict.fromkeys(filter(None, parts)))
        found[_NESTING.sub("::", name.strip())] += 1
    # node names a test without its group, so two failures can share a name.
    twins = found.items() if runner is _RUNNERS["node"] else ()
    return {*found, *(f"{name}[{n}]" for name, count in twins for n in range(2, count + 1))}


def _read_tap(output: str) -> Reading:
    results = _TAP_RESULT.findall(output)
    ran = [(is_bad, name) for is_bad, name in results if not _TAP_DIRECTIVE.search(name)]
    failed = [name.strip() for is_bad, name in ran if is_bad]
    return Reading(len(ran), len(failed), len(results) - len(ran), frozenset(filter(None, failed)))


def _read_go(output: str) -> Reading:
    """Go counts no tests, but says of each package whether any ran."""
    packages = _GO.summary.findall(output)
    if packages and all("no test" in package for package in packages):
        return Reading(0)
    return Reading(None, failed=frozenset(_failed(_GO, output)))
