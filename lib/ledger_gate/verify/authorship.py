"""Which changes in a shared folder are a subagent's own, going by the recorded effects of calls."""

import os
from collections.abc import Collection
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

import msgspec

from ledger_gate.base.projects import is_within
from ledger_gate.core.context import Context
from ledger_gate.core.events import Event, Kind
from ledger_gate.effects.summary import Summary
from ledger_gate.verify.table import Delegation


@dataclass(frozen=True)
class Authorship:
    by_others: frozenset[str] = frozenset()
    disputed: frozenset[str] = frozenset()  # this agent or another may have changed them
    undone: frozenset[str] = frozenset()  # this agent wrote them, and another put them back


class _Call(NamedTuple):
    session_id: str
    agent_id: str
    cwd: str
    subject: str
    effects: Summary

    def may_write(self, name: str) -> bool:
        """Whether it hands this name to a program that may change any file."""
        return self.effects.writes_unnamed and name in self.subject


def authorship(
    event: Event, context: Context, delegation: Delegation, root: Path, changed: Collection[str]
) -> Authorship:
    own, others = _own_and_other_calls(event, context, delegation, str(root))
    own_unnamed = any(call.effects.writes_unnamed for call in own)
    others_unnamed = any(call.effects.writes_unnamed for call in others)
    by_others: set[str] = set()
    disputed: set[str] = set()
    for name in changed:
        path = root / name
        is_own = _wrote(own, str(path))
        if _wrote(others, str(path)):
            is_shared = is_own or any(call.may_write(path.name) for call in own)
            (disputed if is_shared else by_others).add(name)
        elif others_unnamed and not is_own:
            (disputed if own_unnamed else by_others).add(name)
    is_rewritten = any(call.effects.rewrites_tree for call in others)
    written = {path for call in own for path in call.effects.written + call.effects.deleted}
    inside = (path for path in written if is_within(path, str(root)) and not os.path.isdir(path))
    touched = (path for path in inside if is_rewritten or _wrote(others, path))
    undone = {os.path.relpath(path, root) for path in touched}.difference(changed)
    return Authorship(frozenset(by_others), frozenset(disputed), frozenset(undone))


def _wrote(calls: list[_Call], path: str) -> bool:
    """Making a folder, as `mkdir -p src` does, is no claim to the files in it."""
    written = (each for call in calls for each in call.effects.written + call.effects.deleted)
    deleted = (each for call in calls for each in call.effects.deleted)
    is_named = any(path == each or fnmatchcase(path, each) for each in written)
    return is_named or any(is_within(path, each) for each in deleted)


def _own_and_other_calls(
    event: Event, context: Context, delegation: Delegation, root: str
) -> tuple[list[_Call], list[_Call]]:
    """Since it was delegated to: this agent's calls, and those that others made in its folder."""
    rows = context.database.rows(
        "SELECT session_id, agent_id, cwd, subject, json_extract(detail, '$.effects') AS effects"
        " FROM decisions WHERE at >= :since AND event = :event AND verdict <> 'deny'",
        {"since": delegation.at, "event": Kind.BEFORE_TOOL.value},
    )
    for row in rows:
        row["effects"] = msgspec.json.decode(row["effects"] or "{}", type=Summary)
    calls = [_Call(**row) for row in rows]
    in_session = [call for call in calls if call.session_id == event.session_id]
    agents = {event.agent_id}
    if any(call.effects.delegates and call.agent_id == event.agent_id for call in in_session):
        # It answers for its helpers, and the journal does not say which agents those are.
        agents |= {call.agent_id for call in in_session} - {"", delegation.parent_id}

    tree = context.repos.project_or_folder(root)
    own, others = [], []
    for call in (call for call in calls if not call.effects.only_reads):
        is_elsewhere = context.repos.project_or_folder(call.cwd) != tree
        if call.session_id == event.session_id and call.agent_id in agents:
            own.append(call)
        elif not is_elsewhere or call.may_write(root):
            others.append(call)
        else:  # only the paths that it names can be in this folder
            named = Summary(call.effects.written, call.effects.deleted)
            others.append(call._replace(effects=named))
    return own, others
