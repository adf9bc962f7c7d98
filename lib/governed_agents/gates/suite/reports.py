"""Asking a test runner for its structured report, and reading it.

Reports go to a scratch folder, and no option that is added changes which tests there are.
"""

import json
import os
import re
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

PASSED, FAILED, SKIPPED = "passed", "failed", "skipped"
_VARYING = re.compile(r"/|0x|\d[.:-]\d|\d{4}|\d[a-f]+\d")
_DIRECT = re.compile(r"(?:\w+=\S* )*(?:\S*/)?(?:(go)|cargo(?: \+\S+)?) test(?= |$)")
_GO_OUTCOMES = {"pass": PASSED, "fail": FAILED, "skip": SKIPPED}
# jest and vitest take no option from the environment, and usually start deep inside a package
# script. Node loads this first. A runner that a test starts in turn is left alone.
_NODE_PRELOAD = r"""
const runner = /[\\/](jest|vitest)(\.m?js)?$/.exec(process.argv[1] || "");
const folder = process.env.GOVERNED_REPORTS, given = process.argv.slice(2);
if (runner && folder) {
  delete process.env.GOVERNED_REPORTS;
  const file = `${folder}/${Date.now()}-${process.pid}.json`;
  const added = runner[1] == "jest"
    ? ["--json", `--outputFile=${file}`]
    : ["--reporter=default", "--reporter=json", `--outputFile.json=${file}`];
  const end = given.includes("--") ? given.indexOf("--") : given.length;
  if (!given.some((word) => /^(--json|--output-?file|--list|list$|bench$)/i.test(word)))
    process.argv.splice(2 + end, 0, ...added);
}
"""


class Case(NamedTuple):
    id: str
    outcome: str
    reason: str = ""  # of a failure, without paths, times and ids


def with_reporting(command: str, scratch: Path) -> tuple[str, dict[str, str]]:
    """The command and the variables that make its runners report."""
    (preload := scratch / "preload.cjs").write_text(_NODE_PRELOAD)
    pytest = [f"--junitxml={scratch}/junit.xml", "-o", "junit_family=xunit1"]
    pytest.append("--continue-on-collection-errors")
    variables = {
        "PYTEST_ADDOPTS": f"{os.environ.get('PYTEST_ADDOPTS', '')} {shlex.join(pytest)}",
        "NODE_OPTIONS": f'{os.environ.get("NODE_OPTIONS", "")} --require "{preload}"',
        "GOVERNED_REPORTS": str(scratch),
    }
    if not (direct := _DIRECT.match(command)):
        return command, variables
    rest = command[direct.end() :]
    if direct[1]:
        return command if " -C" in rest else f"{direct[0]} -json{rest}", variables
    # cargo has no stable report. It must name each test, and go on after a target that fails.
    rest = re.sub(r" (?:-q|--quiet|--no-fail-fast)(?= |$)", "", rest)
    return f"{direct[0]} --no-fail-fast{rest}", variables


def read_reports(scratch: Path, root: Path) -> list[list[Case]]:
    """The cases of each runner that wrote a whole report."""
    reports = []
    for path in sorted((*scratch.glob("*.xml"), *scratch.glob("*.json"))):
        try:
            cases = _junit(path) if path.suffix == ".xml" else _jest(path, root)
            reports.append(list(cases))
        except (ElementTree.ParseError, ValueError, LookupError):
            continue
    return reports


def read_go_events(stdout: str) -> tuple[list[Case], str]:
    """From `go test -json`: the cases, and what plain `go test` would have printed of failures."""
    events = list(_go_events(stdout))
    ends = {
        "::".join(filter(None, (each.get("Package"), each.get("Test")))): outcome
        for each in sorted(events, key=lambda each: each["Action"] == "fail")
        if (outcome := _GO_OUTCOMES.get(each["Action"]))
    }
    explained = {test.partition("::")[0] for test in ends if "::" in test and ends[test] == FAILED}
    cases = [
        Case(test, outcome)
        for test, outcome in ends.items()
        if "::" in test or (outcome == FAILED and test not in explained)
    ]
    shown = (
        each.get("Output", "")
        for each in events
        if ends.get(f"{each.get('Package')}::{each.get('Test')}", FAILED) == FAILED
    )
    return cases, "".join(shown)


def numbered(ids: Iterable[str]) -> set[str]:
    """Tests can share an id, so a second failure under it is `id[2]`."""
    twins = Counter(ids).items()
    return {
        name if n == 1 else f"{name}[{n}]" for name, count in twins for n in range(1, count + 1)
    }


def _go_events(stdout: str) -> Iterator[dict[str, Any]]:
    for line in stdout.splitlines():
        try:
            if line.startswith("{") and "Action" in (event := json.loads(line)):
                yield event
        except (ValueError, RecursionError):
            continue


def _jest(path: Path, root: Path) -> Iterator[Case]:
    """vitest writes the same format. A file that fails outside its tests stands for itself."""
    for file in json.loads(path.read_bytes())["testResults"]:
        name, tests = os.path.relpath(file["name"], root), file["assertionResults"]
        for test in tests:
            titles = filter(None, (name, *test["ancestorTitles"], test["title"]))
            outcome = test["status"] if test["status"] in (PASSED, FAILED) else SKIPPED
            yield Case("::".join(titles), outcome)
        if file["status"] == FAILED and all(test["status"] != FAILED for test in tests):
            yield Case(name, FAILED)


def _junit(path: Path) -> Iterator[Case]:
    """A test that also fails in its teardown is listed twice."""
    found: dict[str, list[ElementTree.Element]] = {}
    for case in ElementTree.parse(path).iter("testcase"):
        found.setdefault(_pytest_id(case), []).extend(case)
    for test, parts in found.items():
        if faults := [part for part in parts if part.tag in ("failure", "error")]:
            words = faults[-1].get("message", "")[:300].partition("\n")[0].split()
            yield Case(test, FAILED, " ".join(word for word in words if not _VARYING.search(word)))
        else:
            yield Case(test, SKIPPED if any(part.tag == "skipped" for part in parts) else PASSED)


def _pytest_id(case: ElementTree.Element) -> str:
    """pytest's own `file::Class::test`; a file that cannot be imported stands for itself."""
    file, owner = case.get("file", ""), case.get("classname", "")
    if not owner:
        return file or case.get("name", "")
    module = file.removesuffix(".py").replace("/", ".")
    classes = owner.removeprefix(module).split(".")
    return "::".join(filter(None, [file, *classes, case.get("name", "")]))
