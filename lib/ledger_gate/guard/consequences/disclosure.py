"""Whether reading a file, or printing the variables, would really show a secret."""

import os
import re

from ledger_gate.effects.analysis import Analysis
from ledger_gate.effects.line_filters import hides_values, lets_through, patterns_of
from ledger_gate.effects.model import Command, Effect
from ledger_gate.effects.reach import Reach, reach_of
from ledger_gate.effects.secret_content import Line
from ledger_gate.effects.surroundings import start_of

_PRINTERS = ("files.read", "files.compose", "search.", "editors.", "scripts.awk", "text.decode")
_PRINTS_A_FILE = r"(?:print|log|puts)[( ][\w.]{0,30}(?:open|read|Path)"
_PUBLIC_KEY = ("-----BEGIN CERTIFICATE", "-----BEGIN PUBLIC KEY")
# The hook cannot see the agent's variables, so only a search for these is known to be harmless.
_PLAIN_VARIABLES = (
    r"(?i)\^?(?:\w*(?:path|home|dir|root|version|flags|_env|port|region|profile|level|color)"
    r"|(?:go|node|python|java|cargo|rust|conda|virtual|venv|nvm|cuda|lang|lc|term|shell|user|pwd"
    r"|xdg|tmp|tz|editor|display|debug|ci|ld|cc|ssh_auth|ledger_gate)\w{0,8})=?"
)


def reveals(analysis: Analysis, effect: Effect) -> bool:
    around, stages = analysis.around, _pipeline_from(analysis, effect.command)
    is_printed = not stages[-1].into and all(map(_prints_input, stages[1:]))
    if effect.kind == "show":
        return is_printed and not any(map(_keeps_plain_variables, stages[1:]))
    is_printed = is_printed and _prints_input(effect.command)
    is_named = around.is_secret(effect)
    if not (is_named or (is_printed and around.holds_secret(effect))):
        return False
    files = [path for path in around.forms(effect) if os.path.isfile(path)]
    if is_named and not _is_told_by_content(analysis, effect, files):
        return True
    stages = stages if is_printed else []
    return any(
        _is_shown(line, stages) for file in files for line in around.content(file).secret_lines
    )


def _prints_input(command: Command) -> bool:
    is_shown_by_git = command.manual.does == "git.show" and command.operands[0] != "hash-object"
    prints = command.manual.does.startswith(_PRINTERS) or command.family == "tee"
    prints = prints or ("code" in command.roles and bool(re.search(_PRINTS_A_FILE, command.text)))
    return prints or is_shown_by_git or not command.program


def _is_told_by_content(analysis: Analysis, effect: Effect, files: list[str]) -> bool:
    """Keys and credential stores have formats of their own, so there the name decides."""
    around = analysis.around
    places = around.places_of(effect)
    if effect.command.remote or not files or "credential-stores" in places:
        return False
    if effect.command.manual.does == "git.show":  # history may hold what the file no longer does
        return False
    if "private-keys" in places and not all(map(_is_public_key, files)):
        return False
    if not all(around.content(file).is_whole for file in files):
        return False
    # An earlier step, such as `vercel env pull`, may fill the file.
    name = os.path.basename(effect.path)
    return not any(
        (name in step.command.source or "env" in step.command.operands)
        and (step.kind == "write" or reach_of(step) is not Reach.READS)
        for step in analysis.before(effect)
        if step.command is not effect.command
    )


def _is_public_key(path: str) -> bool:
    text = start_of(path) or ""
    return text.startswith(_PUBLIC_KEY) and "PRIVATE" not in text


def _is_shown(line: Line, stages: list[Command]) -> bool:
    is_placed = True
    for stage in stages:
        if not lets_through(stage, line, is_placed):
            return False
        if stage.family != "cat" and stage.program:
            # After any other program the line may be changed or joined to others.
            if patterns_of(stage) is None and stage.family not in ("head", "tail", "sort"):
                return True
            is_placed = False
    return True


def _pipeline_from(analysis: Analysis, first: Command) -> list[Command]:
    """The command, and those that its output is piped through."""
    stages = [first]
    for effect in analysis.effects:
        command = effect.command
        if effect.kind == "run" and 0 < command.start - stages[-1].end < 20:
            between = analysis.call.source[stages[-1].end : command.start]
            if between.strip(" \t\n\\") == "|":
                stages.append(command)
    return stages


def _keeps_plain_variables(stage: Command) -> bool:
    patterns = None if stage.has("-v", "-A", "-B", "-C") else patterns_of(stage)
    is_plain = patterns and all(re.fullmatch(_PLAIN_VARIABLES, word) for word in patterns)
    return bool(is_plain) or hides_values(stage)
