import contextlib
import hashlib
import os

import pytest

from governed_agents.baseline import Baseline, NoSuchCommit
from governed_agents.git import Git, GitError
from tests.support.home import git, make_project, write_files

PROGRAMS = (
    *("filter.a=b.clean", "filter.lfs.process", "filter.lfs.smudge", "core.fsmonitor"),
    *("core.pager", "diff.external", "diff.spy.textconv", "diff.spy.command", "core.sshCommand"),
)
ATTRIBUTES = "* filter=a=b diff=spy\n*.md filter=lfs\n"
COMMANDS = (
    *("status", "status -vv", "diff", "diff HEAD", "diff-index -p HEAD", "diff-files -p", "log -p"),
    *("show HEAD", "ls-files -m", "hash-object -w README.md", "update-index --add src/app.py"),
    *("update-index --really-refresh", "update-ref refs/kept HEAD", f"cat-file -p {'1' * 40}"),
)


@pytest.fixture
def runner(tmp_path):
    return Git({"PATH": f".:{os.defpath}", "HOME": str(tmp_path)})


def touch(*paths):
    for path in paths:
        os.utime(path, (1, 1))


def test_nothing_that_a_repository_or_its_submodule_configures_runs(runner, project, monkeypatch):
    inner = make_project(project / "inner")
    git(project, "add", "inner")
    git(project, "commit", "-qm", "Submodule")
    git(inner, "commit", "-qm", "Moved", "--allow-empty")
    spy = project / "git"
    spy.write_text(f'#!/bin/sh\necho "$0 $*" >> {project.parent}/ran\n')
    spy.chmod(0o755)
    monkeypatch.chdir(project)
    settings = dict.fromkeys(PROGRAMS, str(spy)) | {
        "filter.a=b.required": "true",
        "diff.submodule": "diff",
        "status.submoduleSummary": "true",
        "remote.origin.url": "ssh://host.invalid/repo",
        "remote.origin.promisor": "true",
    }
    for repo, driver in ((project, "outer"), (inner, "inner")):
        write_files(repo, {".gitattributes": f"{ATTRIBUTES}billing.py filter={driver}\n"})
        write_files(repo, {"src/app.py": "changed\n"})
        touch(repo / "README.md", repo / "src/billing.py")
        for key, value in (settings | {f"filter.{driver}.clean": str(spy)}).items():
            git(repo, "config", key, value)
        (repo / ".git/hooks").mkdir(exist_ok=True)
        for hook in ("post-index-change", "reference-transaction"):
            (repo / ".git/hooks" / hook).symlink_to(spy)
    assert b"+changed" in runner.run(project, "diff")
    for command in COMMANDS:
        with contextlib.suppress(GitError):
            runner.run(project, *command.split())
        assert not (project.parent / "ran").exists(), command


@pytest.mark.parametrize("command", ["fetch", "add .", "-c a=b status", "cat-file --textc HEAD:a"])
def test_what_could_run_a_program_is_refused(runner, project, command):
    with pytest.raises(GitError) as refused:
        runner.run(project, *command.split())
    assert refused.value.exit_code is None


def test_stdin_variables_and_gits_own_message(runner, project, tmp_path):
    blob = runner.run(project, "hash-object", "-w", "--stdin", stdin=b"text").decode().strip()
    index = {"GIT_INDEX_FILE": str(tmp_path / "index")}
    runner.run(project, "update-index", "--add", "--cacheinfo", f"100644,{blob},a", env=index)
    assert runner.run(project, "ls-files", env=index) == b"a\n"
    with pytest.raises(GitError, match="nonesuch") as failed:
        runner.run(project, "ls-tree", "nonesuch")
    assert failed.value.exit_code == 128


def test_files_that_git_stores_in_another_form_change_only_when_edited(runner, project):
    large = "x" * 100_000
    pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 100000\n"
    pointer = pointer.format(hashlib.sha256(large.encode()).hexdigest())
    (project.parent / "pointer").write_text(pointer)
    git(project, "config", "filter.lfs.clean", f"cat >/dev/null; cat {project.parent}/pointer")
    git(project, "config", "filter.crypt.clean", "tr a-z b-za")
    attributes = "*.bin filter=lfs\n*.key filter=crypt\n*.bat text eol=crlf\n"
    files = {"a.bin": large, "absent.bin": pointer, "a.key": "one\n", "a.bat": "one\r\n"}
    write_files(project, files | {".gitattributes": attributes})
    git(project, "add", ".")
    git(project, "commit", "-qm", "Converted")
    start = Baseline.capture(project)
    touch(*(project / name for name in files))
    assert start.changes() == {}
    assert runner.run(project, "status", "--porcelain", "--", ":!a.key") == b""
    write_files(project, {"a.bin": "y" * 100_000, "a.key": "two\n", "a.bat": "two\r\n"})
    assert set(start.changes()) == {"a.bin", "a.key", "a.bat"}


def test_an_empty_git_folder_above_is_no_repository(tmp_path):
    write_files(tmp_path, {"work/a.py": ""})
    (tmp_path / ".git").mkdir()
    with pytest.raises(NoSuchCommit):
        Baseline.at_commit(tmp_path / "work", "HEAD")
