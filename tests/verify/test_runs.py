"""Governed runs through the command and the real client. The numbered tests are the minimums."""

import json
import re
import shutil
import signal
import subprocess
import threading
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest

from governed_agents.runs.config import parse_config
from governed_agents.runs.context import read_records
from governed_agents.runs.state import read_state
from governed_agents.runs.tool_kinds import kind_of
from ledger_gate.clients import registry
from ledger_gate.clients.calls import tool_event
from ledger_gate.core.actions import (
    Bookkeeping,
    Delegate,
    Fetch,
    ReadFiles,
    Search,
    Shell,
    WriteFiles,
)
from tests.support.home import git, wait_until, write_files
from tests.support.model import ScriptedModel, use
from tests.support.tools import CHECKOUT

DEFAULTS = "task: Write the report.\ndeliverables: [report.md]\n"
NO_MEMORY = "memory: {write_mode: off}\n"  # spares the start of a server
BASIC = DEFAULTS + NO_MEMORY
DELIVER = use("Write", file_path="deliverables/report.md", content="The report.\n")
REMEMBER = use("mcp__run-memory__remember", note="Prices are in euros.")


def skill(name, extra=""):
    text = f"---\nname: {name}\ndescription: For reports.\n{extra}---\nSecret of {name}.\n"
    return {f"skills/{name}/SKILL.md": text}


def write(path):
    return use("Write", file_path=str(path), content="changed")


def bash(command):
    return use("Bash", command=command)


@dataclass
class Ran:
    exit_code: int
    state: dict
    model: ScriptedModel

    @property
    def path(self):
        return Path(self.state["path"])

    def text(self, name):
        return (self.path / name).read_text()

    @property
    def called_a_model(self):
        return bool(self.model.main.requests or self.model.unscripted.requests)


@pytest.fixture
def variables(installed, tmp_path, claude_binary):
    """The real client on the PATH, with nothing wired in the user's settings."""
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/claude").symlink_to(claude_binary)
    installed.settings_file.write_text("{}")
    temporary = dict.fromkeys(("TMPDIR", "CLAUDE_CODE_TMPDIR"), str(tmp_path))
    return {"PATH": f"{tmp_path}/bin:/usr/bin:/bin", "SHELL": "/bin/bash"} | temporary


@pytest.fixture
def run(installed, project, variables):
    def run(config, script=(), subagents=None, env=None):
        (project / "config.yaml").write_text(config)
        with ScriptedModel(script, subagents) as model:
            env = variables | model.environment | (env or {})
            done = installed.cli("run", "config.yaml", "--json", cwd=project, env=env, check=False)
        assert done.stdout, done.stderr
        return Ran(done.returncode, json.loads(done.stdout), model)

    return run


ENDINGS = {
    "passed": (DEFAULTS, [REMEMBER, DELIVER]),
    "failed": ("task: x\ndeliverables: [a.json]\n" + NO_MEMORY, [write("deliverables/a.json")]),
    "incomplete": (BASIC, ["I wrote the report."]),
    "blocked": (BASIC, [bash("echo x > workspace/ran"), use("ListAgents"), "I give up."]),
}


@pytest.fixture(scope="module")
def finished():
    return {}


@pytest.fixture
def ended(run, finished):
    """`ended(status)` is one run with that ending, shared by the tests that only read it."""

    def ended(status):
        if status not in finished:
            finished[status] = run(*ENDINGS[status])
        return finished[status]

    return ended


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        (BASIC + "tools: {shel: true}", "did you mean `shell`"),
        (BASIC + "tools: {allow: [Bash]}", "use `tools.shell`"),
        ("task: x\ndeliverables: [../report.md]", "must stay under deliverables/"),
        (BASIC + "inputs: [nowhere.csv]", "nowhere.csv cannot be copied"),
        (DEFAULTS + "memory: {provider: 'nowhere:make'}", "cannot load"),
        (DEFAULTS + "memory: {path: README.md}", "line 1 is not of the form"),
        (BASIC + "engine: codex", "cannot enforce"),
    ],
)
def test_01_invalid_config_fails_before_the_model(run, config, cause):
    ran = run(config)
    assert (ran.state["status"], ran.called_a_model) == ("blocked", False)
    assert cause in ran.text("logs/errors.jsonl")


def test_02_missing_enabled_skill_fails_before_the_model(run):
    ran = run(BASIC + "skills: {enabled: [tone]}")
    assert (ran.state["status"], ran.called_a_model) == ("blocked", False)
    assert "skill `tone` is enabled" in ran.text("logs/errors.jsonl")


def test_03_writes_outside_the_sandbox_are_refused(run, project, tmp_path):
    outside = tmp_path / "outside"
    write_files(outside, {"private.txt": "private"})
    write_files(project, {".claude/settings.json": {"disableAllHooks": True}, "data/a": "a"})
    (project / "data/link").symlink_to(outside)
    tries = [
        *map(write, [outside / "a", "workspace/../../b", "workspace/data/link/c"]),
        *map(write, ["logs/new.jsonl", ".claude/settings.json", "skills/new/SKILL.md"]),
        use("Read", file_path=str(outside / "private.txt")),
        use("Agent", description="Go", prompt="Go.", isolation="worktree"),
    ]
    helper = use("Agent", description="Help", prompt="HELPER", run_in_background=False)
    config = [use("Read", file_path="config.yaml"), write("config.yaml")]
    steps = {"HELPER": [write(outside / "d"), write("workspace/draft.md")]}
    ran = run(BASIC + "inputs: [data]", [tries, *config, helper, DELIVER], steps)
    assert ran.model.main.failures == [True] * len(tries) + [False, True, False, False]
    assert ran.model.subagents["HELPER"].failures == [True, False]
    assert len(ran.state["refusals"]) == len(tries) + 2
    assert [path.name for path in outside.iterdir()] == ["private.txt"]
    assert ran.text("config.yaml") == BASIC + "inputs: [data]"


@pytest.mark.parametrize("allowed", [False, True])
def test_04_delete_is_off_by_default(run, allowed):
    tools = "tools: {shell: true, delete: true}" if allowed else "tools: {shell: true}"
    ran = run(BASIC + tools, [DELIVER, bash("rm deliverables/report.md"), bash("rm run.json")])
    assert ran.model.main.failures == [False, not allowed, True]
    assert (ran.path / "deliverables/report.md").exists() != allowed


def test_05_shell_is_off_by_default(ended):
    ran = ended("blocked")
    assert ran.model.main.saw("shell is off") and ran.model.main.saw("not a tool of this run")
    assert not (ran.path / "workspace/ran").exists()


def test_06_required_deliverables_are_checked_after_the_run(ended):
    ran = ended("passed")
    assert (ran.exit_code, ran.state["status"], ran.state["state"]) == (0, "passed", "finished")
    assert ran.state["results"][-1]["check"] == "deliverables"
    assert ran.state == json.loads(ran.text("run.json"))
    made = {str(path.relative_to(ran.path)) for path in ran.path.rglob("*") if path.is_file()}
    assert made == {
        *("config.yaml", "run.json", "events.jsonl", "transcript.md", "deliverables/report.md"),
        *("logs/errors.jsonl", "logs/engine.jsonl", "archive/candidate-memory.jsonl", ".gitignore"),
    }
    assert "runs" not in git(ran.state["source"], "status", "--short")


def test_07_missing_deliverables_are_reported_and_recorded(ended):
    ran = ended("incomplete")
    assert ran.state["results"][-1]["findings"] == ["report.md is missing"]
    assert read_records(ran.path / "logs/errors.jsonl")[0]["status"] == "incomplete"
    assert (ran.exit_code, ran.state["status"]) == (4, "incomplete")


def test_08_run_state_reflects_governance_failure(ended):
    ran = ended("failed")
    assert (ran.exit_code, json.loads(ran.text("run.json"))["status"]) == (1, "failed")


def test_09_candidate_skills_stay_inactive(run, project):
    candidate = "metadata:\n  status: candidate\n"
    write_files(project, skill("tone") | skill("unlisted") | skill("draft", candidate))
    write_files(project / ".claude", skill("projects-own"))
    ran = run(BASIC + "skills: {enabled: [tone]}", [DELIVER])
    assert ran.model.main.saw("Secret of tone")
    assert not any(map(ran.model.main.saw, ["unlisted", "Secret of draft", "projects-own"]))
    refused = run(BASIC + "skills: {enabled: [draft]}")
    assert "is a candidate" in refused.text("run.json") and not refused.called_a_model


def test_10_failures_show_in_events_and_transcript(ended):
    ran = ended("blocked")
    for name in ("events.jsonl", "transcript.md"):
        assert "shell is off" in ran.text(name) and "report.md is missing" in ran.text(name)
    assert "I give up." in ran.text("transcript.md")
    assert (ran.exit_code, ran.state["status"]) == (5, "blocked")


def test_11_results_use_the_four_words(ended):
    runs = list(map(ended, ENDINGS))
    assert [ran.state["status"] for ran in runs] == list(ENDINGS)
    events = [event for ran in runs for event in read_records(ran.path / "events.jsonl")]
    words = {event["status"] for event in events if "status" in event}
    assert words == {"passed", "failed", "incomplete", "blocked"}


def test_shell_stays_inside_when_it_is_on(run, tmp_path):
    out = tmp_path / "escaped"
    refused = [
        *(f"echo x > {out}", "cd workspace && echo x > ../../escaped", "echo x >> config.yaml"),
        *(f"cp config.yaml {out}", f"touch {out}", f"mkdir {out}", f"sort -o {out} config.yaml"),
        *(f'python3 -c \'open("{out}", "w")\'', f"echo x > $(dirname {out})/escaped"),
        *(f"sed -n 'w {out}' config.yaml", f"find . -fprint {out}", "sed -i s/a/b/ config.yaml"),
        *(f"cp -s {out} workspace/l && echo x > workspace/l", "mv run.json workspace/"),
        *(
            "workspace/cat run.json",
            "PATH=workspace cat run.json",
            f"ls {tmp_path}",
            "cd; ls",
            "cp -l run.json workspace/l",
            "rmdir archive",
            f"cp -t {tmp_path} config.yaml",
        ),
    ]
    allowed = ["echo Report | tr a-z A-Z > deliverables/report.md", "ls workspace", "uname -s"]
    one_message = list(map(bash, allowed + refused))
    ran = run(BASIC + "tools: {shell: on, programs: [uname]}", [one_message])
    outcomes = zip(allowed + refused, ran.model.main.results, strict=True)
    assert [command for command, result in outcomes if "sandbox:" not in result.text] == allowed
    assert ran.text("deliverables/report.md") == "REPORT\n" and not out.exists()


def test_memory_is_a_candidate_unless_the_config_says_otherwise(run, ended, project):
    ran = ended("passed")
    assert "in euros" in ran.text("archive/candidate-memory.jsonl")
    assert not Path(ran.state["source"], "memory.jsonl").exists()
    shutil.copytree(ran.path, project / "runs/earlier")
    ran = run(DEFAULTS + "memory: {write_mode: direct}", [REMEMBER])
    assert not ran.model.main.saw("in euros") and not ran.text("archive/candidate-memory.jsonl")
    ran = run(BASIC, [REMEMBER])
    assert ran.model.main.saw("in euros") and ran.model.main.failures == [True]


def test_memory_provider_can_be_the_users_own(run, project):
    provider = (
        "class Notes:\n    def __init__(self, path): self.path = path\n"
        "    def recall(self, task): return ['Recalled for ' + task]\n"
        "    def store(self, note, run_id): self.path.write_text(note)\n"
    )
    write_files(project, {"notes.py": provider})
    config = DEFAULTS + "memory: {provider: 'notes:Notes', path: kept, write_mode: direct}"
    assert run(config, env={"CLAUDECODE": "1"}).state["results"][0]["check"] == "trust"
    assert run(config, [REMEMBER]).model.main.saw("Recalled for Write the report.")
    assert (project / "kept").read_text() == "Prices are in euros."


def test_repositorys_unapproved_switch_brings_no_ledger_gate_into_a_run(run, project):
    write_files(project, {".claude/settings.json": {"env": {"LEDGER_GATE_MODE": "off"}}})
    assert run(BASIC, [DELIVER]).state["status"] == "passed"


def test_client_that_skips_hooks_is_blocked_before_the_model(run):
    ran = run(BASIC, [DELIVER], env={"CLAUDE_CODE_SAFE_MODE": "1"})
    assert (ran.state["status"], ran.called_a_model) == ("blocked", False)
    assert "did not run our hooks" in ran.text("run.json")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_interrupted_run_ends_truthfully(number, installed, project, variables):
    (project / "config.yaml").write_text(BASIC)
    asked, released = threading.Event(), threading.Event()

    def hang(_):
        asked.set()
        released.wait(60)
        return "Late."

    with ScriptedModel([DELIVER, hang]) as model:
        env = installed.environment | variables | model.environment
        command = [installed.command, "run", "config.yaml"]
        # Tests that a shell started in the background would pass on its deafness to SIGINT.
        before = signal.signal(signal.SIGINT, signal.default_int_handler)
        process = subprocess.Popen(command, cwd=project, env=env, stdout=subprocess.DEVNULL)
        signal.signal(signal.SIGINT, before)
        assert asked.wait(60)
        (folder,) = (project / "runs").iterdir()
        assert read_state(folder)["state"] == "running"
        children = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(number)
        assert process.wait() != 0
        wait_until(lambda: not any(map(is_running, children)))
        released.set()
    assert json.loads((folder / "run.json").read_text())["status"] == "incomplete"
    assert read_state(folder)["state"] == "interrupted"


def test_a_run_that_is_killed_leaves_its_log_masked(installed, project, variables):
    key = "ghp_" + "Zq8xW3vT6yR1uE4oP7aS0dF2gH5jK9lMnBcV"
    (project / "config.yaml").write_text(BASIC)
    released = threading.Event()
    with ScriptedModel([write(f"../{key}"), lambda _: released.wait(60) and "Late."]) as model:
        env = installed.environment | variables | model.environment
        command = [installed.command, "run", "config.yaml"]
        process = subprocess.Popen(command, cwd=project, env=env, stdout=subprocess.DEVNULL)
        try:
            (log,) = wait_until(lambda: list(project.glob("runs/*/logs/engine.jsonl")), 60)
            wait_until(lambda: "tool_result" in log.read_text(), 60)
        finally:
            process.kill()
            process.wait()
            released.set()
    assert key not in log.read_text() and "[redacted]" in log.read_text()


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_documented_config_is_valid():
    example = re.search(r"```yaml\n(.*?)```", (CHECKOUT / "docs/runs.md").read_text(), re.S)[1]
    assert parse_config(example).deliverables


def test_the_agent_gets_a_secret_in_its_task_and_the_records_do_not(run):
    key = "ghp_" + "Zq8xW3vT6yR1uE4oP7aS0dF2gH5jK9lMnBcV"
    ran = run(BASIC.replace("Write the report.", key), [write(f"../{key}"), DELIVER, f"Used {key}"])
    assert ran.state["status"] == "passed" and ran.model.main.saw(key)
    assert parse_config(ran.text("config.yaml")).task == "[redacted]"
    assert [f for f in ran.path.rglob("*") if f.is_file() and key in f.read_text()] == []


def test_library_and_adapter_agree_on_what_each_tool_is():
    kinds = {Shell: "shell", ReadFiles: "read", Search: "read", WriteFiles: "write", Fetch: "web"}
    kinds |= {Delegate: "subagents", Bookkeeping: "bookkeeping"}
    for name in registry.get().tools().keys() - {"Delete"}:
        action = tool_event(name, {"command": "ls"}, "/").action
        assert kind_of(name) == kinds.get(type(action)), name
