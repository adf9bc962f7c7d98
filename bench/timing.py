"""Timing things side by side, so that a ratio holds even on a machine that is busy."""

import json
import os
import random
import socket
import statistics
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from ledger_gate.clients.claude.hook_runner import command_line
from tests.support.home import Home, make_project


@contextmanager
def scratch_install(*install_arguments):
    """A fresh install with its daemon running, and a git project beside it."""
    with tempfile.TemporaryDirectory() as scratch:
        home = Home(Path(scratch, "home")).install(*install_arguments)
        try:
            home.cli("daemon", "start")
            yield home, make_project(Path(scratch, "project"))
        finally:
            home.stop_processes()


def spawn(command, payload, environment):
    """Run a command as the client runs a hook: a socket for input, outputs read to their end.

    Returns its exit code. subprocess would add a cost of its own, which flatters every ratio.
    """
    ours, theirs = socket.socketpair()
    reader, writer = os.pipe()
    links = ((theirs.fileno(), 0), (writer, 1), (writer, 2))
    actions = [(os.POSIX_SPAWN_DUP2, *link) for link in links]
    pid = os.posix_spawn(command[0], command, environment, file_actions=actions)
    theirs.close()
    os.close(writer)
    with ours, suppress(OSError):  # the floor reads nothing
        ours.sendall(payload)
    while os.read(reader, 65_536):
        pass
    os.close(reader)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def hook_call(session, event, expect=None, **fields):
    """A function that sends this event through the installed hook, and checks its exit code."""
    command = command_line(session.hook(event, fields.get("tool_name", "")))
    payload, variables = json.dumps(session.payload(event, **fields)).encode(), session.variables

    def call():
        exit_code = spawn(command, payload, variables)
        assert expect in (None, exit_code), f"{event} exited {exit_code}, not {expect}"

    return call


def write_as_agent(session, name, text):
    """A Write between its two hooks. Returns the first one's answer."""
    file = session.project / name
    call = {"tool_name": "Write", "tool_input": {"file_path": str(file), "content": text}}
    answer = session.fire("PreToolUse", **call)
    if answer.decision == "pass":
        file.write_text(text)
        session.fire("PostToolUse", **call)
    return answer


def empty_bash(home):
    """The floor: a bash script that does nothing, spawned the same way."""
    script = home.path / "empty.sh"
    script.write_text("")
    command = ["/bin/bash", str(script)]
    return lambda: spawn(command, b"{}", home.environment)


def interleave(candidates, rounds, between=lambda: None):
    """Milliseconds of each call of each named function, run in shuffled turns."""
    samples = {name: [] for name in candidates}
    order, shuffle = list(candidates), random.Random(0).shuffle
    for turn in range(-min(3, rounds), rounds):  # the first turns warm up
        shuffle(order)
        for name in order:
            between()
            started = time.perf_counter()
            candidates[name]()
            if turn >= 0:
                samples[name].append((time.perf_counter() - started) * 1000)
    return samples


def print_ratios(samples, floor):
    """Each median and 99th percentile, also as a multiple of the floor's median."""
    base = statistics.median(samples[floor])
    print(f"{'':44}{'median ms':>10}{'x floor':>9}{'p99 ms':>9}{'x floor':>9}")
    for name, times in samples.items():
        median, p99 = statistics.median(times), sorted(times)[int(len(times) * 0.99)]
        print(f"{name:44}{median:10.2f}{median / base:9.2f}{p99:9.2f}{p99 / base:9.2f}")
    print(flush=True)
