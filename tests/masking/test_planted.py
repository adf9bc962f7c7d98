"""Planted secrets reach no answer, no index, no log and nothing in the state folder."""

import contextlib
import json
import sqlite3
import time

from governed_agents.secrets import MASK
from tests.masking.planted import COMMAND, planted
from tests.support.home import make_project, wait_until

PLANTED = planted()
COMMANDS = [secret for secret in PLANTED if secret.place == COMMAND]
FILES = [secret for secret in PLANTED if secret.place != COMMAND]


def leaks(secrets, home, answers=""):
    """The index keeps words in lower case, and may keep only the start of a long one."""
    files = [path for top in (home.state, home.cache, home.config) for path in top.rglob("*")]
    written = {"answers": answers.encode().lower()}
    for path in files:
        with contextlib.suppress(OSError):
            written[path.name] = path.read_bytes().lower()
    return [
        (name, secret.place, secret.text)
        for secret in secrets
        for name, data in written.items()
        if any(value[:24].lower().encode() in data for value in secret.values)
    ]


def test_no_planted_secret_is_answered_or_stored(installed, tmp_path):
    files = {f"spot{n}/{secret.place}": f"{secret.text}\n" for n, secret in enumerate(FILES)}
    project = make_project(tmp_path / "shop", files)
    session = installed.session(project, LEDGER_GATE_MODE="advisory")
    for secret in COMMANDS:
        session.bash(secret.text)  # the hook only reads it

    cited, answers = set(), ""
    for first in range(0, len(FILES), 10):
        query = " ".join(f"spot{n}" for n in range(first, first + 10))
        answer = installed.json("query", query, "--limit", "20", cwd=project)
        cited |= {citation["path"] for citation in answer["citations"]}
        answers += str(answer)
    logged = [row["subject"] for row in installed.decisions("--tool", "Bash")]

    assert len(cited) > len(FILES) * 0.85  # a few are closed by their name alone
    assert MASK in answers
    assert len(logged) == len(COMMANDS)
    assert leaks(PLANTED, installed, answers + str(logged)) == []


def test_what_an_earlier_version_stored_in_clear_is_masked(installed, session):
    for number in range(len(COMMANDS)):
        session.bash(f"echo {number}")
    wait_until(lambda: installed.cli("audit", "verify").stdout.startswith("Intact"))
    installed.stop_processes()
    with contextlib.closing(sqlite3.connect(installed.state / "ledger-gate.db")) as database:
        for number, secret in enumerate(COMMANDS):
            sql = "UPDATE decisions SET subject = ?1, reason = ?1 WHERE subject = ?2"
            database.execute(sql, (secret.text, f"echo {number}"))
        call = {"type": "tool_use", "id": "q8Zr2LwT7vKp4XnB9dYs3HcM", "input": {}}
        thought = {"type": "thinking", "thinking": COMMANDS[0].text, "signature": "s"}
        messages = [
            {"role": "user", "content": COMMANDS[1].text},
            {"role": "assistant", "content": [thought, call]},
            {"role": "user", "content": [{"type": "tool_result", "content": COMMANDS[2].text}]},
        ]
        sql = "INSERT INTO replay_attempts VALUES ('t', 'm', 'ui', ?, ?, 0, 0, 0, 0, NULL, NULL)"
        database.execute(sql, [time.time(), json.dumps(messages)])
        database.commit()
    assert leaks(COMMANDS, installed)

    installed.installer("--apply")
    installed.cli("daemon", "start")

    wait_until(lambda: not leaks(COMMANDS, installed))
    rows = installed.decisions("--tool", "Bash")
    assert [MASK in row["subject"] for row in rows] == [True] * len(COMMANDS)
    with contextlib.closing(sqlite3.connect(installed.state / "ledger-gate.db")) as database:
        (stored,) = database.execute("SELECT conversation FROM replay_attempts").fetchone()
    assert json.loads(stored)[1]["content"] == [call]
    assert installed.cli("audit", "verify").stdout.startswith("Intact")
