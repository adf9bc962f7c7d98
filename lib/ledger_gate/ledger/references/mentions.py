"""Where a file's code has a name, outside comments and strings. It needs no parser."""

import re
from collections.abc import Iterator
from functools import cache

from ledger_gate.ledger.file_kinds import format_of
from ledger_gate.ledger.references.dialects import language_of

# None of these can fail far into a text, so each character is read once.
_HASH = r"#.*"
_DASHES = r"--.*"
_SLASHES = r"//.*|/\*(?s:.*?)(?:\*/|\Z)"
_QUOTES = (
    r'"""(?s:.*?)(?:"""|\Z)|"[^"\\\n]*(?:\\[\s\S][^"\\\n]*)*"?|'
    r"'''(?s:.*?)(?:'''|\Z)|'[^'\\\n]*(?:\\[\s\S][^'\\\n]*)*'?"
)
# In these languages an apostrophe also starts a lifetime or a symbol, or ends a name.
_LONG_QUOTES = r"""'(?:\\.|[^\\])'|"[^"\\]*(?:\\[\s\S][^"\\]*)*"?"""
_BACKTICKS = r"`[^`]*`?"
_HEREDOC = r"""<<[<~-]?['"]?([A-Z_]+)\b(?s:.*?)(?:\n[ \t]*\1\b|\Z)"""
_INTERPOLATION = re.compile(r"(?:\{[^}\n]*|\\\([^)\n]*)\Z")
_NOT_CODE = {
    language: "|".join(patterns)
    for languages, *patterns in [
        ("python elixir r jl nim cr pl pm ps1 tf graphql pyx", _HASH, _QUOTES),
        ("ruby shell", _HASH, r":(?<!::)\w+", _HEREDOC, _QUOTES),
        ("php", _SLASHES, r"#(?!\[).*", _HEREDOC, _QUOTES),
        ("script go", _SLASHES, _BACKTICKS, _QUOTES),
        ("rust", _SLASHES, r'r#"(?s:.*?)(?:"#|\Z)', _LONG_QUOTES),
        ("lua sql", _DASHES, _QUOTES),
        ("hs", _DASHES, _LONG_QUOTES),
        ("ml mli fs", r"//.*|\(\*(?!\))(?s:.*?)(?:\*\)|\Z)", _LONG_QUOTES),
        ("clj cljs el lisp", r";.*", _LONG_QUOTES),
        ("erl hrl", r"%.*", _QUOTES),
    ]
    for language in languages.split()
}


def mentions(
    path: str, text: str, name: str, *, in_templates: bool = False
) -> Iterator[tuple[int, int]]:
    """The line and the offset of each. `in_templates` adds strings that can hold code."""
    # The name comes first, because a search for a literal start is many times quicker.
    word = re.compile(rf"{re.escape(name)}(?<![\w$].{{{len(name)}}})(?![\w$])")
    is_code = format_of(path) in ("code", "sql")
    skipped = Cursor(_not_code(language_of(path) if is_code else ""), text)
    line, counted = 1, 0
    for offset in map(re.Match.start, word.finditer(text)):
        around = skipped.around(offset)
        if not around or (in_templates and _is_interpolated(around, offset)):
            line, counted = line + text.count("\n", counted, offset), offset
            yield line, offset


class Cursor:
    """Goes through a pattern's matches no further than it is asked to."""

    def __init__(self, pattern: re.Pattern[str], text: str) -> None:
        self._matches = pattern.finditer(text)
        self._match = next(self._matches, None)

    def around(self, offset: int) -> re.Match[str] | None:
        """The match that holds an offset, which is no lower than the last."""
        while self._match and self._match.end() <= offset:
            self._match = next(self._matches, None)
        return self._match if self._match and self._match.start() <= offset else None


def _is_interpolated(skipped: re.Match[str], offset: int) -> bool:
    text, start = skipped.string, skipped.start()
    is_string = text[start] in "\"'`<"
    return is_string and bool(_INTERPOLATION.search(text, max(start, offset - 80), offset))


@cache
def _not_code(language: str) -> re.Pattern[str]:
    return re.compile(_NOT_CODE.get(language, f"{_SLASHES}|{_QUOTES}") if language else _HASH)
