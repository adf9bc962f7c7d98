import json
import shutil

import pytest

from tests.support.home import git, write_files

pytestmark = pytest.mark.in_process

TEST = "from src.app import add_numbers\n\nassert add_numbers(1, 2) == 3\n"


@pytest.fixture
def verify(installed, project, tmp_path):
    def run(contract, *options, env=None):
        (tmp_path / "contract.yaml").write_text(f"objective: Work\n{contract}")
        arguments = ("verify", tmp_path / "contract.yaml", *options)
        return installed.cli(*arguments, cwd=project, env=env, check=False)

    return run


@pytest.mark.parametrize(
    ("contract", "code", "text"),
    [
        ("required_files: [README.md]", 0, "Result: passed"),
        ("required_files: [gone.md]", 1, "gone.md is missing"),
        ("run_tests: sh -c 'printf \"\\033[2Jbad\"; exit 1'", 1, "\\x1b[2Jbad"),
        ("required_files: README.md\nverification_mode: council\ntask_type: writing", 4, "words"),
        ("run_tests: no-such-runner", 5, "cannot start"),
        ("run_lint: true\nlint_path: src", 5, "did you mean `lint_paths`"),
    ],
)
def test_exit_codes(verify, contract, code, text):
    done = verify(contract)
    assert done.returncode == code and text in done.stdout


def test_base_reveals_a_committed_gutting_and_agent_scores_it(verify, project, installed):
    for text in (TEST, "pass\n"):
        write_files(project, {"test_app.py": text})
        git(project, "add", ".")
        git(project, "commit", "-qm", "Work")
    assert "--base" in verify("run_tests: python test_app.py").stdout
    done = verify("run_tests: python test_app.py", "--base", "HEAD~1", "--agent", "ci", "--json")
    assert json.loads(done.stdout)["gate_failed"] == "tests"
    assert "suspended" in installed.cli("agents").stdout
    assert "-1.0" in installed.cli("agents", "ci").stdout
    (row,) = installed.decisions("--rule", "contract-failed")
    assert (row["event"], row["detail"]) == ("Verify", {"score": -1.0, "reputation": 0.19})
    assert "is not a commit" in verify("run_tests: 'true'", "--base", "nowhere").stdout


def test_without_a_file_the_test_command_is_found_and_offered_once(installed, project):
    write_files(project, {"Makefile": "test:\n\ttrue\n"})
    first, second = (installed.cli("verify", cwd=project) for _ in range(2))
    assert "make test" in first.stdout and "--keep" in first.stderr and not second.stderr
    installed.cli("verify", "--keep", cwd=project)
    (project / "Makefile").write_text("test: ; false\n")
    assert (
        installed.cli("verify", cwd=project, env={"CLAUDECODE": "1"}, check=False).returncode == 1
    )


def test_what_the_base_gained_or_the_checkout_lacks_is_not_the_work(verify, project):
    write_files(project, {"other/test_app.py": TEST, ".gitignore": "_version.py\n"})
    git(project, "add", ".")
    git(project, "commit", "-qm", "Shared")
    git(project, "checkout", "-qb", "upstream")
    write_files(project, {"test_later.py": TEST})
    git(project, "add", ".")
    git(project, "commit", "-qm", "Later")
    git(project, "checkout", "-q", "-")
    git(project, "sparse-checkout", "set", "src")
    newer = {"src/new.py": "type Pair[T = int] = T\n", ".venv/pyvenv.cfg": "version = 3.13.1\n"}
    write_files(project, newer | {"src/_version.py": "print(nope)\n"})
    done = verify("run_tests: 'true'", "--base", "upstream")
    assert done.returncode == 0, done.stdout


@pytest.mark.install
def test_lint_gate_needs_no_linter_on_the_path(verify, project):
    write_files(project, {"new.py": "print(nope)\n"})
    assert "F821" in verify("required_files: [new.py]", env={"PATH": "/usr/bin:/bin"}).stdout


def test_a_repository_that_git_refuses_hides_no_deleted_test(verify, project):
    write_files(project, {"test_app.py": TEST})
    with (project / ".git/config").open("a") as settings:
        settings.write("[unfinished\n")
    done = verify("run_tests: python test_app.py")
    assert done.returncode == 5 and "bad config line" in done.stdout
    shutil.rmtree(project / ".git")
    assert verify("run_tests: python test_app.py").returncode == 0


def test_an_agent_can_neither_run_an_unapproved_command_nor_score(verify, project, installed):
    agent = {"CLAUDECODE": "1"}
    assert verify("run_tests: touch ran", env=agent).returncode == 5
    assert not (project / "ran").exists()
    installed.cli("trust", "--yes", cwd=project)
    assert verify("run_tests: touch ran", env=agent).returncode == 0
    assert "may not award" in verify("run_tests: touch ran", "--agent", "me", env=agent).stdout
    assert not installed.decisions("--rule", "contract-passed")


def test_an_empty_git_folder_above_is_no_repository(verify, project):
    shutil.rmtree(project / ".git")
    (project.parent / ".git").mkdir()
    assert verify("run_tests: 'true'").returncode == 0
