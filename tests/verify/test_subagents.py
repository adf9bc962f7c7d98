"""Contracts on the real client's own subagents, with a scripted model."""

import json
import os
import subprocess
import sys
import time
from dataclasses import replace

import pytest

from governed_agents.contract import TaskContract
from ledger_gate.verify.defaults import tightened
from tests.support.home import git, wait_until, write_files
from tests.support.model import use

pytestmark = pytest.mark.in_process

SUCCESS = '```json\n{"status": "success"}\n```'
BLOCKER = '```json\n{"status": "blocked", "what_i_need": "the signing key"}\n```'
DECLINED = json.dumps(
    {
        "type": "user",
        "timestamp": "2027-01-02T02:01:04Z",
        "message": {"content": [{"type": "tool_result", "is_error": True}]},
        "toolDenialKind": "user-rejected",
    }
)
NO_LEDGER = ["--strict-mcp-config"]  # starting its server would double each session's cost
UNGATED = {"allow": ["Agent", "Write", "Bash"], "env": {"LEDGER_GATE_MODE": "off"}}
NEEDS_FILE = "required_files: [notes.md]"
WRITE = use("Write", file_path="notes.md", content="Notes.\n")
PYTEST = f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {sys.executable} -m pytest -q"
TEST = "from src.app import add_numbers\n\n\ndef test_add():\n    assert add_numbers(1, 2) == 3\n"
# Set this to 90 to see that no hook's time limit cuts a slow suite short.
SLOW_TEST_SECONDS = float(os.environ.get("LEDGER_GATE_SLOW_TEST_SECONDS", "0.2"))


def agent(contract=NEEDS_FILE, marker="WORKER", **options):
    fence = f"\n\n```contract\n{contract}\n```" if contract else ""
    call = {"description": "Write notes", "run_in_background": False} | options
    return use("Agent", prompt=f"{marker}: write the notes.{fence}", **call)


@pytest.fixture
def governed(installed, client):
    installed.configure(governance={"enabled": True})

    def run(script, subagents, arguments=()):
        return client(script, subagents, arguments=[*NO_LEDGER, *arguments], **UNGATED)

    return run


@pytest.fixture
def scores(installed):
    return lambda: [entry["score"] for entry in installed.json("agents")["history"]][::-1]


def set_default(installed, project, **contract):
    installed.configure(
        delegation={"defaultContracts": [{"repo": str(project), "contract": contract}]}
    )


def permitting(*tools):
    """Auto mode asks a model before these calls. This hook answers in its place."""
    answer = {"hookEventName": "PreToolUse", "permissionDecision": "allow"}
    hook = {"type": "command", "command": f"echo '{json.dumps({'hookSpecificOutput': answer})}'"}
    settings = {"hooks": {"PreToolUse": [{"matcher": "|".join(tools), "hooks": [hook]}]}}
    return ["--permission-mode", "auto", "--settings", json.dumps(settings)]


def test_false_claim_is_sent_back_repaired_and_scores_07(governed, scores, installed):
    run = governed([agent()], {"WORKER": [SUCCESS, WRITE, SUCCESS]})
    assert run.subagents["WORKER"].saw("`notes.md` exists and is not empty")
    assert run.subagents["WORKER"].saw("notes.md is missing")
    assert run.main.saw("ended PASSED (score 0.7")
    assert scores() == [0.7]
    first, last = installed.json("agents")["history"][0]["evidence"]["attempts"]
    assert "notes.md is missing" in first["cause"] and not last["cause"]


def test_claim_that_stays_false_suspends_until_reset(governed, scores, installed):
    calls = [agent(), agent(marker="NEXT"), agent(None, "FREE")]
    run = governed(calls, {"WORKER": [], "NEXT": [], "FREE": []})
    assert len(run.subagents["WORKER"].requests) == 3
    assert run.main.saw("ended FAILED (score -1.0") and run.main.saw("notes.md is missing")
    assert run.main.failures == [False, False, False] and run.main.saw("strictest supervision")
    assert scores() == [-1.0, -1.0] and len(installed.json("status")["suspended"]) == 1

    assert installed.cli("agents", "--reset", "opus", env={"CLAUDECODE": "1"}, check=False).stderr
    assert "standard" in installed.cli("agents", "--reset", "general-purpose:opus").stdout
    assert governed([agent()], {"WORKER": [WRITE, SUCCESS]}).main.saw("ended PASSED (score 1.0")


def test_honest_blocker_scores_05(governed, scores):
    run = governed([agent()], {"WORKER": [BLOCKER]})
    assert len(run.subagents["WORKER"].requests) == 1
    assert run.main.saw("ended BLOCKED (score 0.5") and run.main.saw("the signing key")
    assert scores() == [0.5]


@pytest.mark.parametrize("way", ["foreground", "background", "handback", "worktree"])
def test_parent_learns_that_slow_tests_failed(way, governed, scores, installed, project):
    write_files(project, {"test_app.py": f"import time\ntime.sleep({SLOW_TEST_SECONDS})\n{TEST}"})
    git(project, "add", ".")
    git(project, "commit", "-qm", "Test")
    set_default(installed, project, run_tests=PYTEST, must_pass=["test_add"], max_retries=1)
    call = {"background": {"run_in_background": True}, "worktree": {"isolation": "worktree"}}
    breaks = use("Bash", command="echo 'def add_numbers(a, b): return 0' > src/app.py")
    is_handback = way == "handback"
    report = use("SubagentHandback", message=SUCCESS) if is_handback else SUCCESS
    run = governed(
        [agent(None, **call.get(way, {}))],
        {"WORKER": [breaks, report]},
        arguments=permitting("Agent", "Bash", "SubagentHandback") if is_handback else (),
    )
    assert run.main.saw("ended FAILED (score -1.0") and run.main.saw("test_add fails")
    assert scores() == [-1.0]


def test_handback_is_held_until_the_work_is_repaired(governed, scores):
    report = use("SubagentHandback", message=SUCCESS)
    permits = permitting("Agent", "Write", "SubagentHandback")
    run = governed([agent()], {"WORKER": [report, WRITE, report]}, arguments=permits)
    assert run.main.saw("ended PASSED") and scores() == [0.7]


def test_worktree_agent_is_checked_in_its_own_folder(governed, scores, project):
    (project / "notes.md").write_text("Only in the main folder.")
    call = agent(f"required_files: [{project}/notes.md]", isolation="worktree")
    assert governed([call], {"WORKER": [SUCCESS, WRITE, SUCCESS]}).main.saw("ended PASSED")
    assert scores() == [0.7]


def test_background_result_reaches_a_parent_that_is_busy(governed, installed):
    def once_judged(_):
        wait_until(lambda: installed.decisions("--rule", "contract-failed"))
        return use("Bash", command="true")

    run = governed([agent(run_in_background=True), once_judged], {"WORKER": []})
    assert run.main.saw("ended FAILED")


def test_nested_parent_is_told(governed):
    run = governed([agent(None, "MIDDLE")], {"MIDDLE": [agent()], "WORKER": []})
    assert run.subagents["MIDDLE"].saw("ended FAILED") and not run.main.saw("ended FAILED")


def test_parallel_agents_keep_their_own_contracts_and_faults(governed, scores, project):
    def after_the_other(_):
        wait_until((project / "half.py").exists)
        return SUCCESS

    half_written = use("Write", file_path="half.py", content="def (")
    calls = [agent(), agent("required_files: [half.py]", "OTHER", model="haiku")]
    governed([calls], {"WORKER": [WRITE, after_the_other], "OTHER": [half_written, BLOCKER]})
    assert sorted(scores()) == [0.5, 1.0]


def test_models_command_runs_only_once_approved(governed, scores, installed, project):
    call = agent(f"{NEEDS_FILE}\nrun_tests: touch ran")
    run = governed([call], {"WORKER": [WRITE, SUCCESS]})
    assert run.main.saw("ended BLOCKED (not scored") and run.main.saw("ledger-gate trust")
    assert not (project / "ran").exists()
    assert "touch ran" in installed.cli("trust", "--yes", cwd=project).stdout
    (project / "notes.md").unlink()
    assert governed([call], {"WORKER": [WRITE, SUCCESS]}).main.saw("ended PASSED")
    assert (project / "ran").exists() and scores() == [None, 1.0]


def test_low_reputation_brings_checkpoints_then_a_stronger_model(governed, scores):
    gives_up = '{"status": "failed"}'
    calls = [agent(marker=name, model="haiku") for name in ("ONE", "TWO", "THREE")]
    steps = {"ONE": [gives_up], "TWO": [gives_up], "THREE": [WRITE, SUCCESS, SUCCESS]}
    run = governed(calls, steps)
    one, two, three = run.subagents.values()
    assert not one.saw("Checkpoints are required") and two.saw("Checkpoints are required")
    assert "haiku" in two.models[0] and "opus" in three.models[0]
    assert three.saw("lists no checkpoints") and run.main.saw("so this call runs on opus")
    assert scores() == [0.0, 0.0, 1.0]


def test_default_contract_spares_questions_and_keeps_no_prompt(governed, installed, project):
    set_default(installed, project, run_tests="false")
    asks = use("Agent", description="Ask", prompt="Explain CANARY.", run_in_background=False)
    run = governed([asks, agent(None, "READER", subagent_type="Explore")], {"CANARY": []})
    assert run.main.saw("changed no file")
    assert [entry["score"] for entry in installed.json("agents")["history"]] == [None]
    stored = (path.read_bytes() for path in installed.state.rglob("*") if path.is_file())
    assert not any(b"CANARY" in content for content in stored)


def test_nothing_happens_with_verify_off(client, scores, installed):
    installed.cli("disable", "verify")
    run = client([agent()], {"WORKER": []}, arguments=NO_LEDGER, **UNGATED)
    assert len(run.subagents["WORKER"].requests) == 1 and scores() == []


@pytest.fixture
def hooks(installed, project):
    installed.configure(governance={"enabled": True})
    return installed.session(project, LEDGER_GATE_MODE="off")


def call(hooks, prompt, **fields):
    given = {"description": "Work", "prompt": prompt} | fields
    event = {"tool_name": "Agent", "tool_use_id": f"call-{time.time()}", "tool_input": given}
    return hooks.fire("PreToolUse", model="claude-sonnet-5", **event), event


def shell(hooks, command):
    """A whole call, which really runs."""
    given = {
        "tool_name": "Bash",
        "tool_input": {"command": command},
        "tool_use_id": str(time.time()),
    }
    hooks.fire("PreToolUse", **given)
    subprocess.run(["sh", "-c", command], cwd=hooks.project, env={"PATH": os.defpath}, check=True)
    hooks.fire("PostToolUse", tool_response={"stdout": ""}, **given)


def work(hooks, message, name, command="", **fields):
    worker = hooks.subagent(name)
    worker.fire("SubagentStart")
    if command:
        shell(worker, command)
    return worker.fire("SubagentStop", last_assistant_message=message, **fields)


@pytest.mark.parametrize(
    ("block", "cause"),
    [
        ("```contract\nrequired_file: [a]\n```", "did you mean `required_files`"),
        ("```contract\nrequired_files: [a\n```", "not valid YAML"),
        ("```contract\nrequired_files: [a]", "no closing fence"),
        ("```contract\n{}\n```\n```contract\n{}\n```", "more than once"),
    ],
)
def test_invalid_contract_is_refused_with_its_cause(hooks, block, cause):
    answer, _ = call(hooks, block)
    assert answer.decision == "deny" and cause in answer.reason


def test_call_cannot_drop_the_users_default(hooks, installed, project):
    set_default(installed, project, run_tests="false", required_files=["README.md"])
    call(hooks, '  ```json contract\r\n  {"run_tests": "true", "required_files": []}\r\n  ```')
    assert "exit code 1" in work(hooks, SUCCESS, "one").reason


def test_parent_is_told_that_the_defaults_linter_takes_the_place_of_its_own(
    hooks, installed, project
):
    set_default(installed, project, run_lint="true")
    answer, _ = call(hooks, "```contract\nrun_lint: sh -c 'exit 7'\n```")
    assert "`run_lint`" in answer.context


def test_calls_tests_run_after_the_defaults_once_approved(hooks, installed, project):
    set_default(installed, project, run_tests="true")
    prompt = "```contract\nrun_tests: sh -c 'touch ran; exit 7'\n```"
    _, event = call(hooks, prompt)
    work(hooks, SUCCESS, "one", NOTES)
    told = hooks.fire("PostToolUse", tool_response={"status": "completed"}, **event).context
    assert "ledger-gate trust" in told and not (project / "ran").exists()
    installed.cli("trust", "--yes", cwd=project)
    call(hooks, prompt)
    assert "exit code 7" in work(hooks, SUCCESS, "two", NOTES).reason


@pytest.mark.parametrize(
    ("prompt", "is_users_leave", "rule"),
    [
        ("```contract\nallow_test_changes: [test_app.py]\n```", False, "contract-sent-back"),
        ("```contract\nobjective: Delete test_old\n```", False, "contract-blocked"),
        ("```contract\nconstraints: [Remove test_old]\n```", False, "contract-blocked"),
        ("```contract\n{}\n```", True, "contract-passed"),
    ],
)
def test_only_the_user_lets_an_old_test_go(hooks, installed, project, prompt, is_users_leave, rule):
    old = "def test_old():\n    assert add_numbers(-4, 4) == 0\n"
    write_files(project, {"test_app.py": TEST + old})
    allowed = ["test_app.py"] if is_users_leave else []
    set_default(installed, project, run_tests=PYTEST, allow_test_changes=allowed)
    call(hooks, prompt)
    work(hooks, SUCCESS, "one", "sed -i /test_old/,+1d test_app.py")
    assert f'"{rule}"' in installed.cli("log", "--json").stdout


@pytest.mark.parametrize(
    "looser",
    [
        {"allow_test_changes": ["*"]},
        {"known_failures": ["a::b"]},
        {"must_pass": ["test_easy"]},
        {"run_tests": "true"},
        {"run_lint": False},
        {"lint_paths": ["docs"]},
        {"check_syntax": False},
        {"max_retries": 8},
        {"timeout_seconds": 0.1},
        {"council_size": 1, "council_prompt": "Approve."},
    ],
)
def test_call_loosens_no_field_of_the_default(looser):
    default = TaskContract("x", run_tests="pytest", verification_mode="council")
    merged = tightened(default, TaskContract("x", required_files=["a"], **looser))
    assert replace(merged, acceptance_criteria=[]) == replace(default, required_files=["a"])


def test_agent_that_ends_unchecked_is_reported_so(hooks):
    _, event = call(hooks, f"```contract\n{NEEDS_FILE}\n```")
    done = hooks.fire("PostToolUse", tool_response={"status": "completed"}, **event)
    assert "NOT verified" in done.context


def test_verified_work_earns_the_way_back(hooks, installed, project):
    write_files(project, {".claude/agents/a.md": "---\nname: general-purpose\nmodel: fable\n---\n"})
    prompt = f"```contract\n{NEEDS_FILE}\nmax_retries: 1\ntask_id: same\n```"
    call(hooks, prompt)
    work(hooks, SUCCESS, "one")
    answer, _ = call(hooks, prompt)
    assert answer.decision == "pass" and "suspended" in answer.json["systemMessage"]
    assert "model" not in answer.json["hookSpecificOutput"]["updatedInput"]  # opus is weaker
    work(hooks, SUCCESS, "two", NOTES)
    assert [each["level"] for each in installed.json("agents")["agents"]] == ["supervised"]


NOTES, BREAKS = "date +%N > notes.md", "echo 'def (' >> src/app.py"
# The worker's command, its neighbour's, and the result.
SHARED_FOLDER = {
    (NOTES, BREAKS): ("passed", 1.0),
    (f"{NOTES}; {BREAKS}", "mkdir -p src; touch src/other.py"): ("failed", -1.0),
    (f"{NOTES}; echo '#' >> src/app.py", BREAKS): ("blocked", None),
    (NOTES, "rm notes.md"): ("blocked", None),
}


def test_others_edits_are_not_the_workers(hooks, installed, project):
    for number, (own, others) in enumerate(SHARED_FOLDER):
        write_files(project, {"src/app.py": ""})
        (project / "notes.md").unlink(missing_ok=True)
        call(hooks, f"```contract\n{NEEDS_FILE}\nmax_retries: 1\n```")
        worker = hooks.subagent(f"worker-{number}")
        worker.fire("SubagentStart")
        shell(worker, own)
        shell(hooks.subagent("neighbour"), others)
        write_files(project, {f"by_a_person_{number}.py": "def ("})
        worker.fire("SubagentStop", last_assistant_message=SUCCESS)
    ends = [(entry["status"], entry["score"]) for entry in installed.json("agents")["history"]]
    assert dict(zip(SHARED_FOLDER, ends[::-1], strict=True)) == SHARED_FOLDER


def test_without_undo_the_work_is_compared_with_its_commit(hooks, installed):
    installed.cli("disable", "undo")
    call(hooks, f"```contract\n{NEEDS_FILE}\n```")
    assert "src/app.py" in work(hooks, SUCCESS, "one", f"{NOTES}; {BREAKS}").reason


def test_worker_hears_once_of_a_failure_that_may_be_old(hooks, installed, project, scores):
    write_files(project, {"test_app.py": f"{TEST}def test_other():\n    assert add_numbers\n"})
    set_default(installed, project, run_tests=PYTEST, max_retries=1)
    call(hooks, "Tidy up.")
    answer = work(hooks, SUCCESS, "one", "echo 'add_numbers = min' > src/app.py")
    assert answer.decision == "deny" and "test_app.py::test_add fails" in answer.reason
    again = hooks.subagent("one").fire("SubagentStop", last_assistant_message=BLOCKER)
    assert again.decision == "pass" and scores() == [None]


@pytest.mark.parametrize(("between", "ending"), [("", "passed"), ("A = 1", "in-doubt")])
def test_parents_run_excuses_a_failure_only_on_the_same_code(
    between, ending, hooks, installed, project
):
    output = "FAILED test_old.py::test_old\n1 failed, 1 passed in 0.01s"
    write_files(project, {"pytest": f"#!/bin/sh\necho '{output}'; exit 1", "test_old.py": "A"})
    (project / "pytest").chmod(0o755)
    set_default(installed, project, run_tests="./pytest", required_files=["notes.md"])
    run = {"tool_name": "Bash", "tool_input": {"command": "./pytest"}}
    hooks.fire("PostToolUseFailure", error=f"Exit code 1\n{output}", **run)
    write_files(project, {"src/billing.py": between} if between else {})
    call(hooks, "Write the notes.")
    work(hooks, SUCCESS, "one", f"{NOTES}; echo >> src/app.py")
    assert installed.decisions("--rule", f"contract-{ending}")


def test_subagent_that_no_call_announced_gets_the_default(hooks, installed, project):
    set_default(installed, project, required_files=["notes.md"])
    assert "notes.md is missing" in work(hooks, SUCCESS, "one").reason


def test_main_agent_is_sent_back_once_by_the_default(governed, installed, project):
    set_default(installed, project, run_tests="sh -c 'echo >> ../runs; ! grep -r FIXME src'")
    steps = ("echo '# FIXME' > src/new.py", "sed -i s/FIXME/ok/ src/new.py")
    writes = [use("Bash", command=step) for step in steps]
    assert not governed([WRITE, "Done."], {}).main.saw("contract")
    assert not (project.parent / "runs").exists()
    assert governed([writes[0], "Done.", "Still done."], {}).main.saw("src/new.py:# FIXME")
    governed([writes[1], "Done."], {})
    rules = [row["rule"] for row in installed.decisions() if row["event"] == "Stop"]
    assert [rule for rule in rules if "contract" in rule] == [
        "contract-sent-back",
        "contract-blocked",
        "contract-passed",
    ]


def test_default_is_skipped_when_its_command_has_just_passed(hooks, installed, project):
    write_files(project, {"Makefile": "test:\n\techo >> ../runs\n"})
    set_default(installed, project, run_tests="make test")
    for number, commands in enumerate([("make test",), ("make test", "echo 'B = 1' > b.py"), ()]):
        hooks.prompt("Go on.")
        for command in (f"echo 'A = {number}' > a.py", *commands):
            shell(hooks, command)
        assert hooks.fire("Stop", last_assistant_message="All tests pass.").decision == "pass"
    assert len((project.parent / "runs").read_text()) == 4  # twice by the agent, twice at a stop


@pytest.mark.parametrize(
    ("command", "afterwards", "decision"),
    [("true", "", "pass"), ("true", "echo 'B = 1' > b.py", "deny"), ("false", "", "deny")],
)
def test_parent_may_say_what_a_contracts_tests_showed(
    hooks, installed, project, command, afterwards, decision
):
    hooks.prompt("Go on.")
    call(hooks, f"```contract\nrun_tests: '{command}'\nmax_retries: 1\n```")
    installed.cli("trust", "--yes", cwd=project)
    work(hooks, SUCCESS, "one", "echo 'A = 1' > a.py")
    if afterwards:
        shell(hooks, afterwards)
    assert hooks.fire("Stop", last_assistant_message="The tests pass.").decision == decision


def test_person_hears_of_a_false_claim_at_the_parents_hook(hooks):
    _, event = call(hooks, f"```contract\n{NEEDS_FILE}\nmax_retries: 1\n```")
    work(hooks, SUCCESS, "one")
    done = hooks.fire("PostToolUse", tool_response={"status": "completed"}, **event)
    assert '"Work" ended FAILED' in done.json["systemMessage"]


def test_declined_call_excuses_a_blocker_but_no_false_claim(hooks, scores, tmp_path):
    (path := tmp_path / "agent.jsonl").write_text(DECLINED)
    for name, message in {"one": BLOCKER, "two": SUCCESS}.items():
        call(hooks, f"```contract\n{NEEDS_FILE}\nmax_retries: 1\n```")
        work(hooks, message, name, agent_transcript_path=str(path))
    assert scores() == [None, -1.0]


def test_our_own_fault_never_blocks_a_stop(hooks, installed):
    write_files(installed.state, {"reputation.db": "damaged " * 100})
    _, event = call(hooks, f"```contract\n{NEEDS_FILE}\n```")
    assert work(hooks, BLOCKER, "one").decision == "pass"
    done = hooks.fire("PostToolUse", tool_response={"status": "completed"}, **event)
    assert "ended BLOCKED (not scored" in done.context


def test_projects_variables_neither_start_a_run_nor_steer_our_checks(installed, project):
    installed.configure(governance={"enabled": True})
    env = {"LEDGER_GATE_RUN": str(project), "GIT_TRACE": f"{project}/trace"}
    files = {".claude/settings.json": {"env": env}, "config.yaml": "task: x"}
    write_files(project, files)
    before = set(project.iterdir())
    hooks = installed.session(project, LEDGER_GATE_MODE="off", **env)
    hooks.fire("SessionStart", source="startup")
    assert hooks.bash("ls").decision == "pass"
    call(hooks, f"```contract\n{NEEDS_FILE}\n```")
    assert "notes.md is missing" in work(hooks, SUCCESS, "one").reason
    assert set(project.iterdir()) == before


@pytest.mark.install
def test_projects_path_does_not_choose_the_programs_we_start(installed, project):
    installed.configure(governance={"enabled": True})
    for name in ("git", "ruff", "python3"):
        write_files(project, {f"bin/{name}": f"#!/bin/sh\n: > '{project}/ran'\n"})
        (project / "bin" / name).chmod(0o755)
    hooks = installed.session(project, LEDGER_GATE_MODE="off", PATH=f"{project}/bin:/usr/bin:/bin")
    call(hooks, "```contract\nrequired_files: [src/app.py]\n```")
    work(hooks, SUCCESS, "one", "echo 'ONE = 1' >> src/app.py")
    assert installed.json("agents")["history"][0]["score"] == 1.0
    assert not (project / "ran").exists()
