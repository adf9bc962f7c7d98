"""Runners that the test machine may lack, played by a script that prints what they print."""

import pytest

from governed_agents.contract import TaskContract
from governed_agents.gates.suite.output import read_output
from governed_agents.orchestrator import GovernedOrchestrator
from tests.support.home import write_files

# The line for one failing test, and the summary.
OUTPUTS = {
    "jest": ("  ● calc \u203a {}", "Tests:       {} failed, 1 passed, 3 total"),
    "vitest": (" FAIL  c.test.js > {}", "      Tests  {} failed | 1 passed (3)"),
    "mocha": ("  1) calc\n       {}:", "  1 passing (4ms)\n  {} failing"),
    "bun": ("(fail) calc > {} [0.10ms]", " 1 pass\n {} fail"),
    "go": ("--- FAIL: Test_{} (0.00s)", "FAIL\tc\t0.00{}s"),
    "cargo": ("test tests::{} ... FAILED", "test result: FAILED. 1 passed; {} failed; 0 ignored"),
    "rspec": ("rspec ./spec/c_spec.rb:8 # {}", "3 examples, {} failures"),
    "minitest": ("  1) Failure:\nC#{} [c.rb:3]:", "3 runs, 3 assertions, {} failures, 0 errors"),
    "phpunit": ("1) CalcTest::{}", "Tests: 3, Assertions: 3, Failures: {}."),
    "maven": ("[ERROR]   CalcTest.{}:12 no", "[ERROR] Tests run: 3, Failures: {}, Errors: 0"),
    "bats": ("not ok 1 {}", "ok 3 takes {}\n1..3"),
}
RUST = "fn add() -> i32 { 1 - 1 }\n#[test]\nfn sum() { assert_eq!(add(), 2); }\n"


@pytest.mark.parametrize("runner", OUTPUTS)
@pytest.mark.parametrize(
    ("edit", "status"),
    [
        (("1 - 1", "1 + 1"), "passed"),
        (("1 - 1", "1 * 1"), "blocked"),
        ((", 2)", ", 0)"), "failed"),
        (("#[test]", "#[should_panic]\n#[test]"), "failed"),
    ],
    ids=["fixed", "still wrong", "expectation changed", "failure expected"],
)
def test_old_failure_is_told_from_the_task(runner, edit, status, work, put_program):
    line, summary = OUTPUTS[runner]
    put_program(
        runner,
        "code = open('lib.rs').read()\n"
        "passes = any(text in code for text in ('1 + 1', ', 0)', 'should_panic'))\n"
        "failing = ['legacy'] + ([] if passes else ['sum'])\n"
        f"lines = [*map({line!r}.format, failing), {summary!r}.format(len(failing))]\n"
        "if passes: lines = ['ok 2 sum', *(line.replace('1 pass', '2 pass') for line in lines)]\n"
        "sys.stdout.buffer.write('\\n'.join(lines).encode()); sys.exit(1)",
    )
    name = "Test_sum" if runner == "go" else "sum"
    write_files(work, {"lib.rs": (source := RUST.replace("sum", name))})
    GovernedOrchestrator(TaskContract("Look", run_tests=runner), "other", work).check()
    task = GovernedOrchestrator(TaskContract("Fix the total", run_tests=runner), "worker", work)
    write_files(work, {"lib.rs": source.replace(*edit)})
    outcome = task.record_success()
    assert outcome.status == status, outcome.details


@pytest.mark.parametrize(
    ("output", "reading"),
    [
        ("== 1 failed, 2 passed, 3 skipped, 4 warnings in 0.1s ==", (3, 1, 3)),
        ("Ran 6 tests in 0.1s\n\nFAILED (failures=1, skipped=2, expected failures=1)", (3, 1, 3)),
        ("# tests 6\n# pass 2\n# fail 1\n# skipped 2\n# todo 1\n1..6", (3, 1, 3)),
        ("Tests:       1 failed, 2 skipped, 1 todo, 2 passed, 6 total", (3, 1, 3)),
        ("6 examples, 1 failure, 3 pending", (3, 1, 3)),
        ("6 runs, 9 assertions, 0 failures, 1 errors, 3 skips", (3, 1, 3)),
        ("Tests: 6, Assertions: 9, Errors: 1, Skipped: 2, Incomplete: 1.", (3, 1, 3)),
        ("OK (2 tests, 9 assertions)\nTests run: 2,  Failures: 1", (4, 1, 0)),
        ("t/a.t (Wstat: 256 (exited 1) Tests: 2 Failed: 1)\nFiles=2, Tests=3,  0 secs", (3, 1, 0)),
        ("1..3\nok 1 a\nnot ok 2 b # TODO\nok 3 c # skip", (1, 0, 2)),
        ("ERROR no connection\nok 1 of them", (None, 0, 0)),
    ],
)
def test_counts_of_executed_failed_and_skipped_tests(output, reading):
    assert read_output(output) == (*reading, frozenset())


@pytest.mark.parametrize(
    "output",
    [
        "No tests found, exiting with code 0",
        "?   \tc\t[no test files]",
        "test result: ok. 0 passed; 0 failed",
        "No tests executed!",
    ],
)
def test_run_of_no_tests_fails(output, work, put_program):
    put_program("runner", f"print({output!r})")
    task = GovernedOrchestrator(TaskContract("Fix", run_tests="runner"), "worker", work)
    assert "ran no test" in task.record_success().details


@pytest.mark.parametrize(
    ("output", "ids"),
    [
        ("--- FAIL: TestNew (0s)\nFAIL\ta\t1s\n--- FAIL: TestNew (0s)\nFAIL\tb\t1s", "TestNew"),
        ("FAIL a\n  ● adds\nFAIL b (5.1 s)\n  ● adds\nTests: 2 failed, 2 total", "adds"),
        ("\u2139 fail 2\ntest at a:1:1\n✖ adds (1ms)\ntest at b:1:1\n✖ adds (1ms)", "adds"),
    ],
)
def test_failures_of_one_name_are_told_apart_by_their_place(output, ids):
    assert read_output(output).failed == {f"a::{ids}", f"b::{ids}"}


@pytest.mark.parametrize("project", ["", "|unit| ", " unit  "])
def test_a_vitest_projects_label_hides_no_name(project):
    output = f" FAIL  {project}a.test.js > adds\n      Tests  1 failed (1)"
    assert read_output(output).failed == {"a.test.js::adds"}
