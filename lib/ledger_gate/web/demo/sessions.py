"""A month of scripted sessions. The real pipeline judges each call, and nothing is run."""

import json
import os
import random
import subprocess
import time
import uuid
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ledger_gate import pipeline
from ledger_gate.base.files import Json, write_atomically
from ledger_gate.base.paths import folders
from ledger_gate.clients.claude import wire
from ledger_gate.config import switches
from ledger_gate.config.settings import config
from ledger_gate.config.switch_table import SWITCHES
from ledger_gate.core.context import Call
from ledger_gate.core.events import HookEnvironment, Identity, Kind
from ledger_gate.core.verdicts import Verdict
from ledger_gate.guard.policy import POLICY
from ledger_gate.store import journal, local

SCRIPT = json.loads(Path(__file__).with_name("script.json").read_bytes())

SAMPLE = Identity("sample")
_HOUR = 3600
_SECONDS_A_CALL = 18
_SESSIONS_BY_HOURS_AGO = (1, 2, 3, 3, 2, 2, 1, 2, 3, 2, 1, 1, 0, 0, 0, 0, 1, 1, 2, 2, 3, 2, 1)
_CITED = '```json cited\n[{"path": "src/invoices.py", "start_line": 1, "end_line": 3}]\n```'


def make_repos(folder: Path) -> list[Path]:
    repos = [folder / name for name in SCRIPT["repos"]]
    environment = {"PATH": os.environ.get("PATH", os.defpath), "GIT_CONFIG_GLOBAL": os.devnull}
    git = ["git", "-c", "user.name=Sample", "-c", "user.email=sample@example.com"]
    for repo in repos:
        for name, text in SCRIPT["files"].items():
            (repo / name).parent.mkdir(parents=True, exist_ok=True)
            (repo / name).write_text(text)
        for step in (["init", "-qb", "main"], ["add", "."], ["commit", "-qm", "Start"]):
            subprocess.run([*git, *step], cwd=repo, env=environment, check=True)
    return repos


def play(repos: list[Path], chance: random.Random) -> None:
    def add_own(policy: Json) -> None:
        policy["blockedActions"].append(SCRIPT["rule"])
        policy["lenses"].append(SCRIPT["lens"])

    switches.turn(SWITCHES, True, SAMPLE.developer)
    POLICY.update(add_own, author=SAMPLE.developer)
    ages = [day * 24 + chance.uniform(0, 9) for day in range(1, 30) for _ in range(1 + day % 3)]
    for hours, sessions in enumerate(_SESSIONS_BY_HOURS_AGO):
        ages += [hours + chance.random() * 0.6 for _ in range(sessions)]
    for number, age in enumerate(sorted(ages, reverse=True), start=-len(ages)):
        session_id = str(uuid.UUID(int=chance.getrandbits(128)))
        agent = _Agent(chance.choice(repos), session_id, chance, bypass=number % 11 == 7)
        agent.prompt()
        if number % 3 == 2:
            agent.work(8)
            for _ in range(chance.randint(1, 2)):
                agent.subagent().work(chance.randint(6, 12))
        agent.work(4 if agent.bypass else chance.randint(14, 30))
        _move_back(age * _HOUR)
    _write_transcript(session_id)


class _Agent:
    def __init__(
        self, repo: Path, session_id: str, chance: random.Random, bypass: bool, agent_id: str = ""
    ) -> None:
        self.repo, self.session_id, self.agent_id = repo, session_id, agent_id
        self.chance, self.bypass = chance, bypass

    def prompt(self) -> None:
        self._send(Kind.PROMPT, prompt=self.chance.choice(SCRIPT["prompts"]))
        if self.chance.random() < 0.7 and not self.bypass:
            self._consult()

    def subagent(self) -> "_Agent":
        agent_id = f"a{self.chance.getrandbits(64):016x}"
        helper = _Agent(self.repo, self.session_id, self.chance, self.bypass, agent_id)
        helper._send(Kind.SUBAGENT_START, agent_type="general-purpose")
        return helper

    def work(self, calls: int) -> None:
        for _ in range(calls):
            tool, given = self._next_call()
            verdict = self._send(Kind.BEFORE_TOOL, tool_name=tool, tool_input=given)
            if verdict.rule in ("never-consulted", "calls-spent") or self.chance.random() < 0.04:
                self._consult()

    def _next_call(self) -> tuple[str, Json]:
        choose, draw = self.chance.choice, self.chance.random()
        if draw < 0.045:
            return "Bash", {"command": choose(SCRIPT["riskyCommands"])}
        if draw < 0.3:
            return "Bash", {"command": choose(SCRIPT["commands"])}
        if draw < 0.4:
            return "Grep", {"pattern": choose(("total_due", "export_invoices", "TODO"))}
        path = self.repo / choose(list(SCRIPT["files"]))
        return "Read" if draw < 0.78 else "Edit", {"file_path": str(path)}

    def _consult(self) -> None:
        self._send(
            Kind.AFTER_TOOL,
            tool_name=config().gate.query_tool,
            tool_input={"query": self.chance.choice(SCRIPT["queries"])},
            tool_response=_CITED,
            mcp_server={"source": "user"},
        )

    def _send(self, kind: Kind, **fields: Any) -> Verdict:
        common = {"session_id": self.session_id, "agent_id": self.agent_id, "cwd": str(self.repo)}
        event = wire.parse(json.dumps(common | fields).encode(), (kind,))
        environment = HookEnvironment(bypass="1" * self.bypass, project_dir=str(self.repo))
        return pipeline.decide(
            event, Call(journal.new_call_id(), "entrypoint", environment, SAMPLE)
        )


def _write_transcript(session_id: str) -> None:
    """Health counts prompts from the client's transcripts."""
    message = {"role": "user", "content": SCRIPT["prompts"][0]}
    line = {"type": "user", "timestamp": datetime.now(UTC).isoformat(), "message": message}
    path = folders().client.config / "projects" / "sample" / f"{session_id}.jsonl"
    write_atomically(path, f"{json.dumps(line)}\n".encode())


def _move_back(seconds: float) -> None:
    """Spread the rows that were just recorded over a session that ended so long ago."""
    local.database().run(
        "UPDATE decisions SET at = :end - ((SELECT max(id) FROM decisions) - id) * :pace "
        "+ id * 7 % 13 WHERE at > :recent",
        {"end": time.time() - seconds - 120, "pace": _SECONDS_A_CALL, "recent": time.time() - 100},
    )
