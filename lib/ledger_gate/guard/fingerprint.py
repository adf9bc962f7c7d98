"""Tells one call from every other, without keeping its text."""

import os

from msgspec import Struct, json

from ledger_gate.base.files import Json
from ledger_gate.base.hashing import keyed_hash
from ledger_gate.clients.calls import main_field
from ledger_gate.core.events import Event
from ledger_gate.effects.analysis import Analysis
from ledger_gate.effects.model import Effect
from ledger_gate.effects.shell import marks
from ledger_gate.effects.surroundings import Surroundings
from ledger_gate.guard.consequences.contexts import TOOLS

FIELD = "call_fingerprint"  # its name in a condition
_DIGITS = 32
# An agent fills these in anew at each try, and they do not change what a command does.
_INCIDENTAL = ("description", "timeout", "run_in_background")


class Fingerprint(Struct, frozen=True):
    digest: str
    branches: tuple[str, ...] = ()  # those that it covers, to show to a person


def fingerprint_of(analysis: Analysis) -> Fingerprint:
    """Covers the tool, all its input, the folder, and each branch and context that it acts on.

    Saved exceptions hold the digest, so a change to what is hashed ends every one of them.
    """
    event, around = analysis.event, analysis.around
    branches = _branches(event, analysis.effects, around)
    # A folder's name need not be valid text.
    place = [os.fsencode(text) for pair in branches for text in pair]
    call = [event.tool, _input(event), os.fsencode(around.real(around.cwd)), place]
    call += [os.fsencode(name) for name in _contexts(analysis) if name not in ("", "default")]
    digest = keyed_hash(json.encode(call, order="sorted"))[:_DIGITS]
    return Fingerprint(digest, tuple(dict.fromkeys(branch for _, branch in branches)))


def _input(event: Event) -> Json:
    """The same whether the client sent the call or a person typed it for `check`."""
    if event.command is not None:
        kept = {key: value for key, value in event.tool_input.items() if key not in _INCIDENTAL}
        return kept | {"command": event.command.rstrip("\n")}
    if event.target and (field := main_field(event.tool)).endswith("path"):
        return event.tool_input | {field: os.path.normpath(event.target)}
    return event.tool_input


def _contexts(analysis: Analysis) -> list[str]:
    """What its tools remember as their target, such as Terraform's workspace."""
    runs = (e.command for e in analysis.effects if e.kind == "run" and not e.command.remote)
    each_once = {(run.family, run.cwd): run for run in runs if run.family in TOOLS}.values()
    return [
        name
        for run in each_once
        for name in TOOLS[run.family].remembered(run, analysis.around.home)
    ]


def _branches(event: Event, actions: list[Effect], around: Surroundings) -> list[tuple[str, str]]:
    """Each work tree that the call starts in, moves to or names a file of, with its branch."""
    folders = {around.cwd, event.target or around.cwd}
    folders.update(action.command.cwd for action in actions if not action.command.remote)
    projects = map(around.repos.project, filter(marks.is_known, folders))
    roots = sorted({project.root for project in projects if project})
    return [(root, branch) for root in roots if (branch := around.branch(root))]
