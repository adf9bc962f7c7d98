"""Arithmetic that a text gets wrong. Only plain contradictions count, and rounding is allowed."""

import re
from collections.abc import Iterator
from itertools import groupby

from governed_agents.open_ended.outline import Outline

_N = r"\d{1,15}(?:,\d{3}){0,5}(?:\.\d{1,10})?"
_START, _END = r"(?<![\w.,])", r"(?![\w]|[.,]\d)"
_MONEY = "[$€£]?"
_PART = rf"{_START}(?P<part>{_N}) (?:out )?of (?:the )?(?P<whole>{_N}){_END}"
_NOUN = r"(?: [A-Za-z-]{1,20}){0,3}"
_SHARES = (
    re.compile(rf"{_PART}{_NOUN}(?: \(|, or )(?P<percent>{_N}) ?%(?=[).,])"),
    re.compile(rf"{_START}(?P<percent>{_N}) ?%{_NOUN} \({_PART}\)"),
)
_CHANGE = re.compile(
    rf"\bfrom {_MONEY}(?P<old>{_N})(?P<unit> ?[A-Za-z]{{0,10}}) to {_MONEY}(?P<new>{_N})(?P=unit)"
    rf"(?:, | \()an? (?P<percent>{_N}) ?% (?:increase|decrease|rise|drop|reduction|growth)"
)
_SUM = re.compile(
    rf"(?<![-+*/x\u00d7] )(?<![\w.,$€£-])((?:{_MONEY}{_N} ?\+ ?){{1,30}}{_MONEY}{_N})"
    rf" ?= ?{_MONEY}({_N}){_END}(?! ?[-+*/x\u00d7])"
)
_CELL = re.compile(rf"[*\s]*{_MONEY}({_N})[*\s]*")
_FIGURE = re.compile(rf"{_START}{_N}")
_STATEMENT = re.compile(r"\b(?:is|was|are|were|totals?|totall?ed|reached|costs?)\b")


def inconsistent_numbers(outline: Outline) -> Iterator[str]:
    prose = outline.prose
    for found in (found for pattern in _SHARES for found in pattern.finditer(prose)):
        if whole := _value(found["whole"]):
            yield from _compare(found[0], found["percent"], 100 * _value(found["part"]) / whole)
    for found in _CHANGE.finditer(prose):
        if old := _value(found["old"]):
            change = 100 * abs(_value(found["new"]) - old) / old
            yield from _compare(found[0], found["percent"], change, slack=change / 20)
    for found in _SUM.finditer(prose):
        yield from _compare_sum(found[0], found[2], re.findall(_N, found[1]))
    for is_table, lines in groupby(prose.splitlines(), lambda line: line.startswith("|")):
        if is_table:
            yield from _table_totals([line.strip().strip("|").split("|") for line in lines])
    yield from _restated(outline)


def _table_totals(rows: list[list[str]]) -> Iterator[str]:
    body, last = rows[2:-1], rows[-1]
    has_subtotals = any("total" in row[0].lower() for row in body)
    if last[0].strip("*: ").lower() != "total" or has_subtotals or len(body) < 2:
        return
    if any(len(row) != len(last) for row in (rows[0], *body)):
        return
    for column, title in enumerate(rows[0]):
        cells = [_CELL.fullmatch(row[column][:60]) for row in (*body, last)]
        *parts, total = [cell[1] for cell in cells if cell] or [""]
        # A total no larger than its parts is an average or a rate.
        if all(cells) and _value(total) > max(map(_value, parts)):
            yield from _compare_sum(f"the total of {title.strip()}, {total}", total, parts)


def _restated(outline: Outline) -> Iterator[str]:
    """A closing statement whose figure differs from the one the same words gave before."""
    closing = set(outline.lines_under("conclusion", "summary"))
    figures: dict[bool, dict[str, set[float]]] = {True: {}, False: {}}
    for line in outline.prose.splitlines():
        for sentence in re.split(r"[.;!?](?:\s|$)", line.lower()):
            numbers = _FIGURE.findall(sentence) if len(sentence) < 200 else []
            if len(numbers) == 1 and _STATEMENT.search(sentence):
                words = sentence.replace(numbers[0], "…").strip("-* ")
                figures[line in closing].setdefault(words, set()).add(_value(numbers[0]))
    for words, late in figures[True].items():
        early = figures[False].get(words, set())
        if len(early) == len(late) == 1 and abs(min(early) - min(late)) > min(early) / 20:
            yield f"`{words}` is given as both {min(early):g} and {min(late):g}"


def _compare_sum(quote: str, stated: str, parts: list[str]) -> Iterator[str]:
    slack = sum(_last_digit(part) / 2 for part in parts if "." in part)
    actual = sum(map(_value, parts))
    if abs(_value(stated) - actual) > slack + _last_digit(stated) / 2:
        yield f"`{quote}` should be {actual:.10g}"


def _compare(quote: str, stated: str, actual: float, slack: float = 0) -> Iterator[str]:
    if abs(_value(stated) - actual) > _last_digit(stated) + slack:
        yield f"`{quote}` should be {actual:.3g}%"


def _value(number: str) -> float:
    return float(number.replace(",", ""))


def _last_digit(number: str) -> float:
    return 10.0 ** -len(number.partition(".")[2])
