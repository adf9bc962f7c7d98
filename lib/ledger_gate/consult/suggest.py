"""A ledger query drawn from the work at hand, so that a consult is worth its cost."""

import os
import re
from collections.abc import Iterator
from functools import lru_cache

from governed_agents.secrets import MASK, redact
from ledger_gate.base.projects import Project, is_within
from ledger_gate.consult import keys, places
from ledger_gate.core.actions import Delegate, Mcp, Search, Shell
from ledger_gate.core.context import Context
from ledger_gate.core.events import Event

_MOST_WORDS = 5
_MOST_FILES = 5
_LOOKED_AT = 400
_RECENT_ROWS = 300  # of the journal, which has no index by session
_GIT_SECONDS = 60  # for which its answer is used again
_GIT_LISTINGS = ("ls-files --modified -z", "show -m --first-parent --name-only --format= -z")
_WORD = re.compile(r"[^\W\d]\w+")
# What a command searches for, or which tests it picks.
_SOUGHT = re.compile(
    r"(?:(?<!\| )\b(?:[ef]?grep|rg|ag|ack)(?:\s+-\S+)*|\s-(?:run|k|i?name))\s+"
    r"(\"[^\"]+\"|'[^']+'|[^\s-]\S*)"
)
_FILE_NAME = re.compile(r"[\w@./-]+\.[A-Za-z]\w*")
# Regex escapes, options, and the folders in front of a name.
_NOT_WORDS = re.compile(r"\\\w|(?<!\S)-\S+|(?<!\S)\S*/(?=[^\s/])|\.[a-z]{1,4}(?![^\s'\"])")
_TELLING = ("pattern", "query")  # arguments of MCP tools
_VAGUE_NAMES = frozenset({"__init__", "index", "main", "mod", "lib", "types", "utils"})


def suggest_query(event: Event, context: Context, project: Project) -> str:
    """From the call if it names code, else from the agent's latest files, else from git."""
    for source in (_in_the_call, _earlier_files, _changed_files):
        for text in source(event, context, project):
            plain = _NOT_WORDS.sub(" ", redact(text[:_LOOKED_AT]).replace(MASK, " "))
            if words := list(dict.fromkeys(word[:60] for word in _WORD.findall(plain))):
                return " ".join(words[:_MOST_WORDS])
    return os.path.basename(project.root)


def _in_the_call(event: Event, _context: Context, project: Project) -> Iterator[str]:
    files = [event.target] if event.target else []
    match event.action:
        case Shell(command):
            yield from _SOUGHT.findall(command[:_LOOKED_AT])
            named = _FILE_NAME.findall(command[:_LOOKED_AT])
            files = list(filter(os.path.isfile, (os.path.join(event.cwd, one) for one in named)))
        case Search(text) | Delegate(title=text):
            yield text
        case Mcp(arguments=given):
            yield from (value for value in map(given.get, _TELLING) if isinstance(value, str))
    yield from (_topic(file) for file in files if _is_in(project, file))


def _earlier_files(event: Event, context: Context, project: Project) -> Iterator[str]:
    rows = context.database.rows(
        "SELECT subject FROM decisions WHERE id > (SELECT max(id) FROM decisions) - :rows "
        "AND session_id = :session AND agent_id = :agent AND subject LIKE '/%' ORDER BY id DESC",
        {"rows": _RECENT_ROWS, "session": event.session_id, "agent": event.agent_id},
    )
    files = (row["subject"] for row in rows)
    yield from (_topic(file) for file in files if os.path.isfile(file) and _is_in(project, file))
    yield from map(_topic, places.files_of(keys.peek(event, context).citations))


def _changed_files(_event: Event, context: Context, project: Project) -> Iterator[str]:
    context.commit()  # other hooks must not wait for git
    yield from map(_topic, _from_git(project.root, context.now // _GIT_SECONDS))


@lru_cache(maxsize=16)
def _from_git(root: str, _period: float) -> list[str]:
    """A few files with uncommitted changes, or else of the last commit."""
    from ledger_gate.base.git import run_git

    for listing in _GIT_LISTINGS:
        names = os.fsdecode(run_git(root, *listing.split(), timeout=0.5) or b"").split("\0")
        if files := [name for name in names if name and not name.startswith(".")]:
            return files[:_MOST_FILES]
    return []


def _is_in(project: Project, file: str) -> bool:
    return "\0" not in file and is_within(os.path.realpath(file), project.root)


def _topic(file: str) -> str:
    folder, name = os.path.split(file.rstrip(os.sep))
    stem = os.path.splitext(name)[0]
    is_vague = stem in _VAGUE_NAMES or len(stem) < 2
    return f"{os.path.basename(folder)} {stem}" if is_vague else stem
