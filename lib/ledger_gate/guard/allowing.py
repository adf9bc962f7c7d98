"""Exceptions that let one call through and no other, made from a tried call or from its record."""

import hashlib
import time
from collections.abc import Iterator, Sequence

from msgspec import Struct, convert, structs

from governed_agents.secrets import redact
from ledger_gate.base.errors import UserError
from ledger_gate.base.files import Json, format_json
from ledger_gate.base.wording import shortened
from ledger_gate.core.events import Event
from ledger_gate.core.record import subject_of
from ledger_gate.core.verdicts import Decision
from ledger_gate.effects.surroundings import Surroundings
from ledger_gate.guard.backtest import Backtest, backtest, recorded_event
from ledger_gate.guard.catalog import list_rules
from ledger_gate.guard.explain import BUILT_IN, Explanation, Match, explain, layers_for
from ledger_gate.guard.fingerprint import FIELD, Fingerprint
from ledger_gate.guard.layers import Layer
from ledger_gate.guard.policy import POLICY, Policy, RuleException
from ledger_gate.guard.rules.grammar import Comparison, quoted
from ledger_gate.store import stops
from ledger_gate.store.database import Database, Row

_LONGEST_QUOTE = 500


class NoFingerprint(UserError):
    """The record does not tell its call from others."""


class Allowance(Struct, frozen=True):
    exceptions: list[Json]  # for a policy's `exceptions`: one for each rule that stops the call
    decision: Decision  # with those in the user's policy, which cannot lift the team's rules
    matches: list[Match]  # what stops the call now, if it could be judged again
    is_judged_again: bool  # if not, rules that were added after the call may still stop it


class Proposal(Allowance, frozen=True):
    backtest: Backtest


def allow_tried(event: Event, found: Explanation, layers: Sequence[Layer]) -> Allowance:
    """For a call that is at hand, and that `explain` has judged under `layers`."""
    if found.fingerprint is None:
        return Allowance([], Decision.PASS, [], True)
    reason = _describe(event, subject_of(event), found.fingerprint)
    exceptions, decision = _lift(found.stopping, found.fingerprint, reason, layers)
    return Allowance(exceptions, decision, _unlifted(found), True)


def allow_recorded(row: Row) -> Allowance:
    """For a row of the journal, with its `detail` decoded. Nothing is saved."""
    if "fingerprint" not in row["detail"]:
        raise NoFingerprint(
            "No rule stopped this call, or an earlier version recorded it. Let the agent try "
            "again and allow that call, or give the command to `ledger-gate check`."
        )
    fingerprint = convert(row["detail"]["fingerprint"], Fingerprint)
    stopping = convert(row["detail"].get("stopped_by", []), list[tuple[str, str]])
    event, around = recorded_event(row), Surroundings(row["cwd"])
    layers = layers_for(event, around)
    found = explain(event, layers, around)
    # A record that is masked, cut or from another branch is not the call that was stopped.
    is_whole = found.fingerprint == fingerprint
    if is_whole:
        stopping = found.stopping
    reason = _describe(event, row["subject"], fingerprint)
    reason += time.strftime(" It was stopped on %Y-%m-%d at %H:%M.", time.localtime(row["at"]))
    exceptions, decision = _lift(stopping, fingerprint, reason, layers)
    return Allowance(exceptions, decision, _unlifted(found) if is_whole else [], is_whole)


def allowance_for(row: Row) -> Allowance:
    """As `allow_recorded`, for a call that the user's word alone can let through."""
    if row["verdict"] == Decision.PASS:
        raise UserError(f"call {row['id']} was not stopped.", "not-stopped")
    if row["rule"] != row["guard"]:
        why = f"stopped by {row['rule']}, which is not a rule of the guard"
        raise UserError(f"call {row['id']} was {why}: {row['summary'] or row['reason']}", "no-rule")
    if row["rule"] == stops.USER_ONLY_RULE:
        why = "`allow` and `dismiss` never run for an agent. Run that command yourself."
        raise UserError(f"call {row['id']} cannot be allowed: {why}", "user-only")
    found = allow_recorded(row)
    if found.decision is not Decision.PASS:
        raise UserError(
            "in a team, only an admin can lift the team's rules and the built-in ones. "
            "`ledger-gate check` prints an exception to send them.",
            "team-rule",
        )
    return found


def grant(database: Database, row: Row, allowance: Allowance, *, always: bool) -> None:
    if always:
        POLICY.update(lambda written: add_exceptions(written, allowance.exceptions))
    note_allowed(database, row, always=always)


def note_allowed(database: Database, row: Row, *, always: bool) -> None:
    answer = stops.Answer.ALWAYS if always else stops.Answer.ONCE
    stops.allow(database, row["id"], row["detail"]["fingerprint"]["digest"], answer, time.time())


def propose(row: Row, database: Database, limit: int) -> Proposal:
    """As `allow_recorded`, with what its exceptions would change of the newest `limit` calls."""
    found, written = allow_recorded(row), POLICY.current().as_written()
    add_exceptions(written, found.exceptions)
    tried = backtest(POLICY.parse(format_json(written)), database, limit=limit)
    return Proposal(**structs.asdict(found), backtest=tried)


def add_exceptions(written: Json, exceptions: list[Json]) -> None:
    """Edit a policy's JSON, as for `POLICY.update`. An entry replaces its earlier self."""
    ids = {entry["id"] for entry in exceptions}
    kept = [entry for entry in written.get("exceptions", []) if entry["id"] not in ids]
    written["exceptions"] = kept + exceptions
    written["disabledRules"] = [off for off in written.get("disabledRules", []) if off not in ids]


def too_wide(policy: Policy) -> Iterator[tuple[RuleException, str]]:
    """The exceptions that version 0.1.0 made from a call, each with what is wrong with it.

    It named them after a hash of their condition, so one that was edited or renamed is not listed.
    """
    for entry in policy.exceptions:
        generated = f"{entry.rule[:100]}-{hashlib.sha256(entry.when.encode()).hexdigest()[:6]}"
        if entry.id == generated and entry.enabled and entry.id not in policy.disabled_rules:
            condition = redact(entry.when)[:_LONGEST_QUOTE]
            yield entry, f"was made for one call, but lifts {entry.rule} whenever {condition}"


def _lift(
    stopping: list[tuple[str, str]], fingerprint: Fingerprint, reason: str, layers: Sequence[Layer]
) -> tuple[list[Json], Decision]:
    """The exceptions that are still missing, and the verdict once the user has added them."""
    when = f"{FIELD} == {quoted(fingerprint.digest)}"
    exact = Comparison(FIELD, "==", fingerprint.digest)
    names = [layer.name for layer in layers]
    exceptions: dict[str, Json] = {}
    beyond_reach = set()
    for rule in list_rules(layers):
        if not rule.enabled or (rule.id, rule.layer) not in stopping:
            continue
        owner = 0 if rule.layer == BUILT_IN else names.index(rule.layer)
        saved = (layer.rules.exceptions.get(rule.id, ()) for layer in layers[: owner + 1])
        if any(condition.tree == exact for entries in saved for _, condition in entries):
            continue
        name = f"{rule.id[:100]}-{fingerprint.digest[:12]}"
        exceptions[rule.id] = {"id": name, "rule": rule.id, "when": when, "reason": reason}
        if names[owner] == "team":
            beyond_reach.add(rule.decision)
    left = Decision.ASK if beyond_reach else Decision.PASS
    return list(exceptions.values()), Decision.DENY if "deny" in beyond_reach else left


def _unlifted(found: Explanation) -> list[Match]:
    return [match for match in found.matches if not match.lifted_by]


def _describe(event: Event, subject: str, fingerprint: Fingerprint) -> str:
    """The call in words. `subject` has its secrets masked."""
    call = f"`{_shortened(subject)}`"
    if event.command is None:
        call = f"one {event.tool} call{f' on {call}' if subject else ''}, with the same input,"
    branches = _shortened(" and ".join(fingerprint.branches))
    return f"Only {call} in {_shortened(event.cwd)}{branches and f' on branch {branches}'}."


def _shortened(text: str) -> str:
    return shortened(text, _LONGEST_QUOTE)
