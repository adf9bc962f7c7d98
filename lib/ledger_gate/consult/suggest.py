"""A ledger query drawn from a denied call, so that the consult is about the work in hand."""

import os
import re

from governed_agents.secrets import MASK, redact
from ledger_gate.core.actions import Delegate, Fetch, Mcp, Search, Shell
from ledger_gate.core.events import Event
from ledger_gate.core.record import subject_of

_FALLBACK = "main entry point"
_MOST_WORDS = 5
_LOOKED_AT = 400
_WORD = re.compile(r"[^\W\d]\w+")
_SEARCH = re.compile(r"\b(?:[ef]?grep|rg|ag|ack)(?:\s+-\S+)*\s+(\"[^\"]+\"|'[^']+'|\S+)")
# Regex escapes, options, and the folders in front of a name.
_NOT_WORDS = re.compile(r"\\\w|(?<!\S)-\S+|(?<!\S)\S*/(?=[^\s/])|\.[a-z]{1,4}(?!\S)")
_TELLING = ("pattern", "query", "description", "url")  # arguments of MCP tools
_VAGUE_NAMES = frozenset({"__init__", "index", "main", "mod", "lib", "types", "utils"})
_SHELL_WORD = re.compile(
    "awk|bash|cat|cd|diff|do|done|echo|find|for|git|head|if|in|less|log|ls|node|np[mx]|null|pwd"
    "|python3?|run|sed|sh|show|sort|status|sudo|tail|then|tree|uv|wc|xargs"
)


def suggest_query(event: Event) -> str:
    for text in _sources(event):
        plain = _NOT_WORDS.sub(" ", redact(text[:_LOOKED_AT]).replace(MASK, " "))
        words = dict.fromkeys(word[:60] for word in _WORD.findall(plain))
        if kept := [word for word in words if not (event.command and _SHELL_WORD.fullmatch(word))]:
            return " ".join(kept[:_MOST_WORDS])
    return _FALLBACK


def _sources(event: Event) -> list[str]:
    """Texts that may say what the call is after, most telling first."""
    match event.action:
        case Shell(command, title=title):
            search = _SEARCH.search(command[:_LOOKED_AT])
            sources = [search[1] if search else "", command.partition("\n")[0], title]
        case Search(text) | Fetch(text) | Delegate(title=text):
            sources = [text]
        case Mcp(arguments=given):
            sources = [value for value in map(given.get, _TELLING) if isinstance(value, str)]
        case _:
            sources = [] if event.target else [subject_of(event)]
    if event.target:
        folder, name = os.path.split(event.target.rstrip(os.sep))
        stem = os.path.splitext(name)[0]
        is_vague = stem in _VAGUE_NAMES or len(stem) < 2
        sources.append(f"{os.path.basename(folder)} {stem}" if is_vague else stem)
    return sources
