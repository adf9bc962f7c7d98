"""Ways to lose work, each really run in a scratch project and then undone."""

import os
import sqlite3
from unittest import mock

import pytest

from ledger_gate.undo import undoing
from tests.support.home import git, write_files
from tests.undo.conftest import Agent, picture

pytestmark = pytest.mark.in_process

PERSONS_WORK = r"""
printf '.env\n*.db\nbuild/\nnode_modules/\n' > .gitignore; git add .; git commit -qm Ignore
git switch -qc packed; echo a > a; git add a; git commit -qm A; git switch -q main; git gc -q
git switch -qc feature; echo b > b; git add b; git commit -qm B; git switch -q main
for n in 1 2; do echo $n >> README.md; git stash -q; done
git init -q nested; echo inner > nested/file; git -C nested add .; git -C nested commit -qm Inner
echo staged >> src/billing.py; git add src/billing.py; echo '# edited' >> src/app.py
echo TOKEN=hunter2hunter2 > .env; chmod 600 .env; head -c 200000 /dev/urandom > local.db
mkdir -p empty/inner dist; echo source > dist/file; echo 'echo hi' > run; chmod 750 run
ln -s src/app.py link; ln -s nowhere dangling; ln -s src folder-link; echo notes > notes
echo odd > $'new\nline'; echo odd > $'\xff\xfe'; echo odd > ' -rf *'; echo x > poetry.lock
"""
LOSSES = [
    "git reset -q --hard HEAD~1",
    "git clean -qffdx",
    "git checkout -q HEAD -- .; git stash clear",
    "git stash drop -q stash@{1}",
    "git stash -qu",
    "git branch -qD feature packed; git reflog expire --expire=now --all; git gc -q --prune=now",
    "git stash -q; git rebase -q feature",
    "git add notes; git commit -q --amend -m Other",
    "git rm -qr --cached src -f",
    "git switch -qf feature",
    "git init -q fresh; git worktree add -q tree feature",
    "rm -rf .git",
    "rm -rf nested/.git empty",
    "chmod -R go+w .; chmod 0 run; chmod 500 src",
    "mv src lib; ln -s lib src",
    "rm notes link; mkdir notes link; echo x > notes/x; rm -r src; echo x > src",
    "ln -sfn empty folder-link; ln -sf run notes",
    ": > local.db; mv .env src/app.py; exit 1",
    "cp -p src/app.py ../was; sed s/a/b/ ../was > src/app.py; touch -r ../was src/app.py",
    "ln notes ../twin; echo other > ../twin; rm ../twin",
    'rm -rf "$PWD"',
]


def git_view(project):
    asked = ("for-each-ref", "stash list", "ls-files -s", "symbolic-ref HEAD", "worktree list")
    git(project, "fsck", "--connectivity-only")
    return [git(project, *words.split()) for words in asked]


def test_each_loss_is_restored_and_each_undo_can_be_undone(agent, project):
    agent.by_hand(PERSONS_WORK)
    agent.script("true")
    before = picture(project), git_view(project), git(project / "nested", "log")
    for number, loss in enumerate(LOSSES):
        agent.sends_ids = number % 2
        agent.script(loss)
        damaged = picture(project)
        done = agent.undo()
        assert (done["kept"], done["unsaved"], done["failed"]) == ([], [], {}), loss
        assert not any(change["undone_in_part"] for change in agent.changes()[:2]), loss
        assert (picture(project), git_view(project), git(project / "nested", "log")) == before, loss
        assert not any(path.stat().st_mode & 0o002 for path in project.glob(".git/**/*")), loss
        if number % 3 == 1:
            redone = agent.undo(done["id"])
            assert picture(project) == damaged, loss
            agent.undo(redone["id"])


def test_a_persons_later_work_is_kept_and_named(agent, project):
    agent.script("echo x >> README.md; echo x >> src/app.py; mkdir new; echo x | tee new/a new/b")
    agent.by_hand("echo mine >> README.md; echo mine > new/b; echo mine > new/c")
    assert [change["files"] for change in agent.changes()] == [
        ["README.md", "new/a", "new/b", "src/app.py"]
    ]
    assert agent.undo()["kept"] == ["README.md", "new/b"]
    assert agent.changes()[-1]["undone_in_part"]
    assert git(project, "status", "-s", "-uall").split() == [
        "M",
        "README.md",
        "??",
        "new/b",
        "??",
        "new/c",
    ]


def test_branches_and_stashes_come_back_beside_those_made_since(agent, project):
    agent.by_hand(PERSONS_WORK)
    staged = git(project, "ls-files", "-s")
    agent.script("git branch -qD packed feature; git stash drop -q; git reset -q --hard")
    [loss] = agent.changes()
    agent.by_hand("echo 3 >> README.md; git stash -q; git branch later; git status >/dev/null")
    agent.script("git reflog expire --expire=now HEAD; git gc -q --prune=now")
    agent.undo(loss["id"])
    git(project, "fsck")
    assert git(project, "show", "packed:a", "feature:b").split() == ["a", "b"]
    ends = {git(project, "show", f"stash@{{{n}}}:README.md")[-2] for n in range(3)}
    assert (ends, git(project, "ls-files", "-s")) == ({"1", "2", "3"}, staged)
    git(project, "rev-parse", "later")


def test_a_new_repository_stays_whole_once_it_is_used(agent, project):
    agent.script("git init -q fresh; git -C fresh commit -q --allow-empty -m One")
    agent.by_hand("git -C fresh commit -q --allow-empty -m Two")
    assert "fresh/.git" in agent.undo()["kept"]
    git(project / "fresh", "fsck")
    assert git(project / "fresh", "log", "--format=%s").split() == ["Two", "One"]


def test_named_files_elsewhere_are_held_and_a_home_folder_is_not(installed, project, tmp_path):
    write_files(installed.path, {"diary": "private", "notes/a": "a", "list": "one"})
    agent, before = Agent(installed, installed.path), picture(installed.path / "notes")
    agent.run("rm -r not*; echo two > list; mkdir -p deep/er; echo x > deep/er/file")
    agent.undo()
    assert picture(installed.path / "notes") == before
    assert ((installed.path / "list").read_text(), (installed.path / "deep").exists()) == (
        "one",
        False,
    )
    with sqlite3.connect(installed.state / "undo/store.db") as store:
        assert not store.execute("SELECT 1 FROM files WHERE name = ?", [b"diary"]).fetchall()


def test_plain_folders_and_worktrees_count(installed, project, tmp_path):
    write_files(tmp_path / "plain", {"essay.txt": "words", "build/notes": "not built"})
    git(project, "worktree", "add", "-q", tmp_path / "tree")
    git(project, "branch", "spare")
    for folder, loss in (("plain", "rm -r ./*"), ("tree", "rm -r src; git branch -qD spare")):
        agent, before = Agent(installed, tmp_path / folder), picture(tmp_path / folder)
        agent.script(loss)
        agent.undo()
        assert picture(tmp_path / folder) == before
    git(project, "rev-parse", "spare")
    (tmp_path / "tree/notes").write_text("mine")
    agent, before = Agent(installed, project), picture(tmp_path / "tree")
    agent.run("git worktree remove --force ../tree")
    agent.undo()
    assert picture(tmp_path / "tree") == before
    assert git(tmp_path / "tree", "status", "-s") == "?? notes\n"
    agent.run("git worktree add -q ../another")
    agent.undo()
    assert not (tmp_path / "another").exists()


def test_what_was_not_saved_is_named_and_never_deleted(agent, installed, project):
    installed.configure(undo={"fileMegabytes": 0.05})
    agent.by_hand("mkdir node_modules; touch node_modules/x; truncate -s 99999 gone moved")
    agent.script("rm -r gone node_modules README.md; mv moved src/there; truncate -s 99999 made")
    assert agent.changes()[0]["unsaved"] == ["gone", "moved", "node_modules"]
    assert installed.cli("undo", "--yes", check=False).returncode == 1
    assert sorted(os.listdir(project)) == [".git", "README.md", "made", "moved", "src"]


def test_a_file_comes_back_from_under_one_that_is_too_large(agent, installed, project):
    installed.configure(undo={"fileMegabytes": 0.05})
    agent.by_hand("truncate -s 99999 large")
    before = picture(project)
    agent.script("mv large README.md; truncate -s 99998 src/app.py")
    agent.undo()
    assert picture(project) == before


def test_choosing_what_to_undo(agent, installed, project):
    for number in "123":
        agent.script(f"echo {number} | tee a b")
    first = agent.changes()[-1]["id"]

    def texts():
        return [path.read_text().strip() for path in sorted(project.glob("[ab]"))]

    assert installed.cli("undo", check=False).returncode == 1  # nobody said yes
    assert (agent.undo(first)["kept"], texts()) == (["a", "b"], ["3", "3"])
    installed.cli("undo", "--path", "a", cwd=project, input="y\n")
    assert texts() == ["2", "3"]
    agent.undo(), agent.undo()
    assert texts() == ["1", "1"]
    agent.undo("--since", first)
    assert texts() == []
    assert agent.undo(999)["error"]["code"] == "no-such-change"


def test_a_damaged_copy_is_reported_and_replaces_nothing(agent, installed, project):
    agent.write("отчёт.md", "old\n")
    agent.write("отчёт.md", "new\n")
    with sqlite3.connect(installed.state / "undo/store.db") as store:
        store.execute("UPDATE chunks SET data = x'789c030000000001'")
    assert list(agent.undo()["failed"]) == [f"{project}/отчёт.md"]
    assert (project / "отчёт.md").read_text() == "new\n"


def test_a_mode_is_not_put_on_what_took_the_files_place_during_the_question(agent, project):
    agent.by_hand("echo x > tool; chmod 755 tool; echo y > private; chmod 600 private")
    agent.script("chmod 644 tool")
    with mock.patch.dict(os.environ, agent.home.environment, clear=True):
        report = undoing.undo(undoing.Request(), lambda _: not agent.by_hand("ln -sf private tool"))
    assert (project / "private").stat().st_mode & 0o777 == 0o600
    assert list(report.failed) == [str(project / "tool")]
