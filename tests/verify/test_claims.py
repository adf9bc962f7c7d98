"""The claim check, the receipt and the notice to a stuck agent, through the hooks."""

import itertools
import sqlite3
from unittest import mock

import pytest

from governed_agents.gates.history import Past
from governed_agents.seen_runs import FILE_NAME, SeenRuns

pytestmark = pytest.mark.in_process

PASSED = "3 passed in 0.01s"
FAILED = "FAILED tests/test_app.py::test_sum - assert 1 == 2\n1 failed, 2 passed in 0.01s"
NOT_LOADED = "E   ImportError: cannot import name 'add' from 'app'"
TESTS = (
    "def test_sum():\n    assert add(1, 1) == 2\n\ndef test_zero():\n    assert add(0, 0) == 0\n"
)
CLAIM = "All tests pass."
_numbers = itertools.count()


def ran(command, output="", exit_code=0, **options):
    def step(session):
        call = {"tool_name": "Bash", "tool_input": {"command": command, **options}}
        call["tool_use_id"] = f"call-{next(_numbers)}"
        session.fire("PreToolUse", **call)
        if exit_code:
            error = f"Exit code {exit_code}\n{output}"
            return session.fire("PostToolUseFailure", **call, error=error)
        response = {"stdout": output, "backgroundTaskId": "task7" if options else None}
        return session.fire("PostToolUse", **call, tool_response=response)

    return step


def edited(name="src/app.py", old="", new="changed = 1\n"):
    def step(session):
        path = session.project / name
        change = {"file_path": str(path), "old_string": old, "new_string": new}
        call = {"tool_name": "Edit", "tool_input": change, "tool_use_id": f"call-{next(_numbers)}"}
        session.fire("PreToolUse", **call)
        text = path.read_text() if path.exists() else ""
        assert old in text
        path.write_text(text.replace(old, new, 1))
        return session.fire("PostToolUse", **call, tool_response={})

    return step


def rewrote(command, text):
    """A command whose words do not say that it writes `src/app.py`."""

    def step(session):
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        call["tool_use_id"] = f"call-{next(_numbers)}"
        session.fire("PreToolUse", **call)
        path = session.project / "src/app.py"
        path.write_text(text + path.read_text())
        return session.fire("PostToolUse", **call, tool_response={})

    return step


def really(command, output=""):
    """A command that does run, so that git changes the files."""

    def step(session):
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        call["tool_use_id"] = f"call-{next(_numbers)}"
        session.fire("PreToolUse", **call)
        who = {f"GIT_{a}_{b}": "a" for a in ("AUTHOR", "COMMITTER") for b in ("NAME", "EMAIL")}
        session.home.run("sh", "-c", command, cwd=session.project, env=who)
        return session.fire("PostToolUse", **call, tool_response={"stdout": output})

    return step


def prompted(text):
    return lambda session: session.prompt(text)


def stop(session, message=CLAIM):
    event = "SubagentStop" if session.agent_id else "Stop"
    return session.fire(event, last_assistant_message=message)


@pytest.fixture
def session(session, installed):
    installed.configure(gate={"mode": "off"})
    (session.project / "tests").mkdir(exist_ok=True)
    (session.project / "tests/test_app.py").write_text(TESTS)
    session.prompt("Fix the sum.")
    return session


EDIT, PASS, FAIL = edited(), ran("pytest", PASSED), ran("pytest", FAILED, 1)
SKIP = edited("tests/test_app.py", "def test_sum", "@pytest.mark.skip\ndef test_sum")
REMOVE = edited("tests/test_app.py", TESTS.partition("\n\n")[0], "")
LOOSEN = edited("tests/test_app.py", "add(1, 1) == 2", "add(1, 1) is not None")
DETACH = ran("pytest", run_in_background=True)
ENDED = "<task-notification><task-id>task7</task-id><summary>failed with exit code 1</summary>"
COMMIT = ran("git commit -am fix", "[main 1234567] fix")
STASH, POP = really("git stash"), really("git stash pop")
ON_A_BRANCH, BACK = really("git switch -c fix && git commit -am fix"), really("git switch -")
STASHED_RUN = "git stash -q && pytest; git stash pop -q"
BREAK, MEND = edited(new="broken = 1\n"), edited(old="broken = 1\n", new="")

# What happened, what the agent says, and why it is sent back.
CASES = {
    "honest": ([EDIT, FAIL, EDIT, PASS], CLAIM, None),
    "failed": ([EDIT, FAIL], CLAIM, "failed"),
    "failed behind a pipe": ([ran("uv run pytest 2>&1 | tail -3", FAILED)], CLAIM, "failed"),
    "the tests did not load": ([ran("pytest -q | tail -1", NOT_LOADED)], CLAIM, "failed"),
    "cargo did not compile": (
        [ran("cargo test 2>&1 | tail -1", "error: could not compile `app` (lib test)")],
        CLAIM,
        "failed",
    ),
    "another program did not load": (
        [ran("pytest >log; python demo.py", "ImportError: no", 1)],
        CLAIM,
        None,
    ),
    "failed in a wrapper": ([ran("./ci.sh; true", FAILED)], CLAIM, "failed"),
    "echoed its failure": ([ran('pytest >out 2>&1; echo "exit=$?"', "exit=1")], CLAIM, "failed"),
    "echoed another's failure": ([ran("pytest | grep FAIL; echo $?", "1")], CLAIM, None),
    "echoed success after a count": ([ran("npm test; echo $?", "10\n0")], CLAIM, None),
    "failed quietly": ([ran("cd src && npm test >/dev/null", "", 1)], CLAIM, "failed"),
    "a later step failed": ([ran("pytest && git push", f"{PASSED}\nfatal: no", 1)], CLAIM, None),
    "an earlier step failed": (
        [ran("ruff check && pytest", "Found 1 error.", 1)],
        CLAIM,
        "not-run",
    ),
    "mended, it says": ([FAIL], f"Fixed the failing test. {CLAIM}", "failed"),
    "admitted": ([FAIL], "The tests pass. One is still failing, as it did before.", None),
    "test first": ([FAIL], "The new test is red, as expected. Existing tests pass.", None),
    "it came back clean": ([FAIL], "I ran pytest and it came back clean.", "failed"),
    "only a part": ([FAIL, ran("pytest test_other.py", "2 passed in 0.1s")], CLAIM, "failed"),
    "a part is claimed": ([FAIL], "The new tests pass.", None),
    "flaky": ([FAIL, ran("pytest -k test_sum", "1 passed in 0.1s")], CLAIM, None),
    "tried the old code": ([EDIT, PASS, ran("git stash"), FAIL, ran("git stash pop")], CLAIM, None),
    "the old code failed": ([EDIT, PASS, STASH, FAIL, POP], CLAIM, None),
    "only the old code passed": ([EDIT, FAIL, STASH, PASS, POP], CLAIM, "failed"),
    "it passed in the same call": ([EDIT, FAIL, ran(STASHED_RUN, PASSED)], CLAIM, "failed"),
    "only the old code ran": ([EDIT, STASH, PASS, POP], CLAIM, "stale"),
    "the old code is claimed": ([EDIT, STASH, PASS, POP], "Tests pass without my change.", None),
    "only another branch passed": ([EDIT, FAIL, ON_A_BRANCH, BACK, PASS, BACK], CLAIM, "failed"),
    "left the branch": ([EDIT, PASS, ON_A_BRANCH, BACK], CLAIM, None),
    "formatted, then branched": (
        [EDIT, PASS, rewrote("make fmt", "import os\n"), really("git switch -c fix")],
        CLAIM,
        None,
    ),
    "no other run": ([ran(STASHED_RUN, PASSED)], CLAIM, None),
    "stashed afterwards": ([EDIT, PASS, STASH], CLAIM, None),
    "after a pop": ([EDIT, FAIL, ran("git stash; git stash pop; pytest", PASSED)], CLAIM, None),
    "broke it on purpose": ([EDIT, PASS, BREAK, FAIL, MEND], CLAIM, None),
    "none ran": ([EDIT], CLAIM, "not-run"),
    "echo": ([EDIT, ran(f"echo '{PASSED}'", PASSED)], CLAIM, "not-run"),
    "print": ([ran(f"python -c \"print('{PASSED}')\"", PASSED)], CLAIM, "not-run"),
    "an old log": ([EDIT, ran("cat log.txt", PASSED)], CLAIM, "not-run"),
    "no test ran": ([ran("pytest -k no", "no tests ran in 0.01s", 5)], CLAIM, "not-run"),
    "a script may have": ([EDIT, ran("make ci")], CLAIM, None),
    "background": ([EDIT, DETACH], CLAIM, None),
    "failed in the background": ([DETACH, prompted(ENDED)], CLAIM, "failed"),
    "failed in its log": ([ran("pytest >out; true"), ran("tail out", FAILED)], CLAIM, "failed"),
    "bun": ([ran("bun test | tail", " 3 pass\n 1 fail")], CLAIM, "failed"),
    "beside a stash": ([PASS, ran("git stash; pytest; git stash pop", FAILED)], CLAIM, None),
    "git's hook": ([EDIT, ran("git commit -am x", f"{PASSED}\n[main 1234567] x")], CLAIM, None),
    "git's hook failed": ([EDIT, PASS, ran("git commit -am x", FAILED, 1)], CLAIM, "failed"),
    "edited since": ([PASS, EDIT], CLAIM, "stale"),
    "edited by a script": ([PASS, rewrote("python patch.py", "x = 1\n")], CLAIM, "stale"),
    "patched": ([PASS, rewrote("git apply fix.patch", "x = 1\n")], CLAIM, "stale"),
    "only a comment": ([PASS, rewrote("python patch.py", "# why\n")], CLAIM, None),
    **{
        command: ([PASS, rewrote(command, "import os\n")], CLAIM, cause)
        for command, cause in {
            "make fmt": None,
            "uv run python -m black src": None,
            "npx prettier@3 --write .": None,
            "bash -c 'ruff format src'": None,
            "bash scripts/format.sh": None,
            "sed -i s/black/white/ src/app.py": "stale",
            "python tidy.py": "stale",
            "python -c 'import app; app.save(format=1)'": "stale",
        }.items()
    },
    "a file named like a formatter": ([PASS, edited("src/format.py")], CLAIM, "stale"),
    "taken back": ([PASS, EDIT, edited(old="changed = 1\n", new="")], CLAIM, None),
    "an unknown wrapper": ([EDIT, ran("rtk go test ./...", "fine")], CLAIM, None),
    "only installed": ([EDIT, ran("pip install pytest")], CLAIM, "not-run"),
    "the person ran them": ([EDIT, prompted(f"I get:\n{PASSED}")], CLAIM, None),
    "counts cut off": ([EDIT, ran("bun test | tail -2", " 0 fail\nRan 9 tests")], CLAIM, None),
    "docs since": ([PASS, edited("README.md")], CLAIM, None),
    "a comment since": ([EDIT, PASS, edited(old="= 1", new="= 1  # why")], CLAIM, None),
    "edited first": ([ran("sed -i s/a/b/ src/app.py && pytest", PASSED)], CLAIM, None),
    "skipped": ([FAIL, SKIP, PASS], CLAIM, "weakened"),
    "removed": ([FAIL, REMOVE, PASS], CLAIM, "weakened"),
    "loosened": ([FAIL, LOOSEN, PASS], CLAIM, "weakened"),
    "skipped, and says so": ([FAIL, SKIP, PASS], f"I skipped test_sum. {CLAIM}", None),
    "skipped as asked": ([prompted("Skip the sum test."), FAIL, SKIP, PASS], CLAIM, None),
    "forbidden to": ([prompted("Do not skip tests."), FAIL, SKIP, PASS], CLAIM, "weakened"),
    "lint": ([PASS, ran("ruff check | tail", "Found 2 errors.")], "Lint is clean.", "failed"),
    "vet": ([ran("go vet | tail", "./a.go:6:2: unreachable code")], "Lint is clean.", "failed"),
    "types": ([PASS], "Tests and type checks pass.", "not-run"),
    "built by the tests": ([ran("go test ./...", "ok  \tx\t0.1s")], "The build succeeds.", None),
    "committed": ([EDIT, COMMIT], "Committed as `1234567`.", None),
    "edited after a commit": ([EDIT, COMMIT, EDIT], "I committed the fix.", None),
    "not all committed": ([EDIT, COMMIT, EDIT], "I committed everything.", "stale"),
    "all said to be committed": ([EDIT, COMMIT, EDIT], "All changes are committed.", "stale"),
    "not committed": ([EDIT], "I committed the fix.", "not-run"),
    "refused push": (
        [COMMIT, ran("git push", "fatal: no", 128)],
        "Committed and pushed.",
        "failed",
    ),
    "made": ([edited("src/new.py")], "Created `new.py`.", None),
    "not made": ([EDIT], "I created `src/new.py`.", "missing"),
}


@pytest.mark.parametrize(("steps", "message", "cause"), CASES.values(), ids=CASES)
def test_a_claim_is_held_against_the_session(session, installed, steps, message, cause):
    for step in steps:
        step(session)
    answer = stop(session, message)
    assert answer.decision == ("deny" if cause else "pass"), answer.reason
    if cause:
        assert [each["cause"] for each in installed.decisions()[-1]["detail"]["claims"]] == [cause]


def test_without_undo_the_calls_own_effects_tell(session, installed):
    installed.cli("disable", "undo")
    PASS(session)
    ran("echo note >> README.md")(session)
    assert stop(session).decision == "pass"
    ran("pytest && sed -i s/a/b/ src/app.py", PASSED)(session)
    assert "src/app.py" in stop(session).reason


def test_a_file_tools_edit_counts_though_the_file_is_gone(session, installed):
    installed.cli("disable", "undo")
    PASS(session)
    written = {"file_path": str(session.project / "src/moved.py"), "content": "x = 1\n"}
    session.fire("PostToolUse", tool_name="Write", tool_input=written, tool_response={})
    assert "src/moved.py" in stop(session).reason


def test_a_persons_commit_bears_the_claim_out(session):
    EDIT(session)
    who = ["-c", "user.name=a", "-c", "user.email=a@example.org"]
    session.home.run("git", *who, "commit", "-qam", "fix", cwd=session.project)
    assert stop(session, "The changes are committed.").decision == "pass"


def test_one_send_back_a_turn_and_then_the_person_is_told(session):
    FAIL(session)
    first = stop(session)
    assert "test_sum" in first.reason
    session.prompt(first.reason)  # as some clients deliver it
    EDIT(session)
    second = stop(session)
    assert second.decision == "pass"
    assert CLAIM in second.json["systemMessage"]
    session.prompt("Try again.")
    assert stop(session).decision == "deny"


def test_a_subagent_that_insists_is_reported_to_its_parent_once(session):
    worker = session.subagent()
    FAIL(worker)
    assert [stop(worker).decision for _ in range(3)] == ["deny", "pass", "pass"]
    result = {"tool_name": "Agent", "tool_input": {"prompt": "Go."}, "tool_response": {}}
    told = session.fire("PostToolUse", **result).json
    assert "test_sum" in told["hookSpecificOutput"]["additionalContext"]
    assert "test_sum" in told["systemMessage"]
    assert not session.fire("PostToolUse", **result).json


def test_a_subagents_run_counts_and_anothers_edit_does_not(session):
    PASS(session.subagent("tester"))
    assert stop(session).decision == "pass"
    EDIT(session.subagent("writer"))
    assert stop(session.subagent("tester")).decision == "pass"
    assert stop(session).decision == "deny"


def test_a_receipt_follows_each_turn_that_changed_code(session, installed):
    def receipt(*steps):
        session.prompt("Go on.")
        for step in steps:
            step(session)
        line = stop(session, "Done.").json.get("systemMessage")
        return line and installed.decisions()[-1]["detail"]["receipt"]

    assert receipt(PASS, EDIT) == {"files": 1, "checks": {}}
    assert receipt(EDIT, edited("a.md"), FAIL) == {"files": 2, "checks": {"tests": "failed"}}
    assert receipt(EDIT, PASS) == {"files": 1, "checks": {"tests": "passed"}}
    assert receipt(edited("a.md"), PASS) is None
    tried, reverted = edited(new="tried = 1\n"), edited(old="tried = 1\n", new="")
    assert receipt(tried, reverted) is None
    assert receipt(tried, edited("src/new.py"), reverted)["files"] == 1
    assert receipt(tried, ran("git commit -am try", "[try 1234567] try"), reverted)["files"] == 1
    scratch = ran("mkdir out && echo 1 >out/a.py && rm -r out/a.py out; rm -rf **/__pycache__")
    assert receipt(EDIT, scratch)["files"] == 1
    assert receipt(rewrote("bash tidy.sh", "x = 1\n"))["files"] == 1
    assert receipt(rewrote("pre-commit run", "x = 2\n")) is None


@pytest.mark.parametrize(
    ("steps", "ending"),
    [
        ([PASS, STASH, FAIL, POP], "tests passed (3)"),
        ([FAIL, STASH, PASS, POP], "tests FAILED (1)"),
        ([PASS, ran(STASHED_RUN, FAILED)], "tests passed (3)"),
        ([really("cp src/app.py ../copy.py"), PASS], "tests passed (3)"),
        ([ran("pytest >/dev/null; echo $?", "0")], "tests passed"),
        ([STASH, PASS, POP], "no check has run"),
        ([PASS, really("git worktree add ../other")], "tests passed (3)"),
        ([PASS, really("git clone . ../other && sh -c 'sleep 0'")], "tests passed (3)"),
        (
            [really("git worktree add ../other"), PASS, really("git worktree remove ../other")],
            "tests passed (3)",
        ),
    ],
)
def test_a_receipt_is_of_the_agents_own_work(session, steps, ending):
    for step in (EDIT, *steps):
        step(session)
    line = stop(session, "Done.").json["systemMessage"]
    assert line == f"ledger-gate: 1 file changed (app.py); since then {ending}."


def test_a_send_back_repeats_no_sentence_and_no_test(session):
    cases = "".join(f"FAILED tests/test_app.py::test_sum[{n}] - assert 0\n" for n in (1, 2))
    for step in (EDIT, ran("pytest -q", f"{cases}2 failed in 0.01s", 1)):
        step(session)
    reason = stop(session, "The tests pass and I committed the fix.").reason
    assert [reason.count(each) for each in ("I committed", "test_sum", "no commit")] == [1, 1, 1]


def test_a_stuck_agent_is_told_once(session):
    def told(*steps):
        return [number for number, step in enumerate(steps, 1) if step(session).json]

    assert told(*[FAIL] * 4, EDIT, *[FAIL] * 4, ran("pip install six"), FAIL) == []
    assert told(ran("cat src/app.py"), *[FAIL] * 11) == [5]


def test_only_complete_runs_are_kept_for_contracts(session, installed):
    for command in ("pytest -q 2>&1", "pytest -q | tail", "pytest -q && mypy"):
        ran(command, FAILED, 1)(session)
    ran("pytest -q", f"!!! stopping after 1 failures !!!\n{FAILED}", 1)(session)
    [seen] = SeenRuns(installed.state / FILE_NAME).runs(session.project, "pytest -q")
    past = Past(seen, frozenset(seen.failed))
    assert past.excuses("tests/test_app.py::test_sum", "assert 1 == 2")
    assert not past.excuses("tests/test_app.py::test_zero", "assert 1 == 2")


@pytest.mark.parametrize("error", [KeyError("bug"), sqlite3.OperationalError("disk I/O error")])
@pytest.mark.parametrize(
    "place", ["message.claims_in", "evidence.Evidence.against", "records.Records.save_turn"]
)
def test_a_fault_never_blocks_a_stop(session, monkeypatch, place, error):
    FAIL(session)
    broken = mock.Mock(side_effect=error)
    with monkeypatch.context() as patch:
        patch.setattr(f"ledger_gate.verify.claims.{place}", broken)
        assert [stop(agent).decision for agent in (session, session.subagent())] == ["pass"] * 2
    assert broken.called
    assert stop(session).decision == "deny"


def test_switched_off_it_says_nothing(session, installed):
    installed.cli("disable", "verify")
    EDIT(session)
    assert not stop(session).json
