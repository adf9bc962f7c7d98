"""A month of scripted sessions. The real pipeline judges each call, and nothing is run."""

import json
import os
import random
import subprocess
import time
import uuid
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from ledger_gate import pipeline
from ledger_gate.base.files import Json
from ledger_gate.base.identity import Identity
from ledger_gate.clients import calls, samples
from ledger_gate.clients.registry import DEFAULT
from ledger_gate.config import switches
from ledger_gate.config.settings import config
from ledger_gate.config.switch_table import SWITCHES
from ledger_gate.core.actions import Mcp
from ledger_gate.core.context import Call
from ledger_gate.core.events import Event, HookEnvironment, Kind, Result
from ledger_gate.core.verdicts import Decision, Verdict
from ledger_gate.guard.policy import POLICY
from ledger_gate.store import journal, local
from ledger_gate.undo import undoing

SCRIPT = json.loads(Path(__file__).with_name("script.json").read_bytes())

SAMPLE = Identity("sample")
_HOUR = 3600
_WEIGHTS = [call["weight"] for call in SCRIPT["calls"]]
_SECONDS_A_CALL = 18
_SESSIONS_BY_HOURS_AGO = (1, 2, 3, 3, 2, 2, 1, 2, 3, 2, 1, 1, 0, 0, 0, 0, 1, 1, 2, 2, 3, 2, 1)
_FINISHED_SESSIONS = 7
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
        if number >= -_FINISHED_SESSIONS:
            agent.finish(claims_early=number % 3 == 0)
        _move_back(age * _HOUR)
    undoing.undo(undoing.Request(folder=str(agent.repo)), lambda _plan: True)
    samples.write_transcript(session_id, SCRIPT["prompts"][0])  # where health counts prompts


class _Agent(Struct):
    repo: Path
    session_id: str
    chance: random.Random
    bypass: bool
    agent_id: str = ""

    def prompt(self) -> None:
        typed = self.chance.choice(SCRIPT["prompts"])
        self._send(Event(kind=Kind.PROMPT, client=DEFAULT, prompt=typed, typed_by_person=True))
        if self.chance.random() < 0.7 and not self.bypass:
            self._consult()

    def subagent(self) -> "_Agent":
        helper = replace(self, agent_id=f"a{self.chance.getrandbits(64):016x}")
        helper._send(Event(kind=Kind.SUBAGENT_START, client=DEFAULT, agent_type="general-purpose"))
        return helper

    def work(self, count: int) -> None:
        for _ in range(count):
            (call,) = self.chance.choices(SCRIPT["calls"], _WEIGHTS)
            text = self.chance.choice(call["texts"]).format(repo=self.repo)
            verdict = self._send(event := self._call(call["tool"], text))
            if verdict.decision is Decision.ASK and self.chance.random() < 0.6:
                self._send(replace(event, kind=Kind.AFTER_TOOL))  # the person agreed
            if verdict.rule in ("never-consulted", "calls-spent") or self.chance.random() < 0.04:
                self._consult()

    def finish(self, *, claims_early: bool) -> None:
        """Really edit a file, and say that the tests pass. Their output is scripted."""
        path = self.repo / "src" / self.chance.choice(("invoices.py", "export.py", "sessions.py"))
        claim = Event(kind=Kind.STOP, client=DEFAULT, last_message="Done. All tests pass.")
        self.prompt()
        self._consult()
        self._send(edit := self._call(SCRIPT["finish"]["edit"], str(path)))
        path.write_text(f"{path.read_text()}BATCH_SIZE = {self.chance.randrange(1000)}\n")
        self._send(replace(edit, kind=Kind.AFTER_TOOL))
        if claims_early:
            self._send(claim)
        self._send(tests := self._call(SCRIPT["finish"]["shell"], "pytest -q"))
        self._send(replace(tests, kind=Kind.AFTER_TOOL, result=Result("1 passed in 0.02s", 0)))
        self._send(claim)

    def _consult(self) -> None:
        asked = self._call(config().gate.query_tool, self.chance.choice(SCRIPT["queries"]))
        assert isinstance(asked.action, Mcp)
        action = replace(asked.action, source="user")
        self._send(replace(asked, kind=Kind.AFTER_TOOL, action=action, result=Result(_CITED)))

    def _call(self, tool: str, text: str) -> Event:
        return calls.tool_event(tool, {calls.main_field(tool): text}, str(self.repo))

    def _send(self, event: Event) -> Verdict:
        cwd = str(self.repo)
        event = replace(event, session_id=self.session_id, agent_id=self.agent_id, cwd=cwd)
        environment = HookEnvironment(bypass="1" * self.bypass, project_dir=cwd)
        return pipeline.decide(
            event, Call(journal.new_call_id(), "entrypoint", environment, SAMPLE)
        )


def _move_back(seconds: float) -> None:
    """Spread the rows that were just recorded over a session that ended so long ago."""
    local.database().run(
        "UPDATE decisions SET at = :end - ((SELECT max(id) FROM decisions) - id) * :pace "
        "+ id * 7 % 13 WHERE at > :recent",
        {"end": time.time() - seconds - 120, "pace": _SECONDS_A_CALL, "recent": time.time() - 100},
    )
    local.database().run("UPDATE stops SET at = (SELECT at FROM decisions WHERE id = stops.id)")
