"""Finds the lines that hold only a comment or a docstring."""

import re

from ledger_gate.ledger.file_kinds import format_of, suffix_of

# A block that is never closed runs to the end, so that no text is searched twice.
_SLASHES = rb"//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)"
_HASH = rb"\#[^\n]*"
_DOCSTRING = rb'r?"""(?s:.*?)(?:"""|\Z)'


def _runs_of(comment: bytes) -> re.Pattern[bytes]:
    line = rb"\n[ \t]*(?:%b)" % comment
    return re.compile(rb"%b(?:%b){0,200}" % (line, line))


_USUAL = _runs_of(_SLASHES)
_PYTHON = _runs_of(_HASH + b"|" + _DOCSTRING)
_BY_SUFFIX = {
    **dict.fromkeys(["py", "pyi", "pyw", "pyx", "pxd", "ipynb"], _PYTHON),
    **dict.fromkeys(
        ["rb", "rake", "gemspec", "sh", "bash", "zsh", "ex", "exs", "r", "jl", "pl", "pm", "cr"],
        _runs_of(_HASH),
    ),
    **dict.fromkeys(["lua", "hs"], _runs_of(rb"--[^\n]*")),
}


def comment_runs(path: str, data: bytes) -> list[int]:
    """How many lines are code, how many after those are comment, and so on in turn."""
    if format_of(path) != "code":
        return []
    pattern = _BY_SUFFIX.get(suffix_of(path), _USUAL)
    data = b"\n" + data
    runs, counted, position = [], 0, 0
    while match := pattern.search(data, position):
        start, end = match.span()
        if pattern is _PYTHON and data.count(b'"""', position, start) % 2:
            # This is inside a string that began within a line, so go on from its end.
            if (position := data.find(b'"""', start) + 3) < start:
                break
            continue
        runs += [data.count(b"\n", counted, start), data.count(b"\n", start, end)]
        counted = position = end
    return runs
