"""Which code a session changed. Undo's history tells best; a call's known effects stand in."""

import os
from collections.abc import Container
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from ledger_gate.base.projects import is_within
from ledger_gate.base.scratch import is_scratch
from ledger_gate.core.actions import WriteFiles
from ledger_gate.core.context import Context
from ledger_gate.core.events import Event
from ledger_gate.effects.analysis import analysis_of
from ledger_gate.effects.places import has_wildcard
from ledger_gate.effects.reach import Reach, reach_of
from ledger_gate.effects.summary import summary_of
from ledger_gate.verify.claims.code import is_code, is_same_code
from ledger_gate.verify.claims.model import Edit, Topic
from ledger_gate.verify.claims.programs import applies_patch, formats_or_installs, manages_checkouts
from ledger_gate.workspace import history

if TYPE_CHECKING:
    from ledger_gate.verify.claims.reading import Seen

_MOST_FILES = 500


def root_of(path: str, context: Context) -> str:
    """The work tree of a path. Outside any project, the session's folder stands in for one."""
    if project := context.repos.project(path):
        return project.root
    return context.session_folder if is_within(path, context.session_folder) else path


def moment(context: Context, position: int) -> float:
    """A time for one of a call's effects, which keeps them in order."""
    return context.now + position * 1e-6


def edits_of(event: Event, context: Context, seen: "list[Seen]") -> list[Edit]:
    """Of the call that has just ended."""
    summary, effects = context.once(summary_of), context.once(analysis_of).effects
    named = [path for path in summary.written + summary.deleted if not path.startswith("/dev/")]
    checkouts = [effect for effect in effects if manages_checkouts(effect.command)]
    if not isinstance(event.action, WriteFiles):  # a file tool's paths are no guess
        named = [path for path in named if all(path != effect.path for effect in checkouts)]
        named = [path for path in named if _may_have_changed(path, summary.written, context)]
    paths = history.written_in(event.session_id, event.tool_use_id) or named
    # What checks, formatters and git write by themselves is no work of the agent's.
    tools = {each.command.start for each in seen if each.run.kind is not Topic.ANY} | {
        effect.command.start
        for effect in effects
        if effect.kind == "run" and formats_or_installs(effect.command)
    }
    steps = [(at, effect) for at, effect in enumerate(effects) if effect.command.start not in tools]
    programs = [effect for _, effect in steps if effect.kind == "run"]
    if summary.rewrites_tree or checkouts:
        writes_freely = any(applies_patch(effect.command) for effect in programs)
    else:
        writes_freely = any(reach_of(effect) >= Reach.UNNAMED for effect in programs)
    writes = [(at, effect.path) for at, effect in steps if effect.kind in ("write", "delete")]
    last = max((at for at, path in writes if is_code(path, root_of(path, context))), default=0)
    replaced = event.action.replaced if isinstance(event.action, WriteFiles) else ()
    edits = []
    for path in filter(str.isprintable, paths[:_MOST_FILES]):
        root = root_of(path, context)
        if root == path and is_scratch(path):
            continue
        is_cosmetic = bool(replaced) and all(is_same_code(path, *each) for each in replaced)
        if writes_freely or (writes and any(_names(each, path) for each in named)):
            counts = is_code(path, root) and not is_cosmetic
            edits.append(Edit(path, root, moment(context, last), counts))
    return edits


def _may_have_changed(path: str, written: Container[str], context: Context) -> bool:
    """Not a folder, a cache that was cleared, or a file that the call made and removed."""
    if os.path.isfile(path):
        return True
    was_made = path in written and not has_wildcard(path)
    return not was_made and is_code(path, root_of(path, context))


def _names(pattern: str, path: str) -> bool:
    return is_within(path, pattern) or fnmatchcase(path, pattern)
