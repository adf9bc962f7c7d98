"""A call that only reads, through each client's wiring, against an empty bash script."""

import argparse
import contextlib
import json
import shlex
import time

from bench.timing import empty_bash, interleave, print_ratios, scratch_install, spawn
from ledger_gate.base.paths import UserFolders
from ledger_gate.clients import hook_command, registry
from ledger_gate.clients.claude.hook_runner import command_line
from tests.support.home import QUERY_TOOL

FLOOR, IN_A_SHELL = "empty bash script", "the same, started by bash -c"
# What each calls the events before and after a tool, and its shell.
NAMES = {
    "claude": ("PreToolUse", "PostToolUse", "Bash"),
    "codex": ("PreToolUse", "PostToolUse", "Bash"),
    "copilot": ("PreToolUse", "PostToolUse", "Bash"),
    "gemini": ("BeforeTool", "AfterTool", "run_shell_command"),
    "opencode": ("PreToolUse", "PostToolUse", "bash"),
}


def main(arguments):
    parser = argparse.ArgumentParser(prog="python -m bench clients", description=__doc__)
    parser.add_argument("--rounds", type=int, default=1000)
    rounds = parser.parse_args(arguments).rounds
    with scratch_install("--client", "all") as (home, project):
        home.configure(gate={"calls": 1_000_000})
        time.sleep(1)  # the daemon's first chores
        calls = {FLOOR: empty_bash(home)}
        started = ["/bin/bash", "-c", f"/bin/bash {shlex.quote(str(home.path / 'empty.sh'))}"]
        calls[IN_A_SHELL] = lambda: spawn(started, b"{}", home.environment)
        calls |= {client: reads(home, project, client, rounds) for client in NAMES}
        with contextlib.chdir(project):  # where clients start their hooks
            samples = interleave(calls, rounds)
        # Not every client's denial shows in the exit code.
        assert not [row for row in home.decisions() if row["verdict"] == "deny"]
        print_ratios(samples, FLOOR)


def reads(home, project, client, rounds):
    """Each call is one that was not made before, so that no cache of whole calls flatters it."""
    before, after, shell = NAMES[client]
    variables = home.environment | {"CLAUDE_PROJECT_DIR": str(project)}

    def call(event, tool, **given):
        command = wired_command(home, client, event)
        sent = {"hook_event_name": event, "session_id": client, "cwd": str(project)}
        if client == "gemini" and event == after:
            sent["mcp_context"] = {"server_name": "mot-ledger", "tool_name": "query_ledger"}
        payload = json.dumps(sent | {"tool_name": tool, "tool_input": given}).encode()

        def run():
            assert spawn(command, payload, variables) == 0, f"{client} denied {given}"

        return run

    call(after, registry.get(client).tool_name(QUERY_TOOL), query="add_numbers")()
    calls = [call(before, shell, command=f"cat src/app{n}.py") for n in range(rounds + 3)]
    return lambda: calls.pop()()


def wired_command(home, client, event):
    """The process that the client starts for this event."""

    def first(file):
        return json.loads((home.path / file).read_bytes())["hooks"][event][0]

    if client == "claude":
        return command_line(first(".claude/settings.json")["hooks"][0])
    if client == "copilot":
        hook = first(".copilot/hooks/ledger-gate.json")
        return [hook["exec"], *hook["args"]]
    if client == "opencode":  # its plugin holds these words
        hook, seconds, _ = hook_command.EVENTS[event]
        return hook_command.hook_words(UserFolders(home.path), client, hook, seconds)
    file = ".codex/hooks.json" if client == "codex" else ".gemini/settings.json"
    return ["/bin/bash", "-c", first(file)["hooks"][0]["command"]]
