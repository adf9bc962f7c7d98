import hashlib
import json
import os
import random
import shutil
import signal
import stat
import time

import msgspec
import pytest

from ledger_gate.audit import lines
from ledger_gate.audit.chain import Chain
from ledger_gate.audit.trail import Head
from ledger_gate.store.journal import Entry
from tests.audit.journal_rows import add_rows, audit_files, audit_lines, journal_of
from tests.support.home import wait_until

pytestmark = pytest.mark.in_process

DAY = 86_400


def verify(home):
    finished = home.cli("audit", "verify", "--json", check=False)
    found = json.loads(finished.stdout)
    assert finished.returncode == (0 if found["ok"] else 1)
    return found


def journal_ids(home):
    with journal_of(home) as database:
        return [row[0] for row in database.execute("SELECT call_id FROM decisions ORDER BY id")]


def events(home):
    return [line["event"] for line in audit_lines(home)]


def resealed(line, **changes):
    """The line as a forger who knows the format would write it."""
    fields = json.loads(line) | changes
    del fields["hash"]
    digest = hashlib.sha256(json.dumps(fields, separators=(",", ":")).encode()).hexdigest()
    return json.dumps(fields | {"hash": digest}, separators=(",", ":")) + "\n"


@pytest.mark.install
def test_each_decision_and_policy_change_gets_a_line_unasked(installed, session):
    session.prompt("Fix the add function.")
    agent = session.subagent()
    agent.fire("PreToolUse", tool_name="Read", tool_input={}, model="claude-opus-5-6")
    wait_until(lambda: "PreToolUse" in events(installed))
    by_event = {line["event"]: line for line in audit_lines(installed)}
    prompt, denial = by_event["UserPromptSubmit"], by_event["PreToolUse"]
    assert (len(prompt["prompt_hash"]), prompt["model_used"]) == (64, "unknown")
    expected = {
        "session_id": session.id,
        "agent_id": "agent-1",
        "tool": "Read",
        "verdict": "deny",
        "rule": "never-consulted",
        "model_used": "claude-opus-5-6",
        "policy_hash": by_event["PolicyChange"]["policy_hash"],
    }
    assert denial | expected == denial
    assert denial["developerId"]
    assert by_event["PolicyChange"]["policy_file"] == "policy.json"
    for path in (installed.state / "audit", *audit_files(installed)):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0


@pytest.mark.install
def test_the_model_advised_is_recorded_with_its_reason(installed, session):
    installed.configure(governance={"enabled": True})
    session.prompt("Speed up the slow SQL query in the billing report")
    wait_until(lambda: "UserPromptSubmit" in events(installed))
    line = audit_lines(installed)[events(installed).index("UserPromptSubmit")]
    assert line["model_advised"] in ("haiku", "sonnet", "opus", "fable")
    assert line["model_reason"]


@pytest.mark.install
def test_no_line_is_lost_or_repeated_when_the_daemon_is_killed(installed, session):
    for _ in range(3):
        session.read()
        pid = wait_until(lambda: installed.daemon_pid)
        session.read()
        os.kill(pid, signal.SIGKILL)
    exported = map(json.loads, installed.cli("audit", "export").stdout.splitlines())
    assert [line["call_id"] for line in exported] == journal_ids(installed)
    assert events(installed).count("PreToolUse") == 6
    assert verify(installed)["ok"]


@pytest.mark.install
def test_decisions_that_could_not_be_stored_are_not_passed_over(installed, session):
    session.read()
    installed.cli("daemon", "stop")
    database = installed.state / "ledger-gate.db"
    database.rename(kept := installed.state / "kept")
    database.mkdir()
    assert session.read().decision == "pass"
    installed.stop_processes()
    for command in ("verify", "export"):
        finished = installed.cli("audit", command, check=False)
        assert (finished.returncode, finished.stdout) == (1, "")
        assert "no audit lines yet: cannot write" in finished.stderr
    database.rmdir()
    kept.rename(database)
    assert verify(installed)["ok"]
    assert events(installed).count("PreToolUse") == 2


DAMAGE = {
    "a changed verdict": (lambda rows: [rows[0].replace("deny", "pass"), *rows[1:]], "edited", 1),
    "a changed number": (lambda rows: [rows[0].replace(":1,", ":7,"), *rows[1:]], "edited", 1),
    "a forged line": (lambda rows: [rows[0], resealed(rows[1], tool="x"), *rows[2:]], "edited", 2),
    "a forged last line": (lambda rows: [*rows[:4], resealed(rows[4], tool="x")], "edited", 5),
    "a forged new line": (lambda rows: [*rows, resealed(rows[4], seq=6)], "added", 6),
    "a line from before the start": (lambda rows: [resealed(rows[0], seq=0), *rows], "added", 1),
    "the first line gone": (lambda rows: rows[1:], "missing", 1),
    "a middle line gone": (lambda rows: rows[:2] + rows[3:], "missing", 3),
    "the last line gone": (lambda rows: rows[:-1], "missing", 4),
    "a repeated line": (lambda rows: rows[:2] + rows[1:], "added", 3),
    "a line of noise": (lambda rows: [rows[0], "noise\n", *rows[2:]], "unreadable", 2),
}


def test_each_kind_of_damage_is_found_at_its_line(installed):
    add_rows(installed, 3)
    assert verify(installed)["lines"] == 5  # with the first config.json and switches.json
    (path,) = audit_files(installed)
    rows = path.read_text().splitlines(keepends=True)
    for name, (damage, kind, line) in DAMAGE.items():
        path.write_text("".join(damage(rows)))
        problems = verify(installed)["problems"]
        assert [(each["kind"], each["line"]) for each in problems] == [(kind, line)], name
    path.write_text("\ufeff" + "\r\n".join(rows))
    assert verify(installed)["ok"]
    shutil.rmtree(path.parent)
    assert "numbers 1 to 5 are missing" in installed.cli("audit", "verify", check=False).stdout


def test_a_chain_holds_exactly_if_no_line_has_changed():
    chance, written, digest = random.Random(2), [], lines.FIRST_PREV
    row = msgspec.structs.asdict(Entry(call_id="a", at=1, event="Stop", verdict="pass"))
    for seq in range(1, 5):
        line, digest = lines.seal(row | {"detail": "{}"}, seq, digest)
        written.append(line.strip())
    forged = [{"seq": -1}, {"seq": 9}, {"time": "0001-01-01T00:00:00"}, {"prev": None}]
    strangers = [resealed(line, **change).strip().encode() for line in written for change in forged]
    for _ in range(3000):
        found, place = list(written), chance.randrange(4)
        line, cut = found[place], chance.randrange(len(found[place]))
        damaged = line[:cut] + chance.choice([b"", b"\xff", b"1", b"[" * 9999]) + line[cut + 1 :]
        others = [damaged, chance.choice(written), chance.choice(strangers)]
        found[place : place + chance.randrange(2)] = chance.sample(others, chance.randrange(3))
        chain = Chain(Head(seq=4, hash=digest))
        for number, line in enumerate(found, 1):
            chain.follow("file", number, lines.read_link(line))
        chain.end()
        assert bool(chain.problems) == (found != written)


def test_writing_on_after_an_edit_keeps_it_in_sight(installed):
    add_rows(installed, 3)
    verify(installed)
    (path,) = audit_files(installed)
    path.write_text(path.read_text().replace("deny", "a longer verdict").rstrip())
    add_rows(installed, 2)
    found = verify(installed)
    assert ([each["line"] for each in found["problems"]], found["lines"]) == ([1], 7)


def test_a_writer_that_stopped_at_any_byte_is_carried_on(installed):
    add_rows(installed, 2)
    verify(installed)
    head, (path,) = installed.state / "audit-head.json", audit_files(installed)
    earlier, size = head.read_bytes(), path.stat().st_size
    add_rows(installed, 3)
    verify(installed)
    whole = path.read_bytes()
    for cut in [len(whole), *random.Random(1).sample(range(size, len(whole)), 3)]:
        head.write_bytes(earlier)
        path.write_bytes(whole[:cut])
        assert verify(installed)["ok"]
        assert path.read_bytes() == whole


@pytest.mark.parametrize("lost", ["audit-head.json", "ledger-gate.db*"])
def test_the_chain_outlives_its_head_and_the_database(installed, lost):
    add_rows(installed, 4)
    assert verify(installed)["lines"] == 6
    for path in installed.state.glob(lost):
        path.unlink()
    add_rows(installed, 9)
    found = verify(installed)
    assert (found["ok"], found["lines"]) == (True, 15)


@pytest.mark.install
def test_entry_10001_and_rotation_change_no_verdict_and_exports_are_whole(installed, session):
    installed.configure(evidence={"auditFileMegabytes": 1})
    add_rows(installed, 10_001)
    assert session.read().decision == "deny"
    session.consult()
    assert session.read().decision == "pass"
    wait_until(lambda: events(installed).count("PreToolUse") == 10_003)
    exported = installed.cli("audit", "export").stdout.splitlines()
    assert [json.loads(line)["call_id"] for line in exported] == journal_ids(installed)
    assert verify(installed)["ok"]
    audit_files(installed)[2].unlink()
    assert [each["kind"] for each in verify(installed)["problems"]] == ["missing"]


@pytest.mark.install
def test_a_full_disk_changes_no_verdict_and_costs_no_line(installed, session):
    add_rows(installed, 3, time.time() - 40 * DAY)
    day = time.strftime("%Y-%m-%d", time.gmtime(time.time() - 40 * DAY))
    full = installed.state / f"audit/000000000001-{day}.jsonl"
    full.parent.mkdir()
    full.symlink_to("/dev/full") if os.path.exists("/dev/full") else full.mkdir()
    assert session.read().decision == "deny"
    session.consult()
    assert session.read().decision == "pass"
    wait_until(lambda: "audit trail" in installed.cli("health", check=False).stdout)
    installed.cli("daemon", "stop")
    full.unlink() if full.is_symlink() else full.rmdir()
    assert verify(installed)["ok"]
    assert events(installed).count("PreToolUse") == 5  # the old rows were not pruned meanwhile
    assert installed.json("health")["status"] == "healthy"


@pytest.mark.install
def test_old_rows_and_files_go_and_the_rest_still_verifies(installed):
    add_rows(installed, 3, time.time() - 100.5 * DAY, seconds_apart=40 * DAY)
    verify(installed)
    oldest = audit_files(installed)[0]
    os.utime(oldest, (time.time() - 100 * DAY,) * 2)
    installed.cli("daemon", "start")
    wait_until(lambda: not oldest.exists())
    found = verify(installed)
    assert (found["ok"], found["first_seq"], found["lines"]) == (True, 2, 5)
    assert len(journal_ids(installed)) == 4
    assert len(installed.cli("audit", "export", "--since", "30d").stdout.splitlines()) == 4
