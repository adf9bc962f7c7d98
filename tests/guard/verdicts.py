"""Judges calls with the built-in rules. As a script, it does so on a Python that has no pytest."""

import json
import sys

from ledger_gate.clients.calls import tool_event
from ledger_gate.guard.explain import explain
from ledger_gate.guard.layers import Layer
from ledger_gate.guard.policy import POLICY


def verdicts(calls, cwd):
    """For each (tool, command), the decision and then each rule that matches, with its place."""
    layers = [Layer("empty", POLICY.parse(b"{}"))]
    for tool, command in calls:
        found = explain(tool_event(tool, {"command": command}, cwd), layers)
        yield [found.decision, *(f"{m.rule} {m.start}:{m.end}" for m in found.matches)]


if __name__ == "__main__":
    json.dump(list(verdicts(json.load(sys.stdin), sys.argv[1])), sys.stdout)
