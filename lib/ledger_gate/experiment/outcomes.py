"""Counting one session's outcomes from the records of its transcripts."""

import contextlib
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise

from msgspec import Struct

from ledger_gate.clients.calls import tool_event
from ledger_gate.clients.claude.names import EDITING_TOOLS, SHELL_TOOLS
from ledger_gate.clients.claude.transcripts import Record, ToolCall, ToolResult
from ledger_gate.clients.payloads import UnreadablePayload
from ledger_gate.config.gate import GateSettings
from ledger_gate.consult.calls import is_ledger_tool, is_query_command
from ledger_gate.experiment import searches
from ledger_gate.experiment.plan import Plan
from ledger_gate.experiment.records import Tally
from ledger_gate.store.history import query_in

_FOLLOWING_CALLS = 3
_LONGEST_PAUSE_SECONDS = 300
_MAY_SEARCH_OR_ASK = {"Grep", "Glob", *SHELL_TOOLS}


class _Step(Struct):
    """A call, reduced to what the outcomes need."""

    at: float
    tool: str
    to_ledger: bool
    asked: set[str] | None = None  # the identifiers of a consult
    sought: set[str] | None = None  # those of a tree-wide search
    result: ToolResult | None = None


def tally(
    agents: Iterable[Iterable[Record]], since: float, plan: Plan, gate: GateSettings
) -> dict[int, Tally]:
    """By day, all but the denials. `agents` holds the parent's records and each subagent's."""
    days: dict[int, Tally] = defaultdict(Tally)
    moments: list[float] = []
    for records in agents:
        steps: dict[str, _Step] = {}
        for record in records:
            if record.at < since:  # also what a forked session copied from its origin
                continue
            moments.append(record.at)
            if isinstance(record, ToolCall):
                steps[record.id] = _step(record, gate)
            elif isinstance(record, ToolResult) and record.id in steps:
                steps[record.id].result = record
        _count([step for step in steps.values() if step.result and step.result.ran], days, plan)
    for earlier, later in pairwise(sorted(moments)):
        days[plan.day_at(later)].active_seconds += min(later - earlier, _LONGEST_PAUSE_SECONDS)
    return days


def _step(call: ToolCall, gate: GateSettings) -> _Step:
    step = _Step(call.at, call.tool, is_ledger_tool(call.tool, gate))
    if step.to_ledger and call.tool.endswith("__query_ledger"):
        step.asked = searches.identifiers(str(call.input.get("query", "")))
    elif call.tool in _MAY_SEARCH_OR_ASK:
        with contextlib.suppress(UnreadablePayload):
            event = tool_event(call.tool, call.input, call.cwd)
            if is_query_command(event):
                step.to_ledger = True
                step.asked = searches.identifiers(query_in(event.command or ""))
            elif (patterns := searches.sought(event)) is not None:
                step.sought = searches.identifiers(patterns)
    return step


def _count(steps: list[_Step], days: dict[int, Tally], plan: Plan) -> None:
    for number, step in enumerate(steps):
        assert step.result
        day = days[plan.day_at(step.at)]
        day.result_characters += step.result.characters
        day.ledger_characters += step.result.characters if step.to_ledger else 0
        day.edits += step.tool in EDITING_TOOLS and not step.result.failed
        if step.sought is not None:
            before = steps[max(number - _FOLLOWING_CALLS, 0) : number]
            day.named_searches += any(step.sought & (each.asked or set()) for each in before)
            day.searches_after_read += any(each.tool == "Read" for each in before)
