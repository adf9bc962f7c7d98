"""Who gets the blame for an edit, who is told of a loss, and what is kept for how long."""

import os
import sqlite3
import tempfile
import time
from unittest import mock

import pytest

from ledger_gate.core.context import Call
from ledger_gate.workspace import calls, upkeep
from tests.support.home import wait_until
from tests.undo.conftest import Agent, picture

pytestmark = pytest.mark.in_process


def summary(agent):
    return [(change["kind"], change["files"]) for change in agent.changes()]


def test_calls_that_only_read_or_are_denied_make_no_store(agent, installed):
    agent.run("git status; cat README.md")
    assert agent.session.bash("rm -rf ~").decision == "deny"
    installed.cli("disable", "undo")
    agent.script("touch new")
    assert not (installed.state / "undo").exists()
    assert "enable undo" in installed.cli("changes").stdout
    assert "enable undo" in installed.cli("undo", check=False).stderr


def test_undoing_twice_counts_once_and_folders_are_no_files(agent, installed):
    agent.script("rm -r src")
    [change] = agent.changes()
    for _ in range(2):
        agent.undo(str(change["id"]))
    assert len(agent.changes()) == 2
    assert installed.json("report")["restored"] == {"undos": 1, "files": 2}


def test_a_commit_is_the_change_of_the_call_that_ran_git(agent):
    agent.run("git commit -q --allow-empty -m Mine")
    agent.run("git commit -q --allow-empty -m Yours", shown="mkdir -p src")
    assert [change["kind"] for change in agent.changes()] == ["unsure", "call"]


def test_the_agent_is_not_told_to_undo_what_the_person_approved(agent):
    agent.by_hand("echo mine >>README.md; echo mine >notes.txt")
    approved = agent.run("git checkout -- README.md")
    assert agent.before.decision == "ask"
    assert "README.md" in approved.context and "--yes" not in approved.context
    assert "--yes" in agent.script("rm notes.txt").context

    agent.by_hand("echo mine >notes.txt")
    agent.begin("Bash", command="rm notes.txt")
    agent.fire("Stop")
    agent.home.cli("allow", agent.home.json("report")["stopped"][0]["id"], "--yes")
    allowed = agent.run("rm notes.txt")
    assert agent.before.decision == "pass"
    assert "notes.txt" in allowed.context and "--yes" not in allowed.context


def test_a_cache_is_no_lost_work_even_if_the_call_names_it(agent):
    agent.by_hand("mkdir -p node_modules/.vite/a; echo 1 >node_modules/.vite/a/results.json")
    assert not agent.run("rm -rf node_modules/.vite").context


def test_an_old_file_in_a_temp_folder_is_no_lost_work(agent):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        for command in ("echo new >", "rm"):
            agent.by_hand(f"echo old >{folder}/out.txt")
            assert not agent.run(f"{command} {folder}/out.txt").context


def test_an_index_that_stages_the_same_is_not_named(agent):
    agent.by_hand("echo mine >>README.md; touch -d 2020-01-01 src/app.py")
    agent.script("git status -s; git checkout -q -- README.md")
    [change] = agent.changes(agent.changes()[0]["id"])
    plan = agent.undo()
    assert (change["git"], plan["git"], plan["restored"]) == ([], [], ["README.md"])


@pytest.mark.parametrize("sends_ids", [True, False])
def test_parallel_calls_and_a_persons_edit_are_told_apart(agent, project, sends_ids):
    agent.sends_ids = sends_ids
    one, two = (agent.begin("Write", file_path=str(project / name)) for name in "ab")
    agent.by_hand("touch a b persons")
    agent.end(two), agent.end(one, failed=True)
    mcp = agent.begin("mcp__files__tidy")
    agent.by_hand("rm README.md")
    agent.end(mcp)
    assert sorted(summary(agent)) == [("call", ["README.md"]), ("call", ["a"]), ("call", ["b"])]


def test_what_either_of_two_agents_did_is_credited_to_neither(agent, installed, project):
    other = Agent(installed, project)
    agent.by_hand("echo mine > notes")
    one, two = agent.begin("Bash", command="make > log"), other.begin("Bash", command="make")
    agent.by_hand("rm notes; touch log")
    told = other.end(two).context
    agent.end(one)
    assert ("notes" in told, "--yes" in told) == (True, False)
    assert sorted(summary(agent)) == [("call", ["log"]), ("shared", ["notes"])]
    assert [len(agent.changes("--session", each.session.id)) for each in (agent, other)] == [2, 1]
    other.begin("Bash", command="ledger-gate undo --yes")
    assert installed.cli("undo", "-y", env={"CLAUDECODE": "1"}, check=False).returncode == 1
    agent.undo(), agent.undo()
    assert (project / "notes").exists()


def test_only_a_person_undoes_a_long_command_and_is_warned(agent, installed, project):
    agent.by_hand("echo mine > notes")
    call = agent.begin("Bash", command="make")
    agent.by_hand("rm notes; echo later > new")
    with mock.patch("time.time", return_value=time.time() + 60):
        told = agent.end(call).context
    assert ("notes" in told, "--yes" in told) == (True, False)
    agent.begin("Bash", command="ledger-gate undo --yes")
    assert installed.cli("undo", "-y", env={"CLAUDECODE": "1"}, check=False).returncode == 1
    undone = agent.undo()
    assert undone["warnings"]
    agent.undo(undone["id"])
    assert (project / "new").read_text() == "later\n"


def test_undo_gets_past_a_formatter_and_what_was_edited_since(agent, project):
    for text in ("a = 1\n", "a = 2\n", "a = f('x',\n  2)"):
        agent.write("a.py", text)
    (project / "a.py").write_text('a = f("x", 2)\n')
    agent.write("b.py", "b = 1\n")
    (project / "b.py").write_text("b = -1\n")
    assert agent.undo()["kept"] == ["b.py"]
    assert agent.undo()["restored"] == ["a.py"]
    for _ in range(2):
        agent.undo("--path", project / "a.py")
    assert [path.name for path in project.glob("*.py")] == ["b.py"]


def test_a_loss_is_found_behind_many_committed_files(agent):
    agent.by_hand(
        "mkdir a; cd a; for n in {1..2100}; do echo same > $n; done; git add .; git commit -qm A"
    )
    agent.by_hand("echo mine > notes")
    with mock.patch.multiple(calls, FIRST_SIGHT_SECONDS=60):
        agent.script("true"), agent.script("true")
    assert ": notes." in agent.script("rm -r a notes").context


def test_hooks_that_are_sent_again_leave_no_call_open_and_repeat_the_notice(agent):
    agent.by_hand("echo mine > notes")
    call = {"tool_name": "Bash", "tool_input": {"command": "make"}, "tool_use_id": "one"}
    with mock.patch("ledger_gate.store.journal.new_call_id", return_value="same"):
        agent.fire("PreToolUse", **call), agent.fire("PreToolUse", **call)
    agent.by_hand("rm notes")
    agent.end(call)
    with mock.patch("tests.support.in_process.Call", lambda id, _, *r: Call(id, "entrypoint", *r)):
        assert "notes" in agent.end(call).context
    agent.by_hand("touch persons")
    assert summary(agent) == [("call", ["notes"])]


def test_edits_after_a_refused_call_are_not_undone_unless_named(agent, project):
    agent.begin("Bash", command="make")
    agent.by_hand("echo mine > notes")
    agent.session.prompt("No, I did it myself.")
    assert summary(agent) == [("unsure", ["notes"])]
    assert agent.undo()["error"]["code"] == "no-change"


def test_edits_made_while_a_call_waits_for_permission_are_kept(agent, project, monkeypatch):
    monkeypatch.setattr("ledger_gate.undo.checks._LONGEST_HOOK_DELAY", 0)
    call = agent.begin("Bash", command="make")
    agent.by_hand("sleep .02; echo mine > notes; rm src/app.py")
    allowed = time.time()
    agent.by_hand("sleep .5; rm README.md")
    agent.fire("PostToolUse", **call, duration_ms=(time.time() - allowed) * 1000)
    assert sorted(summary(agent)) == [("call", ["README.md"]), ("unsure", ["notes", "src/app.py"])]


def test_what_a_background_command_does_later_is_a_change(agent, project, tmp_path):
    agent.script("(until [ -e ../go ]; do sleep .02; done; rm README.md; touch ../done) &")
    (tmp_path / "go").touch()
    wait_until((tmp_path / "done").exists)
    wait_until(agent.changes)
    agent.by_hand("touch persons")
    assert summary(agent) == [("background", ["README.md"])]
    agent.undo()
    assert (project / "README.md").exists()


@pytest.mark.parametrize(
    ("command", "is_loss"),
    [
        ("git reset -q --hard", True),
        ("rm notes", True),
        ("echo other > .env", True),
        ("git stash drop -q", True),
        ("git stash drop -q; touch new", True),
        ("git branch -qD other", True),
        ("git pack-refs --all; git branch -f other main", True),
        ("git tag kept other; git checkout -qB other", False),
        ("git branch -m other renamed; git pack-refs --all", False),
        ("rm README.md own; mv notes moved; echo more >> src/app.py", False),
        ("git stash -qu; git switch -q other", False),
        ("git commit -qam Work; git stash pop -q", False),
    ],
)
def test_only_the_loss_of_anothers_uncommitted_work_is_announced(agent, command, is_loss):
    agent.by_hand(
        "git switch -qc other; echo x > src/app.py; git commit -qam X; git switch -q main;"
        "echo x >> README.md; git stash -q; echo '# mine' >> src/app.py; echo mine > notes;"
        "echo .env > .git/info/exclude; echo A=1 > .env"
    )
    agent.write("own", "the agent's\n")
    answer = agent.script(command)
    way_back = f"ledger-gate undo {agent.changes()[0]['id']}"
    told = (way_back in answer.context, way_back in answer.json.get("systemMessage", ""))
    assert told == (is_loss, is_loss)


def test_the_list_names_the_index_only_when_something_was_staged(agent):
    agent.by_hand("echo mine > notes")
    for command in ("touch README.md; git status; git branch side", "git add notes"):
        agent.script(command)
    assert [change["git"] for change in agent.changes()] == [["index"], ["refs/heads/side"]]


def test_deleting_committed_files_of_a_new_repository_is_no_loss(agent):
    assert not agent.script("rm -r src").context


def test_only_a_removed_worktrees_uncommitted_files_are_a_loss(agent):
    agent.by_hand("git worktree add -q ../tree; echo mine > ../tree/notes")
    told = agent.run("git worktree remove -f ../tree").context
    assert ("tree/notes" in told, "README.md" in told) == (True, False)


def test_a_file_whose_name_cannot_be_recorded_is_held_too(agent, project):
    for name in ("../odd\nname", "pages/[id].js"):
        (project / name).parent.mkdir(exist_ok=True)
        (project / name).write_text("mine")
        agent.write(name, "other")
        agent.undo()
        assert (project / name).read_text() == "mine"


def test_an_agent_undoes_only_its_own_session(agent, installed, project):
    Agent(installed, project).write("theirs", "x")
    agent.write("own", "x")
    _, theirs = (change["id"] for change in agent.changes())
    call = agent.begin("Bash", command="ledger-gate undo --yes")
    for arguments, exit_code in (
        ([theirs], 1),
        (["--since", theirs], 1),
        (["--empty"], 1),
        ([], 0),
    ):
        ran = installed.cli("undo", "-y", *arguments, env={"CLAUDECODE": "1"}, check=False)
        assert ran.returncode == exit_code
    assert not agent.end(call).context
    assert summary(agent) == [("undo", ["own"]), ("call", ["own"]), ("call", ["theirs"])]
    store = installed.state / "undo/store.db"
    assert agent.session.bash(f'strings "{store}"').decision != "pass"


@pytest.mark.parametrize(
    ("own", "other"), [("ledger-gate undo -y", "ledger-gate undo -y"), ("sh tidy.sh", "make")]
)
def test_an_agent_is_not_taken_for_a_session_that_runs_beside_it(agent, project, own, other):
    beside = Agent(agent.home, project)
    beside.write("theirs", "x")
    agent.begin("Bash", command=own)
    beside.begin("Bash", command=other)
    ran = agent.home.cli("undo", "-y", "--json", env={"CLAUDECODE": "1"}, check=False)
    assert (project / "theirs").exists()
    assert "user-only" in ran.stdout + ran.stderr


def test_a_diff_shows_no_secret(agent, installed):
    agent.script("echo 'x=plainword' > .env; echo 'password = \"s3cr3t-V4lue-9\"' >> src/app.py")
    shown = installed.cli("changes", agent.changes()[0]["id"]).stdout
    assert "+password" in shown
    assert ("s3cr3t" in shown, "plainword" in shown) == (False, False)


def test_a_first_point_that_ran_out_of_time_deletes_nothing_and_is_finished(agent, project):
    before = picture(project)
    with (
        mock.patch.object(calls, "FIRST_SIGHT_SECONDS", 0),
        mock.patch("ledger_gate.core.jobs.start"),
    ):
        call = agent.begin("Bash", command="make")
    assert agent.before.json["systemMessage"]
    agent.end(call)
    assert agent.changes() == []
    with mock.patch.dict(os.environ, agent.home.environment):
        upkeep.tend_store()
    agent.script("rm -r src")
    agent.undo()
    assert picture(project) == before


def test_the_store_is_pruned_by_size_and_age_and_can_be_emptied(agent, installed, project):
    installed.configure(undo={"storeMegabytes": 2})
    store = installed.state / "undo/store.db"

    def prune(days_later=0):
        moment = time.time() + days_later * 86_400
        with (
            mock.patch.dict(os.environ, installed.environment),
            mock.patch("time.time", lambda: moment),
        ):
            upkeep.tend_store()

    for _ in range(12):
        before = picture(project)
        agent.script("head -c 200000 /dev/urandom > data")
        prune()
    assert 1 < len(agent.changes()) < 12
    assert store.stat().st_size < 2 * 2**20
    agent.undo()
    assert picture(project) == before
    prune(days_later=8)
    assert sqlite3.connect(store).execute("SELECT count(*) FROM chunks").fetchone() == (0,)
    agent.write("new", "x")
    installed.cli("undo", "--empty", "--yes")
    assert (agent.changes(), store.exists()) == ([], False)


def test_a_broken_store_stops_no_call_and_is_replaced(agent, installed):
    (installed.state / "undo").mkdir(parents=True)
    (installed.state / "undo/store.db").write_text("not a database" * 100)
    agent.script("touch one")
    assert agent.before.json["systemMessage"]
    agent.script("touch two")
    assert summary(agent) == [("call", ["two"])]
    set_aside = installed.state / "undo/store.db.corrupt"
    for days, is_kept in ((6, True), (8, False)):
        os.utime(set_aside, (0, time.time() - days * 86_400))
        with mock.patch.dict(os.environ, installed.environment, clear=True):
            assert upkeep.is_due() != is_kept
            upkeep.tend_store()
        assert set_aside.exists() == is_kept
