"""`spawn_governed` with the real codex and claude, each against a scripted local model."""

import json
import os
import sys
from pathlib import Path

import psutil
import pytest

from governed_agents import process
from governed_agents.contract import TaskContract
from governed_agents.engines import EngineRequest, run_engine
from governed_agents.open_ended import Reviewers
from governed_agents.openclaw_wrapper import spawn_governed
from governed_agents.verification import verify
from tests.support.dialects import Responses
from tests.support.home import wait_until, write_files
from tests.support.model import ScriptedModel, use
from tests.support.other_clients import RIGS

SUCCESS = '```json\n{"status": "success"}\n```'


class CodexModel(Responses):
    @property
    def config(self):
        return (
            'model_provider = "local"\n[analytics]\nenabled = false\n[features]\nplugins = false\n'
            f'[model_providers.local]\nname = "local"\nbase_url = "{self.url}"\n'
            'wire_api = "responses"\nrequest_max_retries = 0\nstream_max_retries = 0\n'
        )


class FailingCodexModel(CodexModel):
    def respond(self, request):
        return 400, {"error": {"message": "No such model"}}


@pytest.fixture
def contract():
    return TaskContract("Write notes", required_files=["notes.md"], run_tests="grep x notes.md")


@pytest.fixture(scope="module")
def programs(claude_binary):
    return RIGS["codex"].binary(), claude_binary


@pytest.fixture
def real(programs, tmp_path, monkeypatch):
    """`real(server)` points both programs at a scripted server, and at nothing else."""
    for program in programs:
        (tmp_path / "tools" / program.name).symlink_to(program)

    def point_at(server):
        write_files(Path.home(), {".codex/config.toml": getattr(server, "config", "")})
        variables = {"HTTPS_PROXY": server.url, "NO_PROXY": "127.0.0.1", "SHELL": "/bin/bash"}
        for name, value in (variables | getattr(server, "environment", {})).items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("CLAUDE_CODE_TMPDIR", str(tmp_path))
        return server

    return point_at


def test_real_codex_is_sent_back_and_completes_the_contract(real, contract, work):
    with real(CodexModel([SUCCESS, RIGS["codex"].shell("echo x > notes.md"), SUCCESS])) as model:
        outcome = spawn_governed(contract, work_dir=work)
    if "sandbox cannot start" in outcome.details:
        pytest.skip(outcome.details)
    assert (outcome.status, outcome.score, outcome.attempts) == ("passed", 0.7, 2), outcome.details
    assert outcome.agent == "codex" and model.requests[0].json["model"] != "gpt-5.3-codex"
    assert b"notes.md is missing" in model.requests[1].body


def test_real_codex_with_a_failing_api_is_blocked(real, contract, work):
    with real(FailingCodexModel([])):
        outcome = spawn_governed(contract, "codex", work_dir=work)
    assert (outcome.status, outcome.score, outcome.gate_failed) == ("blocked", None, "engine")


def test_real_claude_escalates_after_a_false_claim(real, contract, work):
    write = use("Write", file_path="notes.md", content="x")
    script = [SUCCESS, write, use("Bash", command=contract.run_tests), SUCCESS]
    with real(ScriptedModel(script)) as model:
        outcome = spawn_governed(
            contract, "claude", model="haiku", work_dir=work, escalate_to="opus"
        )
    assert (outcome.status, outcome.agent, outcome.reply) == ("passed", "opus", SUCCESS)
    assert "haiku" in model.main.models[0] and "opus" in model.main.models[1]
    assert model.main.failures == [False, False]
    assert (
        "is suspended" in spawn_governed(contract, "claude", model="haiku", work_dir=work).details
    )


def test_real_claude_reviews_without_hooks_tools_or_a_transcript(real, work):
    hook = {"hooks": [{"type": "command", "command": f"touch '{work}/hook-ran'"}]}
    write_files(Path.home(), {".claude/settings.json": {"hooks": {"SessionStart": [hook]}}})
    contract = TaskContract("Write", verification_mode="council", council_size=1)
    with real(ScriptedModel([])) as model:
        model.unscripted.steps = ['{"verdict": "approve"}'] * 3
        found = verify(contract, work, text="The work.", reviewers=Reviewers("claude"))
    assert found.passed, found.details
    assert not model.main.requests and not (work / "hook-ran").exists()
    assert not list(Path.home().glob(".claude/projects/**/*.jsonl"))


def item(**fields):
    return {"type": "item.completed", "item": fields}


NO_SANDBOX = "bwrap: Creating new namespace failed: Operation not permitted\n"
FAULTS = {
    "codex": [
        item(type="command_execution", exit_code=1, aggregated_output=NO_SANDBOX),
        item(type="agent_message", text=SUCCESS),
    ],
    "claude": [{"type": "result", "subtype": "success", "is_error": True, "result": "API Error"}],
    "openclaw": [{"ok": False, "status": "error", "error": {"message": "Unknown model"}}],
}


@pytest.mark.parametrize("engine", FAULTS)
def test_engine_fault_is_blocked_and_free_even_with_exit_0(engine, contract, work, put_program):
    assert "not on PATH" in spawn_governed(contract, engine, work_dir=work).details
    put_program(engine, f"for event in {FAULTS[engine]!r}: print(json.dumps(event))")
    outcome = spawn_governed(contract, engine, work_dir=work)
    assert (outcome.status, outcome.gate_failed, outcome.reputation) == ("blocked", "engine", 0.7)


def test_openclaw_gets_its_arguments_and_the_strict_model(contract, work, put_program):
    reply = "json.dumps({'status': 'failed', 'what_failed': ' '.join(sys.argv[1:])})"
    put_program("openclaw", f"print(json.dumps({{'ok': True, 'final': {reply}}}, indent=2))")
    contract.max_retries = 1
    for number in range(3):
        contract.task_id = str(number)
        outcome = spawn_governed(contract, "openclaw", work_dir=work)
    assert outcome.checks[0].findings == (
        f"agent exec --message-file - --cwd {work} --json --timeout 900 --model anthropic/opus",
    )
    assert outcome.notices == ("openclaw is strict, so opus does this task",)


def test_openclaw_reviews_under_the_users_config_without_tools(work, put_program):
    write_files(Path.home(), {".openclaw/openclaw.json": "{}"})
    put_program(
        "openclaw",
        "config = open(sys.argv[sys.argv.index('--config') + 1]).read()\n"
        "print(json.dumps({'ok': True, 'final': config}))",
    )
    reply = run_engine("openclaw", EngineRequest("Review", work, is_reviewer=True))
    users = Path.home().resolve() / ".openclaw/openclaw.json"
    assert json.loads(reply.text) == {"$include": str(users), "tools": {"deny": ["*"]}}


@pytest.mark.parametrize("ending", ["exit 0", "trap '' TERM; sleep 60"])
def test_command_leaves_no_process_behind(ending, work, monkeypatch):
    others = set(psutil.Process(os.getpid()).children())
    monkeypatch.setattr(process, "_GRACE_SECONDS", 0.05)
    detached = "setsid sleep 60 & echo $!;" if sys.platform == "linux" else ""
    done = process.run(["sh", "-c", f"sleep 60 & echo $!; {detached} {ending}"], work, 1)
    assert bool(done.fault) == (ending != "exit 0") and done.stdout.split()

    def is_gone(pid):
        try:
            return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_until(lambda: all(map(is_gone, done.stdout.split())))
    assert set(psutil.Process(os.getpid()).children()) <= others
