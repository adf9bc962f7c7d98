"""`assist`, the warning in `hard`, suggested queries and the `mode` command."""

import json
import time

import pytest

from tests.support.home import SAMPLE_FILES, git, make_project, write_files

pytestmark = pytest.mark.in_process

PLACE = "src/shipping.py"
TASK = "compute_parcel_postage in shipping.py rounds the parcel weight down, zebra, fix it"
FILES = SAMPLE_FILES | {
    PLACE: "def compute_parcel_postage(parcel):\n    return int(parcel.weight) * 3\n"
}


@pytest.fixture
def project(tmp_path):
    return make_project(tmp_path / "project", FILES)


@pytest.fixture
def assisted(installed, project):
    return installed.session(project, LEDGER_GATE_MODE=" Assist ")


def details(home):
    return [row["detail"] for row in home.decisions()]


def test_a_place_is_handed_over_once_and_again_after_a_compaction(assisted, installed):
    assert assisted.prompt("thanks, that looks good to me").stdout == ""
    assert assisted.prompt(f"<task-notification>{TASK}").stdout == ""
    assert "int(parcel.weight)" in assisted.prompt(TASK).context
    assert assisted.prompt(TASK).stdout == ""
    assert {assisted.read().stdout for _ in range(25)} == {""}
    assert PLACE not in assisted.fire("SessionStart", source="resume").context
    assert PLACE in assisted.fire("SessionStart", source="compact").context
    assert [each["cited"][0] for each in details(installed) if "cited" in each] == [PLACE] * 2
    stored = (file for file in installed.path.rglob("*") if file.is_file())
    kept = (file for file in stored if installed.version_home not in file.parents)
    assert not [file for file in kept if b"zebra" in file.read_bytes()]


def test_routine_work_gets_no_answer_even_where_the_code_has_its_words(assisted, project):
    write_files(project, {"src/push.py": "def commit_and_push(it):\n    it.commit().push()\n"})
    assert assisted.prompt("can you commit this and push it").stdout == ""
    assert "src/push.py" in assisted.prompt("can you fix commit_and_push").context


def test_a_subagent_gets_an_answer_to_its_own_task(assisted):
    given = {"description": "Postage", "subagent_type": "Explore", "prompt": TASK}
    updated = assisted.call("Agent", **given).json["hookSpecificOutput"]["updatedInput"]
    assert updated["prompt"].startswith(TASK) and PLACE in updated["prompt"]
    assert updated | {"prompt": TASK} == given


def test_a_file_that_the_agent_may_not_read_is_not_handed_over(assisted, project):
    write_files(project, {".claude/settings.json": {"permissions": {"deny": [f"Read({PLACE})"]}}})
    assert "parcel" not in assisted.prompt(TASK).stdout


def test_a_repository_cannot_choose_assist(assisted, project):
    write_files(project, {".claude/settings.json": {"env": {"LEDGER_GATE_MODE": " Assist "}}})
    git(project, "add", "-A")
    assert assisted.prompt(TASK).stdout == ""
    assert assisted.read().decision == "deny"


def test_hard_tells_the_agent_once_at_a_prompt_that_its_consult_ran_out(session, installed):
    assert session.prompt("Go on.").stdout == ""
    session.consult()
    session.read(PLACE)
    assert session.prompt("Go on.").stdout == ""
    installed.configure(gate={"minutes": 0.001})
    time.sleep(0.1)
    assert '{"query": "shipping"}' in session.prompt("Go on.").context
    assert session.prompt("Go on.").stdout == ""
    assert [session.read().decision for _ in range(3)] == ["deny"] * 3
    assert sum("costs_turn" in each for each in details(installed)) == 1


@pytest.mark.parametrize(
    ("tool", "tool_input", "query"),
    [
        ("Read", {"file_path": "src/order_service.py"}, "order_service"),
        ("Edit", {"file_path": "billing/__init__.py"}, "billing __init__"),
        ("Grep", {"pattern": r"class\s+RetryPolicy\b", "path": "src"}, "class RetryPolicy"),
        ("Glob", {"pattern": "**/*Controller.java"}, "Controller"),
        ("Bash", {"command": "cd src && grep -rn 'parse_config' . | head"}, "parse_config"),
        ("Bash", {"command": "go test ./... -run TestRefund | grep FAIL"}, "TestRefund"),
        ("Bash", {"command": "cat src/app.py"}, "app"),
        ("Agent", {"description": "Find callers", "prompt": "private words"}, "Find callers"),
        ("Bash", {"command": "date", "description": "Show the date"}, "shipping"),
        ("Bash", {"command": "API_TOKEN=hunter2secret deploy"}, "shipping"),
        ("WebFetch", {"url": "https://example.org/news"}, "shipping"),
    ],
)
def test_the_suggested_query_comes_from_the_work(session, project, tool, tool_input, query):
    write_files(project, {PLACE: "changed\n"})
    assert json.dumps({"query": query}) in session.call(tool, **tool_input).reason


def test_mode_is_set_for_all_or_for_one_folder(session, installed, project):
    installed.cli("mode", "ASSIST", "--folder", ".", cwd=project)
    shown = installed.json("mode", cwd=project / "src")
    assert (shown["mode"], shown["default"]) == ("assist", "hard")
    assert session.read().decision == "pass"
    assert session.bash("ledger-gate mode OFF").decision == "ask"
    assert session.bash("ledger-gate mode --json").decision == "pass"
    installed.cli("mode", "--folder", str(project), "--unset")
    assert installed.cli("mode", "asist", check=False).returncode == 1
    assert session.read().decision == "deny"
    assert str(project) not in installed.cli("mode", "off", cwd=project).stdout
    assert session.read().decision == "pass"
