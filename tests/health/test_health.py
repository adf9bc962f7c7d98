import json
import os
import time

import pytest

from tests.clients.transcript_files import TranscriptFile, transcript_of
from tests.support.client import run_client
from tests.support.home import QUERY_TOOL, write_files
from tests.support.model import use

pytestmark = pytest.mark.in_process

READ = use("Read", file_path="src/app.py")
CONSULT = use(QUERY_TOOL, query="InvoiceBuilder")
EXIT_CODES = {"healthy": 0, "degraded": 1, "SILENT": 4, "unknown": 5}


def health(home):
    finished = home.cli("health", "--json", check=False)
    report = json.loads(finished.stdout)
    assert finished.returncode == EXIT_CODES[report["status"]]
    return report


def unjudged_work(home, project, calls=3, **fields):
    transcript = TranscriptFile(home, project)
    for _ in range(calls):
        transcript.call(**fields)
    return transcript


def python(home, code):
    return home.run(home.version_home / "venv/bin/python", "-Ic", code).stdout.strip()


@pytest.fixture
def installed_yesterday(installed):
    link = installed.path / ".claude/hooks/ledger-gate"
    before = link.lstat().st_mtime
    os.utime(link, (before - 86_400,) * 2, follow_symlinks=False)
    yield installed
    os.utime(link, (before, before), follow_symlinks=False)


def test_an_idle_host_is_unknown(installed):
    report = health(installed)
    assert (report["status"], report["warnings"]) == ("unknown", [])
    assert report["rules"]["loaded"] == report["rules"]["in_force"] > 0
    installed.cli("disable", "guard")
    assert health(installed)["rules"]["in_force"] == 0
    assert installed.cli("health", "--line").stdout == "gate unknown\n"


def test_real_work_is_healthy_with_calls_that_reach_no_hook_and_after_a_fork(client, installed):
    refused = [use("Read", wrong=1), use("mcp__absent__tool"), use("Skill", skill="none")]
    helper = use("Agent", description="Help", prompt="HELPER: go", run_in_background=False)
    run = client([CONSULT, READ, READ, READ, helper, *refused], {"HELPER": [READ]})
    client([], arguments=["--resume", run.result["session_id"], "--fork-session"])
    report = health(installed)
    assert (report["status"], report["counts"]["missed_calls"]) == ("healthy", 0)
    assert report["counts"]["verdicts"] == 6
    assert report["skipped_lines"] == {"torn": 0, "huge": 0, "unknown": 0}


def test_a_project_that_disables_hooks_is_silent_beside_a_healthy_one(client, installed, project):
    client([CONSULT, READ])
    write_files(project, {".claude/settings.json": {"disableAllHooks": True}})
    dead = client([READ, READ, READ])
    report = health(installed)
    assert report["status"] == "SILENT"
    assert [each["missed_calls"] for each in report["sessions"]] == [3, 0]
    assert report["sessions"][0]["session_id"] == dead.result["session_id"]
    assert "sets disableAllHooks" in installed.cli("health", check=False).stdout
    assert installed.cli("health", "--line").stdout.startswith("gate SILENT")


def test_removed_hooks_are_silent_once_work_is_done(client, installed):
    installed.settings_file.write_text("{}")
    idle = health(installed)
    assert idle["status"] == "unknown"
    assert "has lost hooks" in idle["warnings"][0]
    client([[READ] * 3])
    assert health(installed)["status"] == "SILENT"


def test_a_matcher_that_misses_a_tool_is_silent(client, installed):
    settings = json.loads(installed.settings_file.read_text())
    settings["hooks"]["PreToolUse"][0]["matcher"] = "Bash"
    installed.settings_file.write_text(json.dumps(settings))
    client([READ, READ, READ, use("Bash", command="true")])
    report = health(installed)
    assert report["status"] == "SILENT"
    assert "lost hooks for PreToolUse" in report["warnings"][0]


@pytest.mark.client
def test_broken_python_is_degraded_with_its_cause_until_it_works_again(own_install, project):
    interpreter = own_install.version_home / "venv/bin/python"
    interpreter.rename(kept := interpreter.with_name("kept"))
    interpreter.write_text("#!/bin/sh\necho 'bad \"startup\" cache' >&2\nexit 134\n")
    interpreter.chmod(0o755)
    run_client(own_install, project, [READ] * 3)
    report = health(own_install)
    assert (report["status"], 'bad "startup" cache' in report["summary"]) == ("degraded", True)
    assert own_install.cli("health", "--line").stdout.startswith("gate degraded")
    kept.replace(interpreter)
    assert "systemMessage" not in own_install.session(project).fire("SessionStart").json
    report = health(own_install)
    assert (report["status"], report["counts"]["denials"]) == ("healthy", 3)


def test_the_ledger_warns_a_session_whose_hooks_are_dead(client, project):
    assert "Warning" not in client([CONSULT]).main.results[0].text
    write_files(project, {".claude/settings.json": {"disableAllHooks": True}})
    client([[READ] * 3])
    assert "ledger-gate is SILENT" in client([CONSULT]).main.results[0].text


@pytest.mark.parametrize(
    ("prompts", "calls", "status"),
    [(9, 0, "unknown"), (2, 2, "unknown"), (3, 1, "SILENT"), (0, 3, "SILENT")],
)
def test_the_threshold(installed, project, prompts, calls, status):
    transcript = unjudged_work(installed, project, calls)
    for _ in range(prompts):
        transcript.prompt()
    assert health(installed)["status"] == status


def test_the_clients_own_prompts_are_no_human_activity(installed, project):
    transcript = unjudged_work(installed, project, 1)
    for text in ("<task-notification>x", "<agent-message from='a'>", "<command-name>/cost"):
        transcript.prompt(text)
    transcript.prompt(isMeta=True)
    transcript.prompt(isCompactSummary=True)
    transcript.subagent().prompt()
    report = health(installed)
    assert (report["status"], report["counts"]["prompts"]) == ("unknown", 0)


def test_a_failed_call_is_missed_only_if_it_is_known_to_have_run(installed, project):
    for result in (
        "[Tool call skipped: your task was stopped before this call ran. Run it again.]",
        "The user doesn't want to proceed with this tool use.",
        "Some refusal of a later client.",
    ):
        unjudged_work(installed, project, tool="Write", result=result, failed=True)
    assert health(installed)["counts"]["missed_calls"] == 0
    unjudged_work(installed, project, tool="Bash", result="Exit code 1", failed=True)
    assert health(installed)["counts"]["missed_calls"] == 3


@pytest.mark.install
def test_status_repeats_an_alarm_and_the_ledger_drops_it_after_an_uninstall(installed, project):
    warning = "from ledger_gate.health.alarm import warning; print(warning(lambda: None))"
    transcript = unjudged_work(installed, project)
    assert "SILENT" in python(installed, warning)
    assert installed.json("status")["silent"].startswith("3 tool calls")
    link = installed.path / ".claude/hooks/ledger-gate"
    interpreter = installed.version_home / "venv/bin/python"
    link.rename(kept := link.with_name("kept"))
    try:
        assert installed.run(interpreter, "-Ic", warning).stdout == "None\n"
    finally:
        kept.rename(link)
    transcript.path.unlink()
    assert installed.json("status")["silent"] is None


def test_work_from_before_the_install_is_no_alarm(installed, project):
    installed_at = (installed.path / ".claude/hooks/ledger-gate").lstat().st_mtime
    unjudged_work(installed, project, at=installed_at - 5)
    assert health(installed)["status"] == "unknown"


def test_a_recent_install_explains_why_verdicts_outnumber_calls(installed, session):
    session.read()
    assert "Prompts and calls count from the install" in installed.cli("health").stdout


def test_the_window_is_an_hour(installed_yesterday, project):
    unjudged_work(installed_yesterday, project, at=time.time() - 61 * 60)
    assert health(installed_yesterday)["status"] == "unknown"
    unjudged_work(installed_yesterday, project, at=time.time() - 59 * 60)
    assert health(installed_yesterday)["status"] == "SILENT"


def test_a_session_that_dies_is_silent_until_it_gets_verdicts_again(installed, session):
    transcript = transcript_of(session)
    transcript.judged_call(session)
    waiting = [transcript.ask() for _ in range(3)]
    assert health(installed)["status"] == "healthy"  # they may be queued behind a slow call
    for use_id in waiting:
        transcript.answer(use_id)
    assert health(installed)["status"] == "SILENT"
    transcript.judged_call(session)
    assert health(installed)["status"] == "healthy"


def test_a_subagents_calls_count_for_its_session(installed, session):
    transcript = transcript_of(session)
    transcript.judged_call(session, "Agent")
    for _ in range(3):
        transcript.subagent().call()
    assert health(installed)["sessions"][0]["missed_calls"] == 3


@pytest.mark.parametrize(
    ("variables", "name"),
    [({"LEDGER_GATE_MODE": "off"}, "off"), ({"LEDGER_GATE_BYPASS": "1"}, "bypassed")],
)
def test_a_deliberate_switch_shows_as_what_it_is(installed, project, variables, name):
    session = installed.session(project, **variables)
    for _ in range(3):
        transcript_of(session).judged_call(session)
    report = health(installed)
    assert (report["status"], report["counts"][name]) == ("healthy", 3)
    assert f"{name} for 3 of 3 calls" in installed.cli("health", "--line").stdout


def test_a_fault_beats_silence_and_clears_when_it_is_mended(installed, project):
    unjudged_work(installed, project)
    assert health(installed)["status"] == "SILENT"
    write_files(installed.config, {"config.json": "{"})
    report = health(installed)
    assert report["status"] == "degraded"
    assert "config.json" in report["summary"]
    write_files(installed.config, {"config.json": "{}"})
    assert health(installed)["status"] == "SILENT"


def test_bad_lines_are_skipped_and_counted_once(installed, project):
    transcript = TranscriptFile(installed, project)
    transcript.append(b'{"type":"user","mess\n\xff\xfe\n[1]\n{"type":"hologram"}\n\n')
    transcript.append(b'{"type":"user","x":"' + b"x" * 17 * 2**20 + b'"}\n')
    transcript.call(result="half an emoji: \ud83d")
    transcript.append(b'{"type":"mode"')
    assert health(installed)["skipped_lines"] == {"torn": 3, "huge": 1, "unknown": 2}
    transcript.append(b"}\n")
    transcript.call()
    report = health(installed)
    assert report["skipped_lines"] == {"torn": 2, "huge": 1, "unknown": 2}
    assert report["counts"]["gated_calls"] == 2


def test_a_rewritten_transcript_and_a_damaged_cache_are_read_afresh(installed, project):
    transcript = unjudged_work(installed, project, 5)
    assert health(installed)["counts"]["gated_calls"] == 5
    transcript.path.write_bytes(b"")
    transcript.call()
    assert health(installed)["counts"]["gated_calls"] == 1
    (installed.cache / "recent-work-1.json").write_bytes(b"\xff{")
    assert health(installed)["counts"]["gated_calls"] == 1


def test_the_old_part_of_a_long_transcript_is_not_read(installed_yesterday, project):
    transcript = TranscriptFile(installed_yesterday, project)
    transcript.append(b"a torn line that a whole read would count\n")
    for hours_ago in (2, 0):
        for _ in range(100):
            transcript.call(result="x" * 20_000, at=time.time() - hours_ago * 3600)
        transcript.call(result="x" * 4_000_000 * hours_ago, at=time.time() - hours_ago * 3600)
        transcript.call(at=time.time() - hours_ago * 3600)
    report = health(installed_yesterday)
    assert (report["counts"]["gated_calls"], report["skipped_lines"]["torn"]) == (102, 0)


@pytest.mark.install
def test_a_new_session_is_told_only_of_trouble(installed, session, project):
    installed.cli("daemon", "start")
    assert "systemMessage" not in session.fire("SessionStart", source="startup").json
    unjudged_work(installed, project, result="x" * 1_000_000)
    assert "SILENT" in session.fire("SessionStart", source="startup").json["systemMessage"]
    ways = [row["via"] for row in installed.decisions("--session", session.id)]
    assert ways == ["daemon", "entrypoint"]  # the second had too much to read for the daemon
    write_files(installed.config, {"policy.json": "{"})  # which no hook has read since
    assert "policy.json" in session.fire("SessionStart", source="startup").json["systemMessage"]


@pytest.mark.install
def test_the_public_part_holds_only_a_status_and_counts(installed, project):
    unjudged_work(installed, project)
    code = (
        "import msgspec; from ledger_gate.health.status import health;"
        "print(msgspec.json.encode(health(lambda: None).public()).decode())"
    )
    public = json.loads(python(installed, code))
    assert public.pop("status") == "SILENT"
    assert {type(value) for value in (*public.pop("counts").values(), *public.values())} == {int}
