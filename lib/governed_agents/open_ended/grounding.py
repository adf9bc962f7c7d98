"""Layer 2: does what the work points to exist, and does it agree with itself?"""

import contextlib
import re
from collections.abc import Callable, Iterator
from datetime import date
from itertools import islice, pairwise

from governed_agents.open_ended.figures import inconsistent_numbers
from governed_agents.open_ended.outline import Outline
from governed_agents.open_ended.profiles import Profile
from governed_agents.open_ended.structural import MAX_FINDINGS, SOURCE_TITLES
from governed_agents.results import CheckResult, Status

_INLINE_CODE = re.compile(r"`[^`\n]{1,500}`")
_MARKER = re.compile(r"(?<!\w)\[\^?([1-9]\d{0,2}(?:, ?\d{1,3}){0,20})\](?![(:])")
_DEFINED = re.compile(r"\W{0,4}\[\^?(\d{1,3})\]|\s{0,4}(\d{1,3})[.)] ")
_BULLET = re.compile(r"\s{0,4}[-*+] ")
_CITATION = re.compile(r"https?://|\bdoi:|\b10\.\d{4,9}/|\bet al\.|[(,] ?(?:19|20)\d\d[a-z]?[).,]")

_KINDS = "section|appendix|table|figure"
_NUMBER = r"(\d{1,3}(?:\.\d{1,3}){0,4}|(?-i:[A-Z]))\b"
_NUMBERED_REFERENCE = re.compile(rf"\b({_KINDS}) {_NUMBER}(?!\.\d| of (?!this))", re.I)
_POINTS = re.compile(r"\b(?:see|in|under|per|to|from|cf\.) (?:also )?$|\($", re.I)
_CAPTION = re.compile(rf"\W{{0,4}}({_KINDS}) {_NUMBER}", re.I)
_HEADING_NUMBER = re.compile(rf"\W{{0,2}}{_NUMBER}")
_NAMED_REFERENCE = re.compile(
    r"\bsee (?:the )?(?:[\"“*]{0,2}(\w[\w &-]{1,40}?)[\"”*]{0,2} section\b(?! of)"
    r"|section [\"“]([^\"”\n]{1,60})[\"”])",
    re.I,
)
_RELATIVE = {
    "next",
    "previous",
    "following",
    "preceding",
    "last",
    "first",
    "this",
    "above",
    "final",
}
_ANCHOR = re.compile(r"\]\(#([^)\s]{1,200})\)")
_DECLARED_ANCHOR = re.compile(r"""(?:\b(?:id|name)=["']|\{#)([\w-]{1,200})""")

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    "(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?"
    r"|Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\b\.?"
)
_DAY, _YEAR = r"\d{1,2}(?:st|nd|rd|th)?", r"(?:19|20|21)\d\d"
_DATE = re.compile(
    rf"(?<![\w/.])(?:{_YEAR}[-/]\d\d?[-/]\d\d?|\d\d?[/.]\d\d?[/.]{_YEAR}"
    rf"|{_MONTH} {_DAY}(?:,? {_YEAR})?|{_DAY} {_MONTH},? {_YEAR})(?![\w%])"
)
_RANGE = re.compile(r" ?(?:to|until|through|-|\u2013|—|→|->) ?")


def check_grounding(outline: Outline, profile: Profile) -> CheckResult:
    findings = [
        f"{name}: {finding}"
        for name in profile.grounding
        if name in _OFFLINE_CHECKS
        for finding in dict.fromkeys(islice(_OFFLINE_CHECKS[name](outline), MAX_FINDINGS))
    ]
    if findings:
        return CheckResult("grounding", Status.FAILED, tuple(findings))
    if "url_reachable" not in profile.grounding:
        return CheckResult("grounding", Status.PASSED)
    from governed_agents.open_ended.urls import check_urls

    return check_urls(_INLINE_CODE.sub("", outline.prose))


def _citations(outline: Outline) -> Iterator[str]:
    prose = _INLINE_CODE.sub("", outline.prose)
    sources = outline.lines_under(*SOURCE_TITLES)
    listed = sources or [line for line in prose.splitlines() if "http" in line]
    defined = {int(found[1] or found[2]) for line in listed if (found := _DEFINED.match(line))}
    defined = defined or set(range(1, 1 + sum(bool(_BULLET.match(line)) for line in sources)))
    cited = {int(number) for found in _MARKER.finditer(prose) for number in found[1].split(",")}
    for number in sorted(cited - defined):
        yield f"[{number}] is cited but is not among the sources"
    if not cited and not _CITATION.search(prose):
        yield "nothing is cited: give a URL, a DOI, an author and year, or a numbered source"


def _cross_references(outline: Outline) -> Iterator[str]:
    prose = outline.prose
    titles = [section.title for section in outline.sections[1:]]
    targets = _numbered_targets(outline)
    for found in _NUMBERED_REFERENCE.finditer(prose):
        is_pointer = _POINTS.search(prose[max(0, found.start() - 12) : found.start()])
        # "under Section 230" is a law, not a part of this text.
        is_own = not found[2].isdigit() or int(found[2]) < 100
        if is_pointer and is_own and (found[1].lower(), found[2]) not in targets:
            yield f"`{found[0]}` does not exist"
    all_titles = "\n".join({_slug(title) for title in titles})
    for name in {found[1] or found[2] for found in _NAMED_REFERENCE.finditer(prose)}:
        if name.lower() not in _RELATIVE and _slug(name).removesuffix("s") not in all_titles:
            yield f"no section is titled `{name}`"
    anchors = {*map(_slug, titles), *map(_slug, _DECLARED_ANCHOR.findall(outline.text)), "top"}
    for anchor in _ANCHOR.findall(prose):
        if anchors.isdisjoint((_slug(anchor), _slug(anchor.rstrip("0123456789")))):
            yield f"the link `#{anchor}` leads nowhere"


def _numbered_targets(outline: Outline) -> set[tuple[str, str]]:
    titles = [section.title for section in outline.sections[1:]]
    captions = filter(None, map(_CAPTION.match, [*titles, *outline.prose.splitlines()]))
    targets = {(found[1].lower(), found[2]) for found in captions}
    numbers = {found[1] for found in map(_HEADING_NUMBER.match, titles) if found}
    numbers = numbers or {str(position + 1) for position in range(len(titles))}
    return targets | {("section", number) for number in numbers}


def _slug(title: str) -> str:
    return re.sub(r"[\W_]", "", title.lower())


def _dates(outline: Outline) -> Iterator[str]:
    lines = (line for section in outline.sections for line in (section.title, *section.lines))
    for line in lines:
        found = [(match, _readings(match[0])) for match in _DATE.finditer(line)]
        yield from (f"`{match[0]}` is not a date" for match, readings in found if not readings)
        for (first, starts), (second, ends) in pairwise(found):
            have_years = all(re.search(_YEAR, match[0]) for match in (first, second))
            is_range = have_years and _RANGE.fullmatch(line, first.end(), second.start())
            is_move = re.search(r"mov|forward|earlier", line[:200], re.I)
            if is_range and not is_move and starts and ends and max(ends) < min(starts):
                yield f"`{line[first.start() : second.end()]}` ends before it starts"


def _readings(text: str) -> list[date]:
    """Every real day that the text can mean: 03/04/2027 has two."""
    numbers = [int(number) for number in re.findall(r"\d+", text)]
    if name := re.search(_MONTH, text):
        year = numbers[1] if len(numbers) > 1 else 2000  # a leap year, so that Feb 29 stands
        options = [(year, _MONTHS.index(name[0][:3].lower()) + 1, numbers[0])]
    else:
        first, middle, last = numbers
        is_year_first = first > 99
        both_orders = [(last, middle, first), (last, first, middle)]
        options = [(first, middle, last)] if is_year_first else both_orders
    readings = []
    for option in options:
        with contextlib.suppress(ValueError):
            readings.append(date(*option))
    return readings


_OFFLINE_CHECKS: dict[str, Callable[[Outline], Iterator[str]]] = {
    "citations": _citations,
    "numbers_consistent": inconsistent_numbers,
    "cross_refs_resolve": _cross_references,
    "dates_valid": _dates,
}
