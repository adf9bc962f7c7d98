import json
import shlex
from contextlib import contextmanager

import pytest

from tests.support.home import write_files
from tests.support.model import ScriptedModel, use
from tests.support.tools import client_binary

DOCS = {"buckets": {"docs": {"model": "haiku", "escalationModel": "sonnet"}}}
CONTRACT = {"objective": "write the user guide", "required_files": ["guide.md"]}


@pytest.fixture
def croute(installed, project, write_config):
    write_config(routing_table=DOCS)
    installed.configure(gate={"mode": "off"})
    stand_in = (installed.tools / "claude").read_text()

    def run(*arguments, **options):
        program = installed.command.with_name("croute")
        return installed.run(program, *arguments, cwd=project, check=False, **options)

    yield run
    (installed.tools / "claude").write_text(stand_in)


@contextmanager
def real_client(home, script, scratch):
    home.put_tool("claude", f'exec {shlex.quote(str(client_binary()))} "$@"')
    with ScriptedModel(script) as model:
        folders = dict.fromkeys(("TMPDIR", "CLAUDE_CODE_TMPDIR", "XDG_RUNTIME_DIR"), str(scratch))
        yield model.main, model.environment | folders


@pytest.mark.parametrize(
    ("given", "passed"),
    [
        (["fix the readme", "-ch", "--tools", "a", "b"], "haiku|-ch|--tools|a|b|--|fix the readme"),
        (["fix", "the", "readme", "--", "--help"], "haiku|--help|--|fix the readme"),
        (["--help is wrong; $(id)"], "sonnet|--|--help is wrong; $(id)"),
        (["fix the readme", "--model", "opus"], "opus|--|fix the readme"),
    ],
)
def test_arguments_input_and_exit_code_pass_through(installed, croute, given, passed):
    installed.put_tool("claude", 'printf "%s|" "$@"; cat; exit 7')
    finished = croute(*given, input="piped")
    assert (finished.returncode, finished.stdout) == (7, f"-p|--model|{passed}|piped")


def test_a_missing_task_or_contract_is_named(croute):
    assert "task first" in croute("--verbose", "a task").stderr
    assert "gone.yaml" in croute("--contract", "gone.yaml").stderr


def test_an_agent_cannot_have_a_contracts_command_run(croute, project):
    write_files(project, {"c.json": CONTRACT | {"run_tests": "touch ran"}})
    finished = croute("--contract", "c.json", env={"CLAUDECODE": "1"})
    assert "ledger-gate trust" in finished.stderr and not (project / "ran").exists()


@pytest.mark.client
def test_the_real_client_runs_on_the_routed_model(installed, croute, tmp_path):
    with real_client(installed, ["Updated."], tmp_path) as (main, env):
        finished = croute("update the readme", "--output-format", "json", env=env, input="a diff")
    assert (finished.returncode, json.loads(finished.stdout)["result"]) == (0, "Updated.")
    assert "haiku" in main.models[0] and main.saw("update the readme") and main.saw("a diff")


@pytest.mark.client
def test_a_false_success_escalates_and_both_outcomes_are_evidence(
    installed, croute, project, tmp_path
):
    write_files(tmp_path, {"c.json": CONTRACT})
    script = ["All done.", use("Write", file_path=str(project / "guide.md"), content="# Guide\n")]
    with real_client(installed, script, tmp_path) as (main, env):
        finished = croute("--contract", tmp_path / "c.json", env=env)
    assert finished.returncode == 0 and "sonnet takes over" in finished.stderr
    assert [model.split("-")[1] for model in main.models] == ["haiku", "sonnet", "sonnet"]
    found = installed.json("replay", "boundaries", "--min-samples", "1")
    rows = [
        (one["category"], one["model"], one["passed"], one["verified"]) for one in found["evidence"]
    ]
    assert rows == [("docs", "haiku", 0, 1), ("docs", "sonnet", 1, 1)]
    assert found["buckets"]["docs"]["model"] == "sonnet"
    assert len(installed.decisions("--rule", "contract-passed")) == 1


def test_a_fault_of_the_client_escalates_nothing(installed, croute, project):
    write_files(project, {"c.json": CONTRACT})
    installed.put_tool("claude", 'echo "$@" >> "$HOME/../calls"; exit 1')
    finished = croute("--contract", "c.json")
    assert finished.returncode == 5 and "blocked on haiku" in finished.stderr
    assert "sonnet" not in (installed.path.parent / "calls").read_text()
    assert installed.json("replay", "boundaries")["evidence"] == []
