"""Runners that the test machine may lack, played by a script that prints what they print."""

import pytest

from governed_agents.contract import TaskContract
from governed_agents.orchestrator import GovernedOrchestrator
from tests.support.home import write_files

# The line for one failing test, and the summary.
OUTPUTS = {
    "jest": ("  ● calc \u203a {}", "Tests:       {} failed, 1 passed, 3 total"),
    "vitest": (" FAIL  c.test.js > {}", "      Tests  {} failed | 1 passed (3)"),
    "mocha": ("  1) calc\n       {}:", "  1 passing (4ms)\n  {} failing"),
    "go": ("--- FAIL: Test_{} (0.00s)", "FAIL\tc\t0.00{}s"),
    "cargo": ("test tests::{} ... FAILED", "test result: FAILED. 1 passed; {} failed; 0 ignored"),
}
RUST = "fn add() -> i32 { 1 - 1 }\n#[test]\nfn sum() { assert_eq!(add(), 2); }\n"


@pytest.mark.parametrize("runner", OUTPUTS)
@pytest.mark.parametrize(
    ("edit", "status"),
    [(("1 - 1", "1 + 1"), "passed"), (("1 - 1", "1 * 1"), "failed"), ((", 2)", ", 0)"), "failed")],
    ids=["fixed", "still wrong", "expectation changed"],
)
def test_old_failure_is_told_from_the_task(runner, edit, status, work, put_program):
    line, summary = OUTPUTS[runner]
    put_program(
        runner,
        "code = open('lib.rs').read()\n"
        "failing = ['legacy'] + ([] if '1 + 1' in code or ', 0)' in code else ['sum'])\n"
        f"lines = [*map({line!r}.format, failing), {summary!r}.format(len(failing))]\n"
        "sys.stdout.buffer.write('\\n'.join(lines).encode()); sys.exit(1)",
    )
    name = "Test_sum" if runner == "go" else "sum"
    write_files(work, {"lib.rs": (source := RUST.replace("sum", name))})
    task = GovernedOrchestrator(TaskContract("Fix the sum", run_tests=runner), "worker", work)
    write_files(work, {"lib.rs": source.replace(*edit)})
    outcome = task.record_success()
    assert outcome.status == status, outcome.details


@pytest.mark.parametrize(
    "output", ["?   \tc\t[no test files]", "test result: ok. 0 passed; 0 failed; 2 ignored"]
)
def test_run_of_no_tests_fails(output, work, put_program):
    put_program("runner", f"print({output!r})")
    task = GovernedOrchestrator(TaskContract("Fix", run_tests="runner"), "worker", work)
    assert "ran no test" in task.record_success().details
