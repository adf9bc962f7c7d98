"""The package as an OpenClaw skill, used with no library but the standard one."""

import subprocess
import sys

import pytest

from governed_agents import skill
from governed_agents.runs.skills import load_skill
from tests.support.home import write_files

USES = """
import pathlib, sys
sys.path.insert(0, sys.argv[1])
from governed_agents.contract import TaskContract
from governed_agents.orchestrator import GovernedOrchestrator
from governed_agents.openclaw_wrapper import spawn_governed
import governed_agents.runs.runner

coding = TaskContract("Add", required_files=["test_a.py"], run_tests="pytest test_a.py -v")
task = GovernedOrchestrator(coding, model="vendor/model")
pathlib.Path("test_a.py").write_text("def test_a(): assert 1 + 1 == 2")
print(task.record_success().passed)

review = TaskContract(objective="Decide", verification_mode="council", task_type="analysis")
task = GovernedOrchestrator(review, model="vendor/model")
task.generate_council_tasks("# Findings\\n" + "word " * 150 + "\\n# Conclusion\\nGo.")
votes = ['{"verdict": "%s"}' % word for word in ("approve", "approve", "reject")]
print(task.record_council_verdict(votes))

print(spawn_governed(coding, engine="codex53").status)
"""


def test_installed_skill_works_on_the_standard_library(tmp_path, work):
    workspace = tmp_path / "home/.openclaw/workspace"
    assert skill.install() == skill.install() == workspace / "governed_agents"
    assert load_skill(workspace / "skills", "governed-agents").instructions
    command = [sys.executable, "-IS", "-X", "utf8", "-c", USES, workspace]
    lines = subprocess.check_output(command, cwd=work, encoding="utf-8").splitlines()
    assert lines == ["True", "Council: 2/3 approved (score=0.67, PASS ✅)", "blocked"]
    skill.uninstall()
    assert [path.name for path in workspace.rglob("*") if path.is_file()] == ["reputation.db"]


def test_someone_elses_folder_is_left_alone(work):
    write_files(work, {"governed_agents/mine.py": "x"})
    with pytest.raises(FileExistsError):
        skill.install(work)
    skill.uninstall(work)
    assert [path.name for path in work.rglob("*")] == ["governed_agents", "mine.py"]
