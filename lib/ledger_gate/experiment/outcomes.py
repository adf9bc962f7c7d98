"""Counting one session's outcomes from the records of its transcripts."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise

from msgspec import Struct

from ledger_gate.clients.transcripts import Record, ToolCall, ToolResult
from ledger_gate.config.gate import GateSettings
from ledger_gate.consult.calls import is_ledger_tool, is_query_command
from ledger_gate.core.actions import Mcp, ReadFiles, Search, Shell, WriteFiles
from ledger_gate.effects.analysis import analyse
from ledger_gate.effects.searches import sought
from ledger_gate.experiment.plan import Plan
from ledger_gate.experiment.records import Tally
from ledger_gate.store.history import query_in

_FOLLOWING_CALLS = 3
_LONGEST_PAUSE_SECONDS = 300
_MAY_SEARCH = re.compile(r"grep|\b(?:find|bfs|fd|fdfind|rg|ag|ack)\b")  # spares most a parse
_IDENTIFIER = re.compile(r"\\\w|(\w{3,})")  # the `b` of `\bName` is no part of the name
_LONGEST_TEXT = 4096
# Words that a question and a pattern share by chance.
_COMMON = frozenset(
    re.findall(
        r"\w+",
        """and are async can class const def does export for from func function how import
        interface into let method not private public return self src static struct that the this
        type var void what when where which who why with""",
    )
)


class _Step(Struct):
    """A call, reduced to what the outcomes need."""

    at: float
    kind: type  # of its action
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
                steps[record.event.tool_use_id] = _step(record, gate)
            elif isinstance(record, ToolResult) and record.id in steps:
                steps[record.id].result = record
        _count([step for step in steps.values() if step.result and step.result.ran], days, plan)
    for earlier, later in pairwise(sorted(moments)):
        days[plan.day_at(later)].active_seconds += min(later - earlier, _LONGEST_PAUSE_SECONDS)
    return days


def identifiers(text: str) -> set[str]:
    """The names in a query or a pattern, the same in every naming style."""
    found = _IDENTIFIER.findall(text[:_LONGEST_TEXT])
    return {name.replace("_", "").casefold() for name in found} - _COMMON - {""}


def _step(call: ToolCall, gate: GateSettings) -> _Step:
    event = call.event
    step = _Step(call.at, type(event.action), is_ledger_tool(event.tool, gate))
    match event.action:
        case Mcp(tool="query_ledger", arguments=arguments) if step.to_ledger:
            step.asked = identifiers(str(arguments.get("query", "")))
        case Shell(command) if is_query_command(event):
            step.to_ledger, step.asked = True, identifiers(query_in(command))
        case Search() | Shell() if event.command is None or _MAY_SEARCH.search(event.command):
            if (patterns := sought(analyse(event))) is not None:
                step.sought = identifiers(patterns)
    return step


def _count(steps: list[_Step], days: dict[int, Tally], plan: Plan) -> None:
    for number, step in enumerate(steps):
        assert step.result
        day = days[plan.day_at(step.at)]
        day.result_characters += step.result.characters
        day.ledger_characters += step.result.characters if step.to_ledger else 0
        day.edits += step.kind is WriteFiles and not step.result.failed
        if step.sought is not None:
            before = steps[max(number - _FOLLOWING_CALLS, 0) : number]
            day.named_searches += any(step.sought & (each.asked or set()) for each in before)
            day.searches_after_read += any(each.kind is ReadFiles for each in before)
