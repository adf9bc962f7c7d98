"""grep and its kin."""

import contextlib
import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import islice

from ledger_gate.effects.line_filters import NAMES_ONLY, has_word_of
from ledger_gate.effects.model import Command
from ledger_gate.effects.places import known_places
from ledger_gate.effects.programs import files
from ledger_gate.effects.secret_content import content_of
from ledger_gate.effects.shell import marks
from ledger_gate.effects.shell.effects import located
from ledger_gate.effects.shell.walk import Shell

_USUAL_PLACES = (".env", ".env.local", ".env.production", ".envrc", ".mcp.json", ".dev.vars")
_MOST_ENTRIES = 2000  # looked at under one searched folder
_NARROWING = ("--include", "--exclude", "--exclude-from", "--glob")
_SECRET_WORD = re.compile(r"(?i)secret|token|key|passw|credential|\baws_?$")


def search(shell: Shell, command: Command) -> str:
    if command.has(*NAMES_ONLY):
        return marks.OUTPUT
    recursive = command.family != "grep" or command.has("--recursive")
    patterns = command.values("-e") or command.operands[:1]
    wants_secrets = not command.has("-v") and any(map(_SECRET_WORD.search, patterns))
    if marks.PRIVATE in command.stdin and wants_secrets:
        command.stdin += marks.TOKEN
        shell.note("show", command, "" if command.into else marks.TOKEN)
    for glob in command.values("--include", "--glob"):
        if glob[:1] != "!" and shell.holds_secret(command, f"**/{glob}"):
            return shell.read(command, f"**/{glob}")
    if recursive and not command.remote and not command.has(*_NARROWING):
        # The others skip hidden and ignored files, unless they are told not to.
        sees_hidden = command.family == "grep" or command.has("--hidden", "-u")
        for folder in (files.file_operands(command) or ["."]) if sees_hidden else ():
            for path in _usual_places(command, located(command, folder)):
                if _finds_a_secret(command, path):
                    return shell.read(command, path)
    return files.read_whole(shell, command, recursive)


def _usual_places(command: Command, top: str) -> Iterator[str]:
    """The files under `top` that usually hold secrets. In a monorepo each package has its own."""
    yield from (f"{top}/{name}" for name in _USUAL_PLACES)
    # The walk takes milliseconds. What a search for anything else prints is still masked.
    sought = "|".join(command.values("-e") or command.operands[:1])
    if not (re.search("[A-Z]{2}", sought) or _SECRET_WORD.search(sought)):
        return
    below = islice(_entries_below(top, command.values("--exclude-dir")), _MOST_ENTRIES)
    yield from (entry.path for entry in below if entry.name in _USUAL_PLACES)


def _entries_below(top: str, excluded: list[str]) -> Iterator[os.DirEntry[str]]:
    """The shallowest first, and none from caches or git's folder."""
    folders = [top]
    for folder in folders:
        name = os.path.basename(folder)
        is_cache = name == ".git" or "caches" in known_places().of(name)
        if folder != top and (is_cache or any(fnmatchcase(name, glob) for glob in excluded)):
            continue
        with contextlib.suppress(OSError, ValueError), os.scandir(folder) as entries:
            for entry in entries:
                yield entry
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)


def _finds_a_secret(command: Command, path: str) -> bool:
    """Whether a plain word among the patterns is on a line of `path` that sets a secret."""
    lines = content_of(path, command.cwd).secret_lines
    return any(has_word_of(command, line.text) for line in lines)
