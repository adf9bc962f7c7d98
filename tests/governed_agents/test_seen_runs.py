"""Which earlier runs excuse a failure."""

import pytest

from governed_agents.contract import TaskContract
from governed_agents.orchestrator import GovernedOrchestrator
from tests.support.home import make_project

RUNNER = """
failing = open('state').read().split()
print('1..2\\nok 1 fine')
print('not ok 2 legacy' if 'red' in failing else 'ok 2 legacy')
sys.exit('red' in failing)
"""
# `look` runs the tests and changes nothing; `start` begins the task; `try` is an attempt at it.
STORIES = {
    "red look start red try": "passed",
    "red look start red try red try": "passed",
    "red look start red try start red try": "passed",
    "red start red try": "blocked",
    "red start red try red try": "blocked",
    "red start look red try": "blocked",
    "green start red try start red try": "blocked",
    "green start red try look start red try": "blocked",
    "green look start red try start red try": "failed",
    "red look green look start red try": "failed",
    "red look start green try red try": "blocked",
    "red look green start red try": "blocked",
    "red look green start red try start red try": "blocked",
    "green look red start red try": "blocked",
    "green commit red look commit notes start red try": "passed",
    "red commit look green commit start red try": "blocked",
    "red commit look green start red try": "blocked",
}


@pytest.mark.parametrize("story", STORIES)
def test_only_a_run_from_before_the_work_excuses(story, work, put_program):
    put_program("runner", RUNNER)
    (work / "a.test.js").write_text("test('fine', () => assert.ok(f()));")
    for number, step in enumerate(story.split()):
        if step == "look":
            GovernedOrchestrator(TaskContract("Look", run_tests="runner"), "other", work).check()
        elif step == "start":
            contract = TaskContract("Write", run_tests="runner", must_pass=["fine"])
            task = GovernedOrchestrator(contract, "worker", work)
        elif step == "try":
            found = task.check()
        elif step == "commit":
            make_project(work, {})
        elif step == "notes":
            (work / "notes.md").write_text("Prose changes no result.")
        else:
            (work / "state").write_text(f"{step} {number}")
    assert found.status == STORIES[story], found.details


def test_record_holds_no_command_parameter_or_message(work, tmp_path):
    test = "import pytest\n@pytest.mark.parametrize('a', ['CANARY'])\ndef test_a(a): assert not a\n"
    (work / "test_a.py").write_text(test)
    GovernedOrchestrator(TaskContract("CANARY", run_tests="A=CANARY pytest"), "w", work).check()
    (record,) = tmp_path.rglob("seen-runs.db")
    assert b"test_a.py::test_a" in record.read_bytes() and b"CANARY" not in record.read_bytes()
    assert record.stat().st_mode & 0o077 == 0
