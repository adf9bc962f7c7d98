"""What restore points cost, beside a shadow git repository: `python -m bench undo [FILES...]`."""

import itertools
import json
import os
import random
import sqlite3
import subprocess
import time

import psutil

from bench.timing import empty_bash, hook_call, interleave, print_ratios, scratch_install, spawn
from tests.support.home import git, make_project, wait_until

SHADOW = "shadow git add -A && git write-tree"
ROUNDS = 40
EDITS = 1000


def main(arguments):
    for count in [int(word) for word in arguments] or [2000, 50_000]:
        with scratch_install() as (home, project):
            print(f"{count} files")
            files = fill(project, count)
            session = home.session(project, LEDGER_GATE_MODE="off")
            first_point(home, session)
            compare(home, session, files)
            many_edits(home, session, files)
            print(f"daemon: {psutil.Process(home.daemon_pid).memory_info().rss / 1e6:.0f} MB\n")


def fill(project, count):
    """Committed files of about 6 KB, twenty to a folder."""
    chance = random.Random(0)
    words = [chance.randbytes(4).hex() for _ in range(2000)]
    lines = [" ".join(chance.choices(words, k=6)) + "\n" * (1 + n % 9 // 8) for n in range(20_000)]
    files = [project / f"p{n // 1000}/d{n // 20}/f{n}.txt" for n in range(count)]
    for file in files:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("".join(chance.choices(lines, k=chance.randint(10, 210))))
    git(
        project, "-c", "core.compression=1", "-c", "core.bigFileThreshold=1", "add", "-A"
    )  # one pack
    git(project, "-c", "gc.auto=0", "commit", "-qm", "Fill")
    return files


def hooks(session, tool, **tool_input):
    call = {"tool_name": tool, "tool_input": tool_input, "tool_use_id": "call"}
    return (hook_call(session, event, 0, **call) for event in ("PreToolUse", "PostToolUse"))


def reader(session, file):
    return hook_call(
        session, "PreToolUse", 0, tool_name="Read", tool_input={"file_path": str(file)}
    )


def first_point(home, session):
    """With no session start to give it a lead, and calls coming all the while."""
    before, after = hooks(session, "Bash", command="make")
    hook_call(session, "PreToolUse", 0, tool_name="Bash", tool_input={"command": "ls"})()
    waits, started = {before: [], after: []}, time.perf_counter()

    def is_finished():
        for hook, times in waits.items():
            sent = time.perf_counter()
            hook()
            times.append(time.perf_counter() - sent)
        time.sleep(2)
        return not stored(home, "SELECT count(*) FROM files WHERE is_pending")

    wait_until(is_finished, seconds=1200)
    print(
        f"first point: done in {time.perf_counter() - started:.0f} s; the longest hook took"
        f" {max(waits[before]):.2f} s before a call and {max(waits[after]):.2f} s after one"
    )
    wait_until(lambda: not home.processes("daemon.jobs undo"), seconds=120)


def compare(home, session, files):
    project, shadow = session.project, home.path / "shadow"
    subprocess.run(["git", "init", "-q", "--bare", shadow], check=True, env=home.environment)
    (shadow / "objects/info/alternates").write_text(f"{project}/.git/objects\n")
    (shadow / "index").write_bytes((project / ".git/index").read_bytes())
    variables = home.environment | {"GIT_DIR": str(shadow), "GIT_WORK_TREE": str(project)}
    before, after = hooks(session, "Bash", command="make")
    changing = itertools.cycle(files)

    def previous_call():
        after()  # ends the timed call, if there was one
        before()
        append(next(changing))
        after()

    def take_shadow():
        assert spawn(["/bin/sh", "-c", "git add -A && git write-tree"], b"", variables) == 0

    def edit_during_call():
        before()
        append(next(changing))

    print_ratios(
        interleave({SHADOW: take_shadow, "before a call": before}, ROUNDS, previous_call), SHADOW
    )
    after()

    def edit_and_reset():
        after()
        edit_during_call()

    print_ratios(
        interleave({SHADOW: take_shadow, "after a call": after}, ROUNDS, edit_and_reset), SHADOW
    )
    after()
    small = home.session(make_project(home.path / "small"), LEDGER_GATE_MODE="off")
    os.sync()  # or the hooks would compete with the writing of all that was made above
    reading = {
        "empty bash": empty_bash(home),
        "a read": reader(session, files[0]),
        "a read in a project of three files": reader(small, small.project / "README.md"),
    }
    print_ratios(interleave(reading, 10 * ROUNDS), "empty bash")


def many_edits(home, session, files):
    """Half of them to one file of 200 KB."""
    long_file = session.project / "long.txt"
    long_file.write_text("".join(file.read_text() for file in files[:35]))
    chance, size = random.Random(0), store_size(home)
    for number in range(EDITS):
        file = long_file if number % 2 else chance.choice(files)
        before, after = hooks(session, "Edit", file_path=str(file))
        before()
        lines = file.read_text().split("\n")
        lines.insert(chance.randrange(len(lines)), f"edit {number}")
        file.write_text("\n".join(lines))
        after()
    assert len(json.loads(home.cli("changes", "--json").stdout)["changes"]) > EDITS
    print(f"{EDITS} edits added {(store_size(home) - size) / 1e6:.1f} MB to {size / 1e6:.0f} MB")


def append(file):
    with file.open("a") as stream:
        stream.write("more\n")


def store_size(home):
    return stored(home, "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")


def stored(home, sql):
    return sqlite3.connect(home.state / "undo/store.db").execute(sql).fetchone()[0]
