"""Finding a project's test command, and reading its runner's structured report."""

import json

import pytest

from governed_agents.contract import TaskContract
from governed_agents.discovery import find_test_commands
from governed_agents.verification import verify
from tests.support.home import write_files

# Like jest, it writes its report only where an option says.
JEST = """#!/usr/bin/env node
const file = process.argv.find((word) => word.startsWith('--outputFile')).split('=')[1];
const assertionResults = [{ancestorTitles: ['calc'], title: 'adds', status: 'passed'}];
const testResults = [{name: process.cwd() + '/a.test.js', status: 'passed', assertionResults}];
require('fs').writeFileSync(file, JSON.stringify({testResults}));
"""


@pytest.mark.parametrize(
    ("files", "commands"),
    [
        ({"README.md": ""}, []),
        ({"tests/test_a.py": "", ".venv/bin/python": ""}, [".venv/bin/python -m pytest -q"]),
        ({"test_a.py": "", "uv.lock": "", "venv/bin/python": ""}, ["venv/bin/python -m pytest -q"]),
        ({"test_a.py": "", "uv.lock": ""}, ["python3 -m pytest -q"]),
        ({"test_a.py": "", "poetry.lock": ""}, ["poetry run python -m pytest -q"]),
        ({"tests/test_a.py": "import unittest"}, ["python3 -m unittest discover tests"]),
        ({"package.json": '\ufeff{"scripts": {"test": "jest"}}', "yarn.lock": ""}, ["yarn test"]),
        ({"package.json": '{"workspaces": ["a"]}'}, ["npm test --workspaces --if-present"]),
        ({"package.json": "[", "go.mod": "", "Makefile": "test:"}, ["go test ./..."]),
    ],
)
def test_command_is_found(files, commands, work, put_program, monkeypatch):
    put_program("poetry", "")
    monkeypatch.setenv("PATH", str(work.with_name("tools")))  # which has no uv
    write_files(work, files)
    assert find_test_commands(work) == commands


@pytest.mark.parametrize(("name", "status"), [("calc::adds", "passed"), ("divides", "failed")])
@pytest.mark.parametrize("runner", ["jest", "vitest"])
def test_jest_reports_from_inside_a_script(runner, name, status, work):
    write_files(work, {runner: JEST, "run.sh": f"node {runner}"})
    contract = TaskContract("Look", run_tests="sh run.sh", must_pass=[name])
    assert verify(contract, work).status == status


@pytest.mark.parametrize(("known", "status"), [("a", "failed"), ("ab", "passed")])
def test_go_failures_are_told_apart_by_package(known, status, work, put_program):
    events = [
        {"Action": action, "Package": package, "Test": "TestNew", "Output": "no\n"}
        for package in "ab"
        for action in ("output", "fail")
    ]
    lines = "\n".join(map(json.dumps, events))
    put_program("go", f"assert '-json' in sys.argv; print({lines!r}); sys.exit(1)")
    failures = [f"{package}::TestNew" for package in known]
    contract = TaskContract("Look", run_tests="go test ./...", known_failures=failures)
    assert verify(contract, work).status == status


@pytest.mark.parametrize(("name", "status"), [("TestNew", "passed"), ("TestGone", "failed")])
def test_a_go_test_that_must_pass_must_exist(name, status, work, put_program):
    passed = {"Action": "pass", "Package": "a", "Test": "TestNew"}
    summary = {"Action": "output", "Package": "a", "Output": "ok  \ta\t0.1s\n"}
    put_program("go", f"print(json.dumps({passed})); print(json.dumps({summary}))")
    contract = TaskContract("Look", run_tests="go test ./...", must_pass=[name])
    assert verify(contract, work).status == status


def test_cargo_names_each_test_and_goes_on_after_an_old_failure(work, put_program):
    target = "test {} ... FAILED\ntest result: FAILED. 1 passed; 1 failed; 0 ignored"
    put_program(
        "cargo",
        "names = ['old', 'new'] if '--no-fail-fast' in sys.argv else ['old']\n"
        f"print(*map({target!r}.format, [] if '-q' in sys.argv else names), sep='\\n')\n"
        "sys.exit(101)",
    )
    found = verify(TaskContract("Look", run_tests="cargo test -q", known_failures=["old"]), work)
    assert found.status == "failed" and "new fails" in found.details
