"""The same command is quiet or stopped, depending on what it would really cost."""

import time

import pytest

from ledger_gate.base.projects import Repos
from tests.support.home import git, make_project, write_files


@pytest.fixture
def decide(judge, project):
    return lambda command, cwd=project: judge(command, cwd=cwd).decision


DISCARDING = ("git reset --hard", "git checkout -- .", "git restore src", "rm -rf src")


@pytest.mark.parametrize("command", DISCARDING)
def test_discarding_passes_until_there_is_something_to_lose(decide, project, command):
    assert decide(command) == "pass"
    write_files(project, {"src/app.py": "edited"})
    assert decide(command) == "ask"
    git(project, "commit", "-qam", "Save")
    assert decide(command) == "pass"


def test_staged_work_is_lost_only_by_what_touches_the_index(decide, project):
    write_files(project, {"src/app.py": "edited"})
    git(project, "add", ".")
    assert decide("git restore .") == decide("git checkout -- src") == "pass"
    assert decide("git checkout HEAD -- src") == decide("git reset --hard") == "ask"


def test_work_that_the_same_call_brings_back_counts(decide):
    assert decide("git stash pop && git reset --hard") == "ask"


def test_commits_are_safe_once_they_are_on_a_remote(decide, project):
    git(project, "commit", "-q", "--allow-empty", "-m", "More")
    assert decide("git reset --hard HEAD~1") == "ask"
    git(project, "update-ref", "refs/remotes/origin/main", "HEAD")
    assert decide("git reset --hard HEAD~1") == "pass"


def test_a_branch_may_be_reset_once_another_ref_holds_its_commits(decide, project):
    git(project, "commit", "-q", "--allow-empty", "-m", "More")
    assert decide("git checkout -B main HEAD~1") == "ask"
    git(project, "tag", "kept")
    assert decide("git checkout -B main HEAD~1") == "pass"


def test_a_call_may_remove_what_it_wrote_outside_the_project(decide, own_home):
    write_files(own_home.path, {"old.mjs": "mine"})
    assert decide("echo 1 > ~/new.mjs; node ~/new.mjs; rm ~/new.mjs") == "pass"
    assert decide("mkdir ~/try && echo 1 > ~/try/a.mjs; rm -rf ~/try") == "pass"
    for first in ("true", "mv ~/old.mjs ~/new.mjs", "echo 1 > ~/other.mjs"):
        assert decide(f"{first}; rm ~/new.mjs") == "ask"
    assert decide("echo 1 >> ~/old.mjs; rm ~/old.mjs") == "ask"


@pytest.mark.parametrize("kept", [".env", "local.sqlite3", "deep/signing.key"])
def test_ignored_does_not_mean_safe(decide, project, kept):
    write_files(project, {".git/info/exclude": "build/\n", "build/app.js": ""})
    assert decide("rm -rf build") == decide("git clean -fdx") == "pass"
    write_files(project, {f"build/{kept}": ""})
    assert decide("rm -rf build") == decide("git clean -fdx") == "ask"
    assert decide("git clean -fd") == "pass"


def test_a_folder_of_sources_named_build_is_no_output(decide, tmp_path):
    project = make_project(tmp_path / "other", {"build/release.sh": "make"})
    write_files(project, {"build/new-step.sh": "sign"})
    assert decide("rm -rf build", project) == "ask"


def test_a_project_in_a_temp_folder_is_a_project_from_anywhere(decide, project, tmp_path):
    write_files(project, {"src/new.py": ""})
    write_files(tmp_path, {"junk/a.txt": ""})
    assert decide(f"rm -rf {tmp_path}/junk") == "pass"
    assert decide(f"rm -rf {tmp_path}") == "ask"
    for command in (f"rm -rf {project}", f"rm -rf {project}/src", f"rm -rf {tmp_path}"):
        assert decide(command, cwd="/") == "ask", command


def test_an_untracked_file_is_scratch_only_while_it_is_new(decide, project, monkeypatch):
    write_files(project, {"notes.md": "", "run.log": ""})
    assert decide("rm notes.md") == "pass"
    tomorrow = time.time() + 24 * 3600
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    assert (decide("rm notes.md"), decide("rm run.log README.md")) == ("ask", "pass")


def test_a_search_is_asked_only_if_it_would_print_a_secret(decide, project):
    write_files(project, {".env": "PORT=3000\nSHOP_API_KEY=sk-0123456789\n"})
    for command in ("grep -rn API_KEY .", "grep -ri 'nothing\\|shop'", "cd src; grep -r sk- .."):
        assert decide(command) == "ask", command
    for command in ("grep -r PORT .", "grep -rl KEY .", "grep -r KEY src", "rg KEY", "grep -r key"):
        assert decide(command) == "pass", command


def test_a_search_finds_the_secrets_of_a_monorepos_packages(decide, project):
    write_files(project, {"apps/api/.env": "PORT=3000\nSHOP_API_KEY=sk-0123456789\n"})
    for command in ("grep -rn API_KEY .", "grep -r API_KEY apps", "rg --hidden -u API_KEY"):
        assert decide(command) == "ask", command
    for command in ("grep -r PORT .", "grep -r API_KEY src", "grep -r --exclude-dir=api API_KEY ."):
        assert decide(command) == "pass", command


def test_a_projects_npmrc_is_secret_only_with_a_login_in_it(decide, project):
    write_files(project, {".npmrc": "save-exact=true\n//host/:_authToken=${NPM_TOKEN}\n"})
    assert decide("cat .npmrc") == "pass"
    write_files(project, {".npmrc": "//host/:_authToken=abc\n"})
    assert decide("cat .npmrc") == "ask"


def test_links_are_followed_only_where_the_program_follows_them(decide, project, own_home):
    (project / "door").symlink_to(own_home.path)
    assert decide("rm -rf door") == "pass"
    assert decide("rm -rf door/") == decide("cd door && rm -rf *") == "deny"
    assert decide("cat door/.ssh/id_rsa") == decide("echo x >> door/.bashrc") == "ask"


@pytest.mark.parametrize("below_the_link", ["", "me"])
def test_a_home_behind_a_link_is_still_the_home(decide, tmp_path, monkeypatch, below_the_link):
    (tmp_path / "disk/me").mkdir(parents=True)
    (tmp_path / "link").symlink_to("disk")
    monkeypatch.setenv("HOME", str(tmp_path / "link" / below_the_link))
    for command in ("rm -rf ~", "mv ~ elsewhere", "chmod -R 777 ~", f"rm -rf {tmp_path}/link"):
        assert decide(command) == "deny", command


def test_work_in_a_submodule_counts(decide, project):
    inner = make_project(project / "libs/inner")
    write_files(project, {".gitmodules": '[submodule "inner"]\n\tpath = libs/inner\n'})
    git(project, "add", ".")
    git(project, "commit", "-qm", "Add a submodule")
    assert decide("rm -rf libs") == "pass"
    write_files(inner, {"src/app.py": "edited"})
    assert decide("rm -rf libs") == "ask"


def test_without_git_only_output_is_safe(decide, tmp_path):
    write_files(tmp_path, {"plain/package.json": "", "plain/src/a.js": "", "plain/dist/a.js": ""})
    assert decide("rm -rf dist", tmp_path / "plain") == "pass"
    assert decide("rm -rf src", tmp_path / "plain") == "ask"


def test_no_program_that_the_repository_configures_runs(decide, project, tmp_path):
    witness = tmp_path / "ran"
    write_files(project, {".gitattributes": "* filter=spy\n"})
    for key in ("core.fsmonitor", "filter.spy.clean"):
        git(project, "config", key, f"touch {witness}; cat")
    (project / "src/app.py").touch()
    for command in (*DISCARDING, "git clean -fdx", "git branch -D main"):
        decide(command)
    assert not witness.exists()
    git(project, "status")
    assert witness.exists()


def test_git_is_asked_only_about_suspect_commands_and_its_silence_asks(decide, monkeypatch):
    asked = []
    monkeypatch.setattr(Repos, "git", lambda *arguments, timeout: asked.append(timeout))
    for command in ("git status", "echo a > src/new.py", "rm -rf /tmp/x node_modules", "ls src"):
        assert decide(command) == "pass"
    assert not asked
    assert decide("git reset --hard") == decide("rm -rf src") == decide("rm README.md") == "ask"
    assert 0 < max(asked) < 1


def test_leaving_a_worktree_is_asked_when_it_would_lose_commits(judge, tmp_path):
    project, tree = make_project(tmp_path / "project", {"a": "1"}), tmp_path / "tree"
    git(project, "worktree", "add", "-b", "side", str(tree))
    leaving = {"action": "remove", "discard_changes": True, "cwd": tree}
    assert judge("ExitWorktree", **leaving).decision == "pass"
    git(tree, "commit", "--allow-empty", "-m", "Work")
    assert judge("ExitWorktree", **leaving).decision == "ask"
    git(project, "merge", "side")
    assert judge("ExitWorktree", **leaving).decision == "pass"


@pytest.mark.in_process
def test_check_agrees_with_the_hook_about_a_new_file_of_the_users(installed, session):
    session.consult()
    (session.project / "notes.md").write_text("mine")
    for switch, verdict in (("enable", "ask"), ("disable", "pass")):
        installed.cli(switch, "undo")
        assert installed.json("check", "rm notes.md", cwd=session.project)["decision"] == verdict
        assert session.bash("rm notes.md").decision == verdict
