"""A default install against an empty bash script, and the daemon's memory."""

import argparse
import json
import socket
import sys
import time
from pathlib import Path

import psutil

from bench.timing import empty_bash, hook_call, interleave, print_ratios, scratch_install, spawn
from tests.support.home import QUERY_TOOL, wait_until, write_files

FLOOR = "empty bash script"


def main(arguments):
    parser = argparse.ArgumentParser(prog="python -m bench hooks", description=__doc__)
    parser.add_argument("--rounds", type=int, default=1000)
    parser.add_argument("--calls", type=int, default=100_000, help="for the memory figures")
    parser.add_argument("--reads", action="store_true", help="time only the calls that read")
    options = parser.parse_args(arguments)
    with scratch_install() as (home, project):
        home.configure(gate={"calls": 1_000_000})
        time.sleep(1)  # the daemon's first chores
        reads(home, project, options.rounds)
        if options.reads:
            return
        with_daemon(home, project, options.rounds)
        memory(home, project, options.calls)
        without_daemon(home, project, max(options.rounds // 20, 5))


def read_call(session, expect):
    target = {"file_path": str(session.project / "src/app.py")}
    return hook_call(session, "PreToolUse", expect, tool_name="Read", tool_input=target)


def write_call(session, size):
    line = '    total = compute("a value", 12345)  # and a comment\n'
    tool_input = {
        "file_path": str(session.project / "big.py"),
        "content": line * (size // len(line)),
    }
    return hook_call(session, "PreToolUse", 0, tool_name="Write", tool_input=tool_input)


def reads(home, project, rounds):
    """Each call is one that was not made before, so that no cache of whole calls flatters it."""
    session = home.session(project)
    session.consult()
    # The files are there, since the guard looks into each one that it has not seen.
    source = Path(__file__).read_text()
    names = (f"src/{stem}{number}.py" for stem in ("app", "cat") for number in range(rounds + 3))
    write_files(project, dict.fromkeys(names, source))
    inputs = {
        "Read": ("Read", {"file_path": f"{project}/src/app@.py"}),
        "Grep": ("Grep", {"pattern": "add_@", "path": f"{project}/src"}),
        "ls": ("Bash", {"command": "ls src/part@"}),
        "git status": ("Bash", {"command": "git status src/part@"}),
        "cat file": ("Bash", {"command": "cat src/cat@.py"}),
    }

    def fresh(tool, given):
        each = (
            {key: text.replace("@", str(number)) for key, text in given.items()}
            for number in range(rounds + 3)
        )
        calls = [hook_call(session, "PreToolUse", 0, tool_name=tool, tool_input=i) for i in each]
        return lambda: calls.pop()()

    calls = {name: fresh(*call) for name, call in inputs.items()}
    shown = {"tool_input": {"command": "cat src/app.py"}, "tool_response": {"stdout": source}}
    calls["after cat"] = hook_call(session, "PostToolUse", 0, tool_name="Bash", **shown)
    print_ratios(interleave({FLOOR: empty_bash(home)} | calls, rounds), FLOOR)


def with_daemon(home, project, rounds):
    consulted = home.session(project)
    consulted.consult()
    command = {"command": "git log --oneline -5 && grep -rn add_numbers src | head"}
    usual = {
        FLOOR: empty_bash(home),
        "pass (Read)": read_call(consulted, 0),
        "pass (Bash)": hook_call(consulted, "PreToolUse", 0, tool_name="Bash", tool_input=command),
        "deny": read_call(home.session(project), 2),
        "end of a message": hook_call(consulted, "PostToolBatch", 0, tool_calls=[]),
        "prompt": hook_call(consulted, "UserPromptSubmit", 0, prompt="Fix the add function."),
    }
    print_ratios(interleave(usual, rounds), FLOOR)
    sizes = {"10 KB": 10**4, "100 KB": 10**5, "1 MB": 2**20, "10 MB": 10 * 2**20}
    large = {f"{name} Write": write_call(consulted, size) for name, size in sizes.items()}
    samples = interleave({FLOOR: usual[FLOOR]} | large, rounds // 10, lambda: time.sleep(0.005))
    print_ratios(samples, FLOOR)


def without_daemon(home, project, rounds):
    """Each call finds no daemon, and pays for starting one."""
    consulted = home.session(project)
    consulted.consult()
    python = [sys.executable, "-IS", "-c", "pass"]

    def stop_daemon():
        wait_until(lambda: not (home.state / "daemon.starting").exists())
        home.stop_processes()

    calls = {
        "python -IS": lambda: spawn(python, b"", home.environment),
        "pass, no daemon": read_call(consulted, 0),
        "deny, no daemon": read_call(home.session(project), 2),
    }
    print_ratios(interleave(calls, rounds, stop_daemon), "python -IS")


def memory(home, project, calls):
    """Calls over 10,000 keys, spoken straight to the daemon to save the time of bash."""
    port, pid, _, hello, proof = (home.state / "daemon.endpoint").read_text().split()
    daemon = psutil.Process(int(pid))
    for number in range(calls + 1):
        consulting = number < 10_000
        payload = {
            "session_id": f"key-{number % 10_000}",
            "cwd": str(project),
            "tool_name": QUERY_TOOL if consulting else "Read",
            "tool_input": {"file_path": f"{project}/src/file{number}.py"},
        }
        hook = "mark_ledger_consulted" if consulting else "require_ledger_consulted"
        request = "\0".join(
            [f"call-{number:07}", hook, "", "", "", "", "", json.dumps(payload), ""]
        )
        with socket.create_connection(("127.0.0.1", int(port))) as connection:
            connection.sendall(hello.encode())
            assert connection.recv(32) == proof.encode()
            connection.sendall(request.encode())
            assert connection.recv(4096).startswith(b"=pass")
        if number % max(calls // 5, 1) == 0:
            print(f"daemon after {number:7} calls: {daemon.memory_info().rss / 2**20:.1f} MB")
    print()
