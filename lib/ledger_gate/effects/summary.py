"""What later steps need to know of a call, small and masked so that it can be recorded."""

import os
import re

from msgspec import Struct

from governed_agents.secrets import MASK, find_secrets, redact
from ledger_gate.core import actions
from ledger_gate.core.context import Context
from ledger_gate.core.events import Event
from ledger_gate.effects.analysis import Analysis, analysis_of
from ledger_gate.effects.model import Effect
from ledger_gate.effects.places import has_wildcard
from ledger_gate.effects.reach import Reach, may_mislead, reach_of
from ledger_gate.effects.searches import sought
from ledger_gate.effects.shell import marks
from ledger_gate.effects.shell.effects import absolute
from ledger_gate.effects.surroundings import Surroundings

_MOST_PATHS = 200
_LONGEST_SEARCH = 1000
_LONGEST_COMMAND = 16_384
_READING = (actions.ReadFiles, actions.Search, actions.Fetch, actions.Bookkeeping)
_CHANGES = ("write", "permit", "delete")
# The analysis follows one round of these, and the next may name other files.
_OPEN_LOOP = re.compile(r"\b(?:while|until|select)\s|\bfor\s*\(\(")


class Summary(Struct, omit_defaults=True):
    """Paths are real and absolute. Each stands for all that is under it, and may hold wildcards."""

    written: tuple[str, ...] = ()
    deleted: tuple[str, ...] = ()
    writes_unnamed: bool = False  # it may change other files too
    rewrites_tree: bool = False  # git puts other versions of files in place
    only_reads: bool = False  # it is known to change nothing; false when in doubt
    delegates: bool = False
    searches: str | None = None  # the patterns of its tree-wide searches


def summary_of(event: Event, context: Context) -> Summary:
    """For `context.once`."""
    is_mcp = isinstance(event.action, actions.Mcp)
    if is_mcp and event.tool.startswith(context.config.gate.prefixes):  # the ledger's own tools
        return Summary(only_reads=True)
    return summarize(context.once(analysis_of))


def may_write(event: Event, context: Context) -> bool:
    """Starting a subagent does not count, since its calls reach the hooks one by one."""
    summary = context.once(summary_of)
    return not (summary.only_reads or summary.delegates)


def summarize(analysis: Analysis) -> Summary:
    changes = [effect for effect in analysis.effects if effect.kind in _CHANGES]
    reach = _reach(analysis)
    if reach is not Reach.READS and analysis.command:
        changes += _folder_changes(analysis.effects)
    summary = Summary(
        writes_unnamed=reach >= Reach.UNNAMED or len(changes) > _MOST_PATHS,
        rewrites_tree=reach is Reach.TREE,
        only_reads=reach is Reach.READS and not changes,
        delegates=isinstance(analysis.action, actions.Delegate),
        searches=sought(analysis),
    )
    if not (changes or summary.searches):
        return summary
    # A secret may be known as one only by what stands beside it in the command.
    command = (analysis.command or "")[:_LONGEST_COMMAND]
    secrets = [command[secret.start : secret.end] for secret in find_secrets(command)]
    if summary.searches:
        summary.searches = _masked(marks.replaced(summary.searches, " "), secrets)[:_LONGEST_SEARCH]
    for change in changes[:_MOST_PATHS]:
        if not change.command.remote:
            _add(summary, change, analysis.around, secrets)
    if changes and analysis.command and _OPEN_LOOP.search(analysis.command):
        summary.writes_unnamed = True
    return summary


def _reach(analysis: Analysis) -> Reach:
    action = analysis.action
    reach = Reach.READS if isinstance(action, _READING) else Reach.NAMED
    if isinstance(action, actions.Shell):
        reach = max(map(reach_of, analysis.effects))
        if reach < Reach.UNNAMED and (action.is_powershell or may_mislead(action.command)):
            reach = Reach.UNNAMED
    # What such a tool seems to do is only a guess.
    match analysis.event.action:
        case actions.Mcp():
            return max(reach, Reach.UNNAMED)
        case actions.Unknown():
            return max(reach, Reach.NAMED)
    return reach


def _masked(text: str, secrets: list[str]) -> str:
    for secret in secrets:
        text = text.replace(secret, MASK)
    return redact(text[:_LONGEST_COMMAND])


def _folder_changes(effects: list[Effect]) -> list[Effect]:
    """Making or removing an empty folder harms nothing, so the analysis leaves it out."""
    return [
        Effect("write" if run.program == "mkdir" else "delete", run, absolute(name, run.cwd), name)
        for run in (effect.command for effect in effects if effect.kind == "run")
        if run.program in ("mkdir", "rmdir")
        for name in run.operands
    ]


def _add(summary: Summary, change: Effect, around: Surroundings, secrets: list[str]) -> None:
    folder, name = os.path.split(change.path)
    is_removal = change.kind == "delete" or (change.command.family == "mv" and change.recursive)
    # Removing a link leaves alone what it points to.
    real = os.path.join(around.real(folder), name) if is_removal else around.real(change.path)
    path = os.path.normpath(real)
    # A short password may be any word, such as the name of the project's folder.
    own = [secret for secret in secrets if secret in change.written]
    is_text = marks.is_known(change.path) and path.isprintable()  # a link may lead to any bytes
    if not is_text or _masked(path, own) != path:
        summary.writes_unnamed = True
        return
    paths = [path, path.replace("/**/", "/")] if has_wildcard(path) else [path]
    if is_removal:
        summary.deleted = tuple(dict.fromkeys([*summary.deleted, *paths]))
    else:
        summary.written = tuple(dict.fromkeys([*summary.written, *paths]))
