"""What later steps need to know of a call, small and masked so that it can be recorded."""

import os
import re
from fnmatch import fnmatchcase

from msgspec import Struct

from governed_agents.secrets import redact
from ledger_gate.base.projects import is_within
from ledger_gate.core import actions
from ledger_gate.core.context import Context
from ledger_gate.core.events import Event
from ledger_gate.effects.analysis import Analysis, analysis_of
from ledger_gate.effects.model import Effect
from ledger_gate.effects.places import has_wildcard
from ledger_gate.effects.reach import Reach, changes_what_runs, reach_of
from ledger_gate.effects.searches import sought
from ledger_gate.effects.shell import marks
from ledger_gate.effects.shell.effects import absolute
from ledger_gate.effects.surroundings import Surroundings

_MOST_PATHS = 200
_LONGEST_SEARCH = 1000
_READING = (actions.ReadFiles, actions.Search, actions.Fetch, actions.Bookkeeping)
_CHANGES = ("write", "permit", "delete")
# The analysis follows one round of these, and the next may name other files.
_OPEN_LOOP = re.compile(r"\b(?:while|until|select)\s|\bfor\s*\(\(")
_OPEN_TARGET = re.compile(r'>&\s*"?\$')  # taken for a descriptor, but it may be a file


class Summary(Struct, omit_defaults=True):
    """Paths are real and absolute. Each stands for all that is under it, and may hold wildcards."""

    written: tuple[str, ...] = ()
    deleted: tuple[str, ...] = ()
    writes_unnamed: bool = False  # it may change other files too
    rewrites_tree: bool = False  # git puts other versions of files in place
    only_reads: bool = False  # it is known to change nothing; false when in doubt
    delegates: bool = False
    searches: str | None = None  # the patterns of its tree-wide searches

    def touches(self, path: str) -> bool:
        return any(
            is_within(path, each) or fnmatchcase(path, each) or fnmatchcase(path, f"{each}/*")
            for each in self.written + self.deleted
        )


def summary_of(event: Event, context: Context) -> Summary:
    """For `context.once`."""
    is_mcp = isinstance(event.action, actions.Mcp)
    if is_mcp and event.tool.startswith(context.config.gate.prefixes):  # the ledger's own tools
        return Summary(only_reads=True)
    return summarize(context.once(analysis_of))


def summarize(analysis: Analysis) -> Summary:
    action, command = analysis.action, analysis.command
    changes = [effect for effect in analysis.effects if effect.kind in _CHANGES]
    reach = Reach.READS if isinstance(action, _READING) else Reach.NAMED
    if isinstance(action, actions.Shell):
        changes += _folder_changes(analysis.effects)
        reach = max(map(reach_of, analysis.effects))
        if (
            action.is_powershell
            or _OPEN_TARGET.search(action.command)
            or changes_what_runs(action.command)
        ):
            reach = max(reach, Reach.UNNAMED)
    if isinstance(analysis.event.action, actions.Mcp) or (
        changes and command and _OPEN_LOOP.search(command)
    ):
        reach = max(reach, Reach.UNNAMED)
    elif isinstance(analysis.event.action, actions.Unknown):
        reach = max(reach, Reach.NAMED)  # what it seems to be is only a guess
    patterns = sought(analysis)
    summary = Summary(
        writes_unnamed=reach >= Reach.UNNAMED,
        rewrites_tree=reach is Reach.TREE,
        only_reads=reach is Reach.READS and not changes,
        delegates=isinstance(action, actions.Delegate),
        searches=patterns and _masked_patterns(patterns, command),
    )
    for change in [change for change in changes if not change.command.remote][: _MOST_PATHS + 1]:
        _add(summary, change, analysis.around)
    summary.writes_unnamed |= len(changes) > _MOST_PATHS
    return summary


def _masked_patterns(patterns: str, command: str | None) -> str:
    """A secret may be known only by what stands beside it, so the command says which words stay."""
    if command is not None and (masked := redact(command)) != command:
        return " ".join(word for word in patterns[:_LONGEST_SEARCH].split() if word in masked)
    return redact(marks.replaced(patterns, " "))[:_LONGEST_SEARCH]


def _folder_changes(effects: list[Effect]) -> list[Effect]:
    """Making or removing an empty folder harms nothing, so the analysis leaves it out."""
    return [
        Effect("write" if run.program == "mkdir" else "delete", run, absolute(name, run.cwd))
        for run in (effect.command for effect in effects if effect.kind == "run")
        if run.program in ("mkdir", "rmdir")
        for name in run.operands
    ]


def _add(summary: Summary, change: Effect, around: Surroundings) -> None:
    folder, name = os.path.split(change.path)
    is_removal = change.kind == "delete" or (change.command.family == "mv" and change.recursive)
    # Removing a link leaves alone what it points to.
    real = os.path.join(around.real(folder), name) if is_removal else around.real(change.path)
    path = redact(os.path.normpath(real))
    if not marks.is_known(change.path) or path != os.path.normpath(real):
        summary.writes_unnamed = True
        return
    paths = [path, path.replace("/**/", "/")] if has_wildcard(path) else [path]
    if is_removal:
        summary.deleted = tuple(dict.fromkeys([*summary.deleted, *paths]))
    else:
        summary.written = tuple(dict.fromkeys([*summary.written, *paths]))
