"""Sample work: to-dos, and contracts that the real gates check."""

import random
from itertools import cycle
from pathlib import Path

from governed_agents.contract import TaskContract
from governed_agents.outcome import judge, settle
from governed_agents.report import Claim, Report
from governed_agents.runs import RunContext, validate_required_deliverables
from governed_agents.runs.config import Deliverable, RunConfig
from governed_agents.runs.context import RECORD_VERSION, now
from governed_agents.runs.state import new_run, write_state
from governed_agents.verification import verify
from ledger_gate.store import local
from ledger_gate.verify import records
from ledger_gate.web.demo.sessions import SCRIPT
from ledger_gate.web.routes import todos

_SOUND, _BROKEN = "def done():\n    return True\n", "def done(:\n"
# What each agent hands in, task by task: sound work, an honest blocker, or broken code.
_HISTORIES = {
    "general-purpose:opus": "ssbsssss",
    "test-writer:sonnet": "sxsssbss",
    "general-purpose:haiku": "sbssbsx",
}
_RUNS = {"Summarise last week's failed payments": True, "Draft the release notes for 4.2": False}


def verify_tasks(repos: list[Path], chance: random.Random) -> None:
    for turn in range(max(map(len, _HISTORIES.values()))):
        for repo, (name, history) in zip(repos, _HISTORIES.items(), strict=True):
            if turn < len(history):
                _hand_in(repo, name, chance.choice(SCRIPT["objectives"]), history[turn])


def note_todos(repos: list[Path]) -> None:
    for number, (task, repo) in enumerate(zip(SCRIPT["prompts"], cycle(repos))):
        todos.keep(local.database(), todos.Draft(task, str(repo), done=number % 4 == 3))


def finish_runs(folder: Path) -> None:
    for task, delivers in _RUNS.items():
        with new_run(folder) as run:
            if delivers:
                (run.deliverables / "report.md").write_text("# Sample report\n")
            config = RunConfig(task, deliverables=(Deliverable("report.md"),))
            result = validate_required_deliverables(RunContext(run.path, config))
            place = {"version": RECORD_VERSION, "id": run.path.name, "path": str(run.path)}
            ending = {"state": "finished", "status": result.status, "started_at": now()}
            found = {"results": [result.to_dict()], "refusals": [], "cost_usd": None}
            write_state(run, place | ending | found | {"task": task, "model": "sonnet"})
            records.note_run(run.path)


def _hand_in(repo: Path, name: str, objective: str, work: str) -> None:
    contract = TaskContract(objective, required_files=["src/task.py"])
    (repo / "src/task.py").write_text(_BROKEN if work == "x" else _SOUND)
    report = Report(Claim.SUCCESS)
    if work == "b":
        (repo / "src/task.py").unlink()
        report = Report(Claim.BLOCKED, "The staging database refuses connections.")
    attempt, found = judge(report, lambda: verify(contract, repo, None))
    model = name.partition(":")[2]
    settle(records.subagent_store(), f"{repo}:{name}", model, contract, [attempt], found)
