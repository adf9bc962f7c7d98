"""Finding a project's test command, and reading its runner's structured report."""

import json

import pytest

from governed_agents.contract import TaskContract
from governed_agents.discovery import find_test_commands
from governed_agents.verification import verify
from tests.support.home import write_files

# Like jest, it writes its report only where an option says.
JEST = """#!/usr/bin/env node
const file = process.argv.find((word) => word.startsWith('--outputFile=')).split('=')[1];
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
def test_jest_reports_from_inside_a_script(name, status, work):
    write_files(work, {"jest": JEST, "run.sh": "node jest"})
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
