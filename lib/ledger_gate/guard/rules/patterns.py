"""Users' regular expressions and globs. RE2 runs them, in time linear in the text."""

import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from ledger_gate.guard.rules.grammar import BadCondition

_GLOB_TOKEN = re.compile(r"\*\*/|/\*\*$|\*+|\?|\[!?[^\]]+\]|\{[^{}]*,[^{}]*\}|[^*?\[{/]+|.")


@cache
def _options(ignore_case: bool) -> Any:
    import re2

    options = re2.Options()
    options.log_errors = False
    options.never_capture = True
    options.case_sensitive = not ignore_case
    return options


def _bytes(text: str) -> bytes:
    return text.encode(errors="replace")


class Regex:
    def __init__(self, pattern: str, ignore_case: bool = True) -> None:
        import re2

        try:
            self._compiled = re2.compile(_bytes(pattern), _options(ignore_case))
        except re2.error as error:
            cause = error.args[0].decode(errors="replace")
            if re.search(r"\(\?<?[=!]|\\[1-9]", pattern):
                cause += " (RE2 has no lookaround or backreferences)"
            raise BadCondition(f"not a valid regular expression: {cause}") from None

    def finds(self, text: str) -> bool:
        return self._compiled.search(_bytes(text)) is not None

    def span(self, text: str) -> tuple[int, int] | None:
        data = _bytes(text)
        if (found := self._compiled.search(data)) is None:
            return None
        start, end = (len(data[:offset].decode(errors="ignore")) for offset in found.span())
        return start, end


def escaped(text: str) -> str:
    return re.sub(r"[!-/:-@\[-^`{-~]", r"\\\g<0>", text)


def glob_as_regex(glob: str) -> str:
    """As in .gitignore: without a slash it matches at any depth, and it covers what is beneath."""
    glob = glob.removeprefix("./").rstrip("/") or "/"
    start = "^" if "/" in glob else "(?:^|/)"
    return f"(?s){start}{_glob_body(glob)}" + ("$" if glob == "/" else "(?:/|$)")


def _glob_body(glob: str) -> str:
    pieces = []
    for token in _GLOB_TOKEN.findall(glob):
        if token[0] == "[" and len(token) > 1:
            pieces.append(token.replace("[!", "[^", 1))
        elif token[0] == "{" and len(token) > 1:
            pieces.append(f"(?:{'|'.join(map(_glob_body, token[1:-1].split(',')))})")
        else:
            wild = {"**/": "(?:.*/)?", "/**": "", "**": ".*", "*": "[^/]*", "?": "[^/]"}
            pieces.append(wild.get(token, escaped(token)))
    return "".join(pieces)


def shortlist(patterns: Iterable[str]) -> Callable[[str], list[int]]:
    """Which of many patterns could match in a text, judged in one pass by their literal parts."""
    import re2

    listed = re2.Filter()
    for pattern in patterns:
        listed.Add(_bytes(pattern), _options(True))
    listed.Compile()
    return lambda text: listed.Match(_bytes(text), True) or []
