"""Secrets go by content, and each step of a call is judged after those before it."""

from uuid import uuid4

import pytest

from ledger_gate.guard.validation import check_file
from tests.support.home import git, write_files

TOKEN = "ghp_" + "aB3dE6gH9" * 4


@pytest.fixture
def stopped(judge, project):
    return lambda *commands: [c for c in commands if judge(c, cwd=project).decision != "pass"]


def test_a_read_is_asked_only_if_it_shows_a_secret(stopped, project):
    write_files(project, {".env": "PORT=3000\n", "app.yaml": f"port: 1\ngithub: {TOKEN}\n"})
    assert not stopped("cat .env", "grep port app.yaml", "head -1 app.yaml", "cp app.yaml b.yaml")
    asked = ["cat app.yaml", "cat app.yaml | grep git", "grep -A1 port app.yaml", "cat *.yaml"]
    asked += ["vercel env pull && cat .env", "env | grep JIRA", "echo $DATABASE_URL"]
    assert stopped(*asked) == asked
    write_files(project, {".env": "PORT=3000\nDB_PASSWORD=hunter2\n"})
    assert stopped("cat .env", "grep ^PORT .env", "cat .env | grep PORT") == ["cat .env"]


def test_only_a_new_secret_stops_a_commit(stopped, project):
    both = ["git add -A && git commit -m a", "git commit -am a"]
    write_files(project, {"tests/keys.py": f"A = '{TOKEN}'\n"})
    assert not stopped(*both)
    write_files(project, {"src/keys.py": f"A = '{TOKEN}'\n"})
    assert stopped(*both, "git add README.md && git commit -m a") == both[:1]
    git(project, "add", ".")
    assert stopped(*both) == both
    git(project, "commit", "-qm", "Keys")
    write_files(project, {"src/keys.py": f"B = '{TOKEN}'\n"})
    assert not stopped(*both)


def test_earlier_steps_count(stopped, project):
    write_files(project, {".gitignore": "private/\n"})
    git(project, "add", ".")
    git(project, "commit", "-qm", "Ignore")
    write_files(project, {"src/app.py": "edited", "private/notes.md": "mine"})
    write_files(project, {"../template/src/app.py": "blank"})
    git(project, "add", ".")
    assert not stopped(
        "git stash -u && git reset --hard",
        "git commit -m 'a (b)' && rm -rf src",
        "echo a >> .gitignore && git clean -fd",
        "cp src/app.py /tmp/app.py && echo a > src/app.py",
        "sed s/a/b/ src/app.py > next && mv next src/app.py",
    )
    asked = [
        "git restore --staged . && git restore .",
        "git commit -m a; git reset --hard",
        "git commit -m a && git reset --hard HEAD~1",
        "git stash || git reset --hard",
        "git stash push README.md && git reset --hard",
        "rm .gitignore && git clean -fd",
        "echo a > private/notes.md",
        "cp -r ../template/src .",
        "cat src/app.py | grep a; cp README.md src/app.py",
    ]
    assert stopped(*asked) == asked


def test_a_remote_branch_may_go_once_it_is_merged(stopped, project):
    for name in ("main", "done"):
        git(project, "update-ref", f"refs/remotes/origin/{name}", "HEAD")
    git(project, "commit", "-q", "--allow-empty", "-m", "More")
    git(project, "update-ref", "refs/remotes/origin/open", "HEAD")
    asked = [f"git push origin --delete {names}" for names in ("main", "done open", "unseen")]
    assert stopped("git push origin :done", *asked) == asked


def test_a_worktree_holds_ignored_files_of_its_own(stopped, project):
    git(project, "worktree", "add", "-q", "../tree")
    write_files(project, {".git/info/exclude": ".env\n", ".env": "A=1", "../tree/.env": "A=1"})
    assert not stopped("git worktree remove ../tree")
    write_files(project, {"../tree/.env": "A=22"})
    assert stopped("git worktree remove ../tree")


def test_a_folder_rule_holds_from_the_top_of_the_project(judge):
    rules = {"blockedActions": [{"id": "a", "when": "cwd glob 'infra/prod/**'"}]}
    assert judge("terraform -chdir=infra/prod plan", policies=[rules]).decision == "deny"
    assert judge("terraform -chdir=infra/dev plan", policies=[rules]).decision == "pass"


@pytest.mark.parametrize(
    "rule", [{"when": "folder ~= 'prod'"}, {"when": "db/migrations/**"}, {"tool": "terraform"}]
)
def test_a_rule_that_cannot_fire_is_reported(tmp_path, rule):
    write_files(tmp_path, {"policy.json": {"blockedActions": [{"id": "a", **rule}]}})
    assert len(check_file(tmp_path / "policy.json", []).warnings) == 1


def test_only_the_sessions_own_work_may_be_lost(installed, project):
    session = installed.session(project, LEDGER_GATE_MODE="off")
    for name in ("src/app.py", "try.py"):
        call = {"tool_name": "Write", "tool_use_id": name}
        call["tool_input"] = {"file_path": str(project / name), "content": "print(1)\n"}
        session.fire("PreToolUse", **call)
        write_files(project, {name: "print(1)\n"})
        session.fire("PostToolUse", **call, tool_response={})
    losing = ("git checkout -- src/app.py", "rm try.py", "echo a > try.py", "git clean -fd")

    def decision(command):
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        call["tool_use_id"] = str(uuid4())
        answer = session.fire("PreToolUse", **call)
        session.fire("PostToolUse", **call, tool_response={})
        return answer.decision

    assert set(map(decision, losing)) == {"pass"}
    write_files(project, {"src/app.py": "a person's edit", "try.py": "and another"})
    assert set(map(decision, losing)) == {"ask"}
