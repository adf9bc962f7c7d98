"""Matches a call against every rule. The hook, `check`, backtests and testers all call `explain`.

Precedence is fixed: an exception lifts only the rule that it names, a denial beats a question,
and among equals the earlier layer wins, with the built-in rules last.
"""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct

from ledger_gate.base.wording import shortened
from ledger_gate.clients.calls import read_event, rule_names
from ledger_gate.config.switch_table import UNDO
from ledger_gate.config.switches import is_on
from ledger_gate.core.events import Event
from ledger_gate.core.verdicts import Decision
from ledger_gate.effects.analysis import Analysis, analyse
from ledger_gate.effects.model import Effect
from ledger_gate.effects.shell import marks
from ledger_gate.effects.surroundings import Surroundings
from ledger_gate.guard.fingerprint import Fingerprint
from ledger_gate.guard.layers import Layer, repository_layers, standing_layers, with_overruled
from ledger_gate.guard.packs import PackRule
from ledger_gate.guard.policy import BlockedAction
from ledger_gate.guard.rules import builtin
from ledger_gate.guard.rules.facts import CallFacts, Facts, Restorable
from ledger_gate.guard.rules.ruleset import Rule, RuleSet

BUILT_IN = "built-in"
_MAX_TESTS = 100_000  # of a user's rule against an action, for one call
_FEW_RULES = 6  # quicker to try than to index
_LONGEST_PART = 300
_NO_CALL = Fingerprint("none")


class Match(Struct, frozen=True):
    rule: str
    layer: str
    decision: Decision
    reason: str
    instead: str
    part: str  # the offending command, as written
    start: int  # where that is in the call's command, in characters
    end: int
    is_command: bool  # if not, `part` is the call's path or its tool
    path: str  # the file at stake, if there is one
    lifted_by: str  # the exception that lets it through, if there is one

    @property
    def message(self) -> str:
        """What the agent is told, and what the user is shown when asked."""
        part = shortened(self.part, _LONGEST_PART)
        about = f" ({self.path[:_LONGEST_PART]})" if self.path not in self.part else ""
        is_denied = self.decision is Decision.DENY
        verb = "denied" if is_denied else "needs approval for"
        instead = self.instead or "Do not work around this rule; ask the user how to go on."
        reason = self.reason or (
            f"The {self.layer} policy {'does not allow it' if is_denied else 'asks first'}."
        )
        return f"ledger-gate {verb} `{part}`{about} [rule {self.rule}]: {reason} Instead: {instead}"


class Explanation(Struct, frozen=True):
    decision: Decision
    winner: Match | None
    matches: list[Match]  # strictest first, lifted ones last
    fingerprint: Fingerprint | None = None  # of a call that some rule matches

    @property
    def stopping(self) -> list[tuple[str, str]]:
        """The id and the layer of each rule that no exception lifts."""
        return list(dict.fromkeys((m.rule, m.layer) for m in self.matches if not m.lifted_by))


class _Hit(NamedTuple):
    rule: BlockedAction | PackRule
    layer: int  # past the last for a built-in rule
    rank: int
    action: Effect


def layers_for(event: Event, around: Surroundings, standing: Sequence[Layer] = ()) -> list[Layer]:
    """The `standing` layers, by default the real ones, then those of the repositories involved."""
    projects = [around.repos.project(path) for path in (event.cwd, event.target) if path]
    roots = [project.root for project in projects if project]
    return [*(standing or standing_layers()), *repository_layers(around.root, *roots)]


def explain(
    event: Event,
    layers: Sequence[Layer] = (),
    around: Surroundings | None = None,
    recorded: Fingerprint | None = None,
) -> Explanation:
    """Every rule that matches a tool call, and the one that decides it.

    A call rebuilt from the journal may lack parts, and goes by its `recorded` fingerprint.
    """
    analysis = analyse(event, around)
    return judge(analysis, layers or layers_for(event, analysis.around), recorded)


def explain_tried(event: Event, layers: Sequence[Layer] = ()) -> Explanation:
    """As the hook would judge a new session's call, when every file is still the user's."""
    analysis = analyse(event)
    around = analysis.around
    layers = layers or layers_for(event, around)
    return judge(analysis, layers, is_restorable=lambda _: False if has_undo(around) else None)


def has_undo(around: Surroundings) -> bool:
    from ledger_gate.workspace import scope  # few calls get this far

    return is_on(UNDO) and scope.may_hold(around.root)


def judge(
    analysis: Analysis,
    layers: Sequence[Layer],
    recorded: Fingerprint | None = None,
    is_restorable: Restorable | None = None,
) -> Explanation:
    call, actions = CallFacts(analysis, recorded, is_restorable), list(analysis.effects)
    hits = list(_user_hits(call, actions, layers))
    disabled = layers[0].rules.disabled
    for action in actions:
        for rule in builtin.matching(Facts(call, action), disabled):
            hits.append(_Hit(rule.written, len(layers), rule.rank, action))
    if not hits:
        return Explanation(Decision.PASS, None, [])
    hits.sort(key=lambda hit: (hit.rule.decision != "deny", hit.layer, hit.rank))
    matches = list(dict.fromkeys(_match(hit, call, layers) for hit in hits))
    matches.sort(key=lambda match: bool(match.lifted_by))
    winner = matches[0] if not matches[0].lifted_by else None
    decision = winner.decision if winner else Decision.PASS
    return Explanation(decision, winner, matches, call.fingerprint)


def forbids_reading(root: str, layers: Sequence[Layer]) -> Callable[[str], bool]:
    """A test of whether the policies' own rules forbid reading a path."""
    around = Surroundings(root)

    def test(path: str) -> bool:
        analysis = analyse(read_event(path, root), around)
        call = CallFacts(analysis, _NO_CALL)  # allowing one Read opens nothing to the ledger
        hits = _user_hits(call, analysis.effects, layers)
        return any(not _match(hit, call, layers).lifted_by for hit in hits)

    return test


def _user_hits(call: CallFacts, actions: list[Effect], layers: Sequence[Layer]) -> Iterator[_Hit]:
    """The policies' own rules that match. If there is too much to try, `actions` says so."""
    tests = 0
    for number, (layer, overruled) in enumerate(with_overruled(layers)):
        ruleset = layer.rules
        concerned = ruleset.concerning(rule_names(call.event.tool, call.analysis.action))
        for rank in _shortlisted(ruleset, concerned, call, actions):
            rule = ruleset.rules[rank]
            if rule.written.id in overruled:
                continue
            if (tests := tests + len(actions)) > _MAX_TESTS:
                whole = call.analysis.call
                actions.append(Effect("unclear", whole, text="too many rules could apply to it"))
                return
            for action in _offending(rule, concerned[rank], call, actions):
                yield _Hit(rule.written, number, rank, action)


def _shortlisted(
    ruleset: RuleSet, ranks: Collection[int], call: CallFacts, actions: list[Effect]
) -> Collection[int]:
    if len(ranks) <= _FEW_RULES:
        return ranks
    found = ruleset.index.candidates(_searchable(call, actions))
    # The index looks for a protected path itself, and would miss the removal of its folder.
    if any(action.recursive and action.kind != "read" for action in actions):
        found += [rank for rank in ranks if ruleset.rules[rank].is_about_paths]
    return sorted({rank for rank in found if rank in ranks})


def _offending(
    rule: Rule, names_tool: bool, call: CallFacts, actions: list[Effect]
) -> list[Effect]:
    if not names_tool:
        actions = [a for a in actions if a.kind in rule.kinds and not a.path.startswith("/dev/")]
    elif rule.is_about_commands:
        actions = [action for action in actions if action.kind == "run"]
    holds = rule.condition.holds
    found = [action for action in actions if holds(Facts(call, action))]
    if not found:
        return []
    parts = [action for action in found if holds(Facts(call, action, narrow=True))]
    if not rule.is_about_paths:
        parts = [action for action in parts if action.kind in ("run", "query")] or parts
    return parts or [Effect("run", call.analysis.call)]


def _searchable(call: CallFacts, actions: list[Effect]) -> str:
    """All the text that a condition could compare."""
    around = call.around
    texts = [call.event.tool, *call.inputs]
    for action in actions:
        command = action.command
        if action.kind == "run":
            texts += (command.text, *command.operands[:1], command.cwd, around.real(command.cwd))
        texts += around.forms(action) if action.path else (action.text,)
        texts.append(command.source)
    return "\n".join(dict.fromkeys(texts))


def _match(hit: _Hit, call: CallFacts, layers: Sequence[Layer]) -> Match:
    rule, action, command = hit.rule, hit.action, hit.action.command
    is_builtin = hit.layer == len(layers)
    facts = Facts(call, action, narrow=True)
    lifting = (
        name
        for layer in layers[: 1 if is_builtin else hit.layer + 1]
        for name, condition in layer.rules.exceptions.get(rule.id, ())
        if condition.holds(facts)
    )
    return Match(
        rule=rule.id,
        layer=BUILT_IN if is_builtin else layers[hit.layer].name,
        decision=Decision.DENY if rule.decision == "deny" else Decision.ASK,
        reason=f"{rule.reason}: {action.text}."
        if action.kind == "unclear" and is_builtin
        else rule.reason,
        instead=rule.instead,
        part=marks.replaced(command.source) or call.event.tool,
        start=command.start,
        end=command.end,
        path=marks.replaced(os.path.normpath(action.path)) if action.path else "",
        is_command=call.command is not None,
        lifted_by=next(lifting, ""),
    )
