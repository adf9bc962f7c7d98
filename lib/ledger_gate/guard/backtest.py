"""Replays recorded calls against a candidate policy."""

from collections.abc import Iterator

from msgspec import Struct, json

from ledger_gate.clients.calls import known_tools, main_field, tool_event
from ledger_gate.core.events import Event, Kind
from ledger_gate.effects.surroundings import Surroundings
from ledger_gate.guard.explain import explain, layers_for
from ledger_gate.guard.fingerprint import Fingerprint
from ledger_gate.guard.layers import Layer, joint_revision, standing_layers, with_user_policy
from ledger_gate.guard.policy import Policy, compiled
from ledger_gate.guard.rules.conditions import field_of, leaves
from ledger_gate.guard.rules.facts import FIELDS
from ledger_gate.guard.rules.grammar import Comparison
from ledger_gate.store.database import Database, Row

_RECORDED = """
    SELECT tool, subject, cwd, guard, detail, policy_hash FROM decisions
    WHERE event IN (:tool, :skill) AND tool <> '' AND at >= :since
    ORDER BY id DESC LIMIT :limit
"""


class _Detail(Struct):
    fingerprint: Fingerprint | None = None


class Change(Struct, frozen=True):
    tool: str
    subject: str
    cwd: str
    calls: int
    before: str
    before_rule: str
    after: str
    after_rule: str


class Backtest(Struct, frozen=True):
    calls: int
    changed: int  # calls, of which `changes` lists the distinct ones, newest first
    changes: list[Change]
    baseline: str  # "policy in force", or "recorded verdicts" if the candidate is that policy
    untested_rules: list[str]  # they look at input that is never recorded
    truncated: bool


def backtest(candidate: Policy, database: Database, since: float = 0, *, limit: int) -> Backtest:
    """Both policies judge each call now, so a file that has changed since makes no difference."""
    current = standing_layers()
    proposed = with_user_policy(candidate)
    is_in_force = all(old.policy == new.policy for old, new in zip(current, proposed, strict=True))
    kinds = {"tool": Kind.BEFORE_TOOL.value, "skill": Kind.BEFORE_SKILL_SHELL.value}
    recorded = database.rows(_RECORDED, kinds | {"since": since, "limit": limit})
    calls = len(recorded)
    if is_in_force:  # what this very policy judged could differ only because files have changed
        revision = joint_revision(current)
        recorded = [row for row in recorded if row["policy_hash"] != revision]
    changes = []
    for row in _distinct(recorded, by_verdict=is_in_force):
        around = Surroundings(row["cwd"])
        before = _recorded(row) if is_in_force else _judged(row, current, around)
        after = _judged(row, proposed, around)
        if before[0] != after[0]:
            changes.append(
                Change(row["tool"], row["subject"], row["cwd"], row["calls"], *before, *after)
            )
    return Backtest(
        calls=calls,
        changed=sum(change.calls for change in changes),
        changes=changes,
        baseline="recorded verdicts" if is_in_force else "policy in force",
        untested_rules=list(_untested(candidate)),
        truncated=calls == limit,
    )


def _distinct(newest_first: list[Row], *, by_verdict: bool) -> list[Row]:
    """Each call once. Only the fingerprint tells apart calls whose records read the same."""
    found: dict[object, Row] = {}
    for row in newest_first:
        fingerprint = json.decode(row["detail"], type=_Detail).fingerprint
        key = row["tool"], row["subject"], row["cwd"], fingerprint, by_verdict and _recorded(row)
        if key not in found:
            found[key] = {**row, "fingerprint": fingerprint, "calls": 0}
        found[key]["calls"] += 1
    return list(found.values())


def recorded_event(row: Row) -> Event:
    """As much of a call as its row in the journal keeps."""
    tool, subject = row["tool"], row["subject"]
    field = main_field(tool)
    is_path = subject.startswith("/") and field != "command"
    if is_path != field.endswith("path"):
        field = "path" if is_path else "pattern"
    return tool_event(tool, {field: subject} if subject else {}, row["cwd"])


def _judged(row: Row, standing: list[Layer], around: Surroundings) -> tuple[str, str]:
    event = recorded_event(row)
    found = explain(event, layers_for(event, around, standing), around, row["fingerprint"])
    return found.decision.value, found.winner.rule if found.winner else ""


def _recorded(row: Row) -> tuple[str, str]:
    """The guard's own verdict: a denial by the consult gate is none of the policy's doing."""
    return json.decode(row["detail"]).get("guard", "pass"), row["guard"]


def _untested(candidate: Policy) -> Iterator[str]:
    recorded = {*FIELDS, *map(main_field, known_tools()), "pattern"}
    for rule in compiled(candidate).rules:
        parts = leaves(rule.condition.tree)
        if any(isinstance(part, Comparison) and field_of(part) not in recorded for part in parts):
            yield rule.written.id
