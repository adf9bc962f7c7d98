"""Contracts, run configs and skills as people save them."""

import pytest

from governed_agents.contract import TaskContract, load_contract
from governed_agents.documents import DocumentError
from governed_agents.runs import RunContext, check_tool_permission, validate_required_deliverables
from governed_agents.runs.skills import load_skill
from tests.support.home import write_files

CLEAN = "objective: Go\nrequired_files: [src/a.py]\nrun_lint: no\ntask_id: 007\n"
BOMB = "a: &a [x, x]\n" + "".join(
    f"{'a' * (n + 1)}: &{'a' * (n + 1)} [*{'a' * n}, *{'a' * n}]\n" for n in range(1, 40)
)


def load(work, content):
    (work / "contract").write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_contract(work / "contract")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff\r\n" + CLEAN.replace("\n", "  \r\n\r\n"),
        "Objective: Go\nRequired-Files: .\\src\\a.py\nRun lint: FALSE\ntask_id: '007'\nrun_tests:",
        '{\n\t"objective": "Go", "required_files": ["src/a.py"], "run_lint": false,'
        ' "task_id": "007"}',
    ],
)
def test_contract_reads_the_same_however_it_is_saved(work, text):
    assert load(work, text) == TaskContract("Go", [], ["src/a.py"], run_lint=False, task_id="007")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "must hold `key: value` pairs"),
        ("required_files: [a]", "`objective` is required"),
        (CLEAN + "run_test: x", "did you mean `run_tests`"),
        (CLEAN + "objective: Stop", "gives `objective` twice"),
        (CLEAN + "OBJECTIVE: Stop", "gives `objective` twice"),
        (CLEAN + "max_retries: 1.5", "whole number"),
        (CLEAN + "timeout_seconds: nan", "must be a number"),
        (CLEAN + "task_type: reserch", "must be one of"),
        (CLEAN + "run_tests: pytest && ruff", "without a shell"),
        (CLEAN + "run_tests: true", "must be a command"),
        (CLEAN + "run_tests: pytest 'a", "not a command"),
        (CLEAN + "constraints:\n- Note: be quick", "quote an entry"),
        (CLEAN + "version: 2", "newer"),
        (CLEAN + "\tx: [", "line 5"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        ("[" * 100_000, "nested too deeply"),
        ("a: " + "[" * 100_000, "nested too deeply"),
        ("#" * 2_000_000, "larger than 1 MB"),
        (BOMB, "not a known field"),
    ],
    ids=lambda value: repr(value[-24:]),
)
def test_bad_contract_names_its_cause(work, content, cause):
    with pytest.raises(DocumentError, match=cause):
        load(work, content)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Just text.", "front matter"),
        ("---\nname: other\ndescription: x\n---\n", "like its folder"),
        ("---\nname: tone\n---\n", "`description` is required"),
        ("---\nname: tone\ndescription: a: b\n---\n", "line 3"),
        ("---\nname: tone\ndescription: x\nStatus: Candidate\n---\n", "is a candidate"),
    ],
)
def test_malformed_skill_names_its_cause(work, text, cause):
    write_files(work, {"tone/SKILL.md": text})
    with pytest.raises(DocumentError, match=cause):
        load_skill(work, "tone")


def test_run_rules_from_python(work):
    config = "\ufeffTask: x\r\ndeliverables: [deliverables/a.md, {path: b.md, allow_empty: yes}]"
    write_files(work, {"config.yaml": config, "deliverables/b.md": ""})
    run = RunContext(work)
    calls = {
        ("Write", "deliverables/a.md"): "passed",
        ("filesystem", "write"): "passed",
        ("Read", "config.yaml"): "passed",
        **dict.fromkeys([("Write", "../a"), ("Write", "run.json"), ("Edit", "a\0")], "blocked"),
        **dict.fromkeys([("filesystem", "delete"), ("shell", "run"), ("Other", "")], "blocked"),
    }
    assert {call: check_tool_permission(*call, run).status for call in calls} == calls
    assert validate_required_deliverables(run).findings == ("a.md is missing",)
    (work / "deliverables/a.md").symlink_to(work / "config.yaml")
    assert validate_required_deliverables(run).status == "blocked"
