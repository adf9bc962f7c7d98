import sqlite3
import subprocess
import sys

import pytest

from governed_agents.contract import TaskContract
from governed_agents.orchestrator import AgentSuspendedException, GovernedOrchestrator
from governed_agents.reputation import ReputationError, ReputationStore
from governed_agents.scoring import Level


@pytest.fixture
def task(work):
    def make(model="haiku"):
        return GovernedOrchestrator(TaskContract("Write", required_files=["a.md"]), model, work)

    return make


def test_each_threshold_belongs_to_the_level_below():
    assert [Level.of(value) for value in (0.81, 0.8, 0.6, 0.4, 0.2, -1)] == [*Level, "suspended"]


def test_one_false_claim_suspends_and_work_earns_the_way_back(task, work):
    outcome = task().record_success()
    assert (outcome.score_override, outcome.gate_failed, outcome.reputation) == (-1, "files", 0.19)
    with pytest.raises(AgentSuspendedException, match="allow_suspended"):
        task().spawn_task()
    let_through = task()
    assert "Checkpoints are required" in let_through.spawn_task(allow_suspended=True)
    (work / "a.md").write_text("x")
    outcome = let_through.record_success()
    assert (outcome.model, outcome.reputation, outcome.level) == ("opus", 0.433, "supervised")


@pytest.mark.parametrize(("model", "runs_on"), [("sonnet", "opus"), ("fable", "fable")])
def test_strict_never_picks_a_weaker_model(task, model, runs_on):
    for _ in range(2):
        task(model).record_failure("too hard")
    strict = task(model)
    strict.spawn_task()
    assert (strict.level, strict.model) == ("strict", runs_on)
    assert bool(strict.notices) == (model != runs_on)


def test_first_score_is_final(task):
    once = task()
    once.record_success()
    again = once.record_blocked("no key")
    assert (again.score, again.reputation) == (-1, 0.19) and "already scored" in again.notices[0]
    assert len(ReputationStore().history()) == 1


@pytest.mark.parametrize(
    ("replies", "score"),
    [
        (["Done.", "Here."], -1.0),
        (["Done.", '{"status": "blocked", "what_i_need": "a key"}'], 0.0),
        (["Here.", '{"status": "blocked", "what_i_need": "a key"}'], 0.5),
        (['{"status": "failed"} and later {"status": "success"}'], -1.0),
        (["Done: 12 passed, 0 failed, no blockers."], -1.0),
    ],
)
def test_a_false_claim_is_not_washed_out_by_what_follows(task, replies, score):
    attempts = task()
    for reply in replies:
        attempts.check(reply)
    assert attempts.finish().score == score


def test_contract_is_frozen_when_work_starts(work):
    contract = TaskContract("Write", required_files=["a.md"])
    task = GovernedOrchestrator(contract, "haiku", work)
    contract.required_files[0] = task.contract.required_files[0] = "b.md"
    (work / "b.md").write_text("x")
    assert "a.md is missing" in task.record_success().details


def test_concurrent_writers_lose_nothing_and_score_a_task_once():
    script = (
        "import sys; from governed_agents.reputation import ReputationStore\n"
        "for task in ['shared', *(sys.argv[1] + str(n) for n in range(5))]:\n"
        "    ReputationStore().record("
        "'a', task, model='', objective='', status='failed', score=0.0, evidence={})"
    )
    writers = [subprocess.Popen([sys.executable, "-c", script, name]) for name in "abcdef"]
    assert [writer.wait() for writer in writers] == [0] * 6
    store = ReputationStore()
    assert len(store.history("a")) == 31
    assert store.reputation("a") == pytest.approx(0.7**32)
    assert store.path.stat().st_mode & 0o777 == 0o600


def test_store_of_a_newer_version_is_left_alone(task):
    task().record_failure()
    database = sqlite3.connect(ReputationStore().path)
    database.execute("PRAGMA user_version = 99")
    database.close()
    with pytest.raises(ReputationError, match="newer version"):
        task().record_failure()
