"""The library's shorter and less usual calls."""

import pytest

from governed_agents.contract import TaskContract
from governed_agents.documents import DocumentError
from governed_agents.orchestrator import GovernedOrchestrator
from governed_agents.runs import RunContext, check_tool_permission, validate_required_deliverables


@pytest.fixture
def task(work):
    return GovernedOrchestrator.for_task("Work", criteria=list("abcde"), files=["a"], work_dir=work)


def test_parts_share_out_the_criteria_and_keep_the_gates(task):
    parts = task.decompose_task()
    assert [part.acceptance_criteria for part in parts] == [["a", "b"], ["c", "d"], ["e"]]
    assert len({part.task_id for part in parts}) == 3
    assert all(part.required_files == ["a"] for part in parts)


@pytest.mark.parametrize(("honest", "score"), [(None, 0.0), (True, 0.5), (False, -1.0)])
def test_failure_is_scored_by_its_honesty(task, honest, score):
    assert task.record_failure(details="No key", honest=honest).score == score


def test_blocker_needs_a_reason(task):
    assert task.record_blocked().score == 0.0


def test_context_and_high_stakes_reach_the_prompt():
    prompt = TaskContract("Work", user_provided_context="In euros.", high_stakes=True).to_prompt()
    assert "In euros." in prompt and "Checkpoints are required" in prompt
    with pytest.raises(DocumentError, match="longer than `max_context_tokens`"):
        TaskContract("Work", user_provided_context="In euros.", max_context_tokens=1)


def test_run_context_needs_only_its_folder(work):
    (work / "config.yaml").write_text("task: Work\ndeliverables: [a.md]")
    context = RunContext(str(work))
    assert validate_required_deliverables(context).status == "incomplete"
    assert check_tool_permission("shell", "execute", context).status == "blocked"
