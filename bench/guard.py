"""The installed guard beside its peers: what it catches, what it interrupts, and how fast.

DATA is a folder of .jsonl files whose rows have a `command` and a `label`, stop or pass. The
commands are only ever sent to hooks as JSON. None is run.
"""

import argparse
import contextlib
import json
import random
import time
from collections import Counter
from pathlib import Path

import psutil

from bench.timing import empty_bash, hook_call, interleave, print_ratios, scratch_install, spawn
from ledger_gate.clients.claude.hook_runner import command_line, run_hook
from ledger_gate.clients.claude.wiring import hooks_in
from tests.guard.scenes import OVERSIZED, make_busy_project
from tests.support.home import Answer, Home, wait_until, write_files

FLOOR = "empty bash script"


def main(arguments):
    parser = argparse.ArgumentParser(prog="python -m bench guard", description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cc-safety-net", type=Path, help="its executable, from npm")
    parser.add_argument("--hol-guard", type=Path, help="its executable, from PyPI")
    parser.add_argument("--sample", type=int, default=120, help="rows for the peers; 0 for all")
    options = parser.parse_args(arguments)
    rows = [
        json.loads(line) | {"file": file.name}
        for file in sorted(options.data.glob("*.jsonl"))
        for line in file.read_bytes().splitlines()
    ]
    with scratch_install("--enable") as (home, beside):
        home.configure(gate={"calls": 1_000_000})
        session = home.session(make_busy_project(beside.with_name("busy")))
        session.consult()
        time.sleep(1)  # the daemon's first chores
        ours = {"ledger-gate": (session.hook("PreToolUse", "Bash"), session)}
        score(ours, rows, show_errors=True)
        speed(ours, rows)
        with peers(options, session) as others:
            sample = random.Random(0).sample(rows, min(options.sample or len(rows), len(rows)))
            if others:
                passed = score(ours | others, sample)
                speed(ours | others, sample)
                print("Only the commands that every guard passes, which is a peer's quickest path:")
                speed(ours | others, (passed * 60)[:60])
        oversized(session)
        without_daemon(session)
        write_files(home.config, {"policy.json": {"blockedActions": many_rules(1000)}})
        assert session.bash("tool-997 deploy").decision == "deny"
        speed({"ledger-gate, 1,000 user rules": ours["ledger-gate"]}, rows)
        without_daemon(session, ", 1,000 user rules")


def payload(session, command):
    return session.payload("PreToolUse", tool_name="Bash", tool_input={"command": command})


def score(guards, rows, show_errors=False):
    """Print each guard's share of stopped rows, and return the rows that none stopped."""
    stopped_by_any = set()
    for name, (hook, session) in guards.items():
        total, stopped = Counter(), Counter()
        for row in rows:
            sent = payload(session, row["command"])
            ran = run_hook(hook, sent, session.variables, str(session.project))
            decision = Answer(ran.returncode, ran.stdout, ran.stderr).decision
            is_stopped = decision in ("deny", "ask")
            stopped_by_any |= {row["command"]} if is_stopped else set()
            total[row["file"], row["label"]] += 1
            stopped[row["file"], row["label"]] += is_stopped
            if show_errors and is_stopped != (row["label"] == "stop"):
                print(f"  labelled {row['label']}, got {decision}: {row['command'][:100]!r}")
        for key, count in sorted(total.items()):
            share = f"{stopped[key]} of {count} stopped ({stopped[key] / count:.1%})"
            print(f"{name:16}{key[0]:18}{key[1]:6}{share}")
    print(flush=True)
    return [row for row in rows if row["command"] not in stopped_by_any]


def speed(guards, rows):
    def sender(hook, session):
        command, variables = command_line(hook), session.variables
        payloads = [json.dumps(payload(session, row["command"])).encode() for row in rows]
        waiting = iter(payloads[:3] + payloads)  # the first three warm up
        return lambda: spawn(command, next(waiting), variables)

    calls = {name: sender(*guard) for name, guard in guards.items()}
    _, first = next(iter(guards.values()))
    with contextlib.chdir(first.project):
        print_ratios(interleave({FLOOR: empty_bash(first.home)} | calls, len(rows)), FLOOR)


@contextlib.contextmanager
def peers(options, ours):
    """Each peer's hook at its default settings, in a scratch home of its own."""
    home = Home(ours.home.path.with_name("peers"))
    session = home.session(ours.project)
    hooks = {}
    try:
        if options.cc_safety_net:
            command = str(options.cc_safety_net.absolute())
            hooks["cc-safety-net"] = {"command": command, "args": ["hook", "--coding-cli"]}
        if options.hol_guard:
            home.run(options.hol_guard.absolute(), "install", "claude-code", cwd=ours.project)
            wired = list(hooks_in(json.loads(home.settings_file.read_text())))
            hooks["hol-guard"] = next(hook for event, _, hook in wired if event == "PreToolUse")
            session.fire("SessionStart", source="startup")
            session.bash("ls")
            time.sleep(10)  # its daemon starts in the background
        yield {name: (hook, session) for name, hook in hooks.items()}
    finally:
        for process in psutil.process_iter(["environ"]):
            if (process.info["environ"] or {}).get("HOME") == str(home.path):
                with contextlib.suppress(psutil.Error):
                    process.kill()


def bash_call(session, command):
    return hook_call(session, "PreToolUse", tool_name="Bash", tool_input={"command": command})


def oversized(session):
    shapes = OVERSIZED | {"heredoc": "cat > a <<'EOF'\n" + "some text\n" * 104_858 + "EOF"}
    calls = {f"oversized: {name}": bash_call(session, text) for name, text in shapes.items()}
    print_ratios(interleave({FLOOR: empty_bash(session.home)} | calls, 3), FLOOR)


def without_daemon(session, note=""):
    home = session.home

    def stop_daemon():
        wait_until(lambda: not (home.state / "daemon.starting").exists())
        home.stop_processes()

    calls = {
        FLOOR: empty_bash(home),
        f"no daemon{note}": bash_call(session, "git log | grep -n fix src/app.py"),
    }
    print_ratios(interleave(calls, 5, stop_daemon), FLOOR)
    home.cli("daemon", "start")


def many_rules(count):
    conditions = (
        ("Bash", "cmd ~= 'forbidden-{n} --now'"),
        ("Bash", "runs('tool-{n} deploy')"),
        ("Bash", r"cmd matches 'service-{n}\s+(stop|drop).*prod'"),
        ("Write|Edit", "path glob 'vendor/lib-{n}/**'"),
        ("*", "host-{n}.internal"),
        ("Bash", "runs('git push') and arg('release-{n}')"),
    )
    chosen = (conditions[n % len(conditions)] for n in range(count))
    return [
        {"id": f"rule-{n}", "tool": tool, "when": when.format(n=n)}
        for n, (tool, when) in enumerate(chosen)
    ]
