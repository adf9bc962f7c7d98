"""Trying out a call, for `check` and the console. Nothing is run or recorded."""

import os

from msgspec import Struct

from ledger_gate.base.files import Json
from ledger_gate.clients.calls import main_field, proper_name, tool_event
from ledger_gate.core.events import Event
from ledger_gate.core.verdicts import Decision
from ledger_gate.effects.surroundings import Surroundings
from ledger_gate.guard.explain import Explanation, Match, explain_tried, layers_for
from ledger_gate.guard.layers import Layer, with_user_policy
from ledger_gate.guard.policy import Policy


class Judgement(Struct):
    decision: Decision
    rule: str | None
    reason: str | None  # as the agent would be told
    matches: list[Match]


def typed_call(tool: str, text: str, tool_input: Json, cwd: str) -> Event:
    """A call as a person gives it. `text` is short for the main input, such as the command."""
    tool = proper_name(tool.strip())
    given = ({main_field(tool): text} if text else {}) | tool_input
    return tool_event(tool, given, os.path.abspath(os.path.expanduser(cwd)))


def layers_with(candidate: Policy | None, event: Event) -> list[Layer]:
    """The layers that would judge `event`, with any `candidate` as the user's policy."""
    standing = with_user_policy(candidate) if candidate else ()
    return layers_for(event, Surroundings(event.cwd), standing)


def try_call(event: Event, candidate: Policy | None = None) -> Judgement:
    """What the hook's guard would say while it is on, with any `candidate` as the user's policy."""
    return judgement_of(explain_tried(event, layers_with(candidate, event) if candidate else ()))


def judgement_of(found: Explanation) -> Judgement:
    rule, reason = (found.winner.rule, found.winner.message) if found.winner else (None, None)
    return Judgement(found.decision, rule, reason, found.matches)
