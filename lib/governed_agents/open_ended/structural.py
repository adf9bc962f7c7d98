"""Layer 1: is the work there at all? Linear in the text, with no I/O."""

import re
from collections.abc import Callable, Iterator
from itertools import islice

from governed_agents.open_ended.outline import LABEL_LEVEL, Outline
from governed_agents.open_ended.profiles import Profile
from governed_agents.results import CheckResult, Status

SOURCE_TITLES = ("sources", "references", "bibliography", "citations", "works cited")
MAX_FINDINGS = 50
# Chinese and Japanese put no space between words, so each character counts as one.
_WORD = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]|[^\W_][^\s\u3040-\u30ff\u4e00-\u9fff]*")
_STEP = re.compile(
    r"[ \t]{0,8}(?:(?:[-*+•|]|\d{1,3}[.)]) *[^\s|:-]|\W{0,4}(?:step|phase) \d)", re.I
)
_LISTED_LINK = re.compile(r"^(?:[-*+]|\d{1,3}[.)]|\[\^?\d{1,3}\]:?) .{0,300}?https?://", re.M)


def outline_for(text: str, profile: Profile) -> Outline:
    lists_sources = "sources_list" in profile.structural
    return Outline(text, profile.sections + (SOURCE_TITLES if lists_sources else ()))


def check_structure(outline: Outline, profile: Profile) -> CheckResult:
    findings = [
        f"{name}: {finding}"
        for name in profile.structural
        for finding in islice(_CHECKS[name](outline, profile), MAX_FINDINGS)
    ]
    status = Status.INCOMPLETE if findings else Status.PASSED
    return CheckResult("structural", status, tuple(findings))


def _word_count(outline: Outline, profile: Profile) -> Iterator[str]:
    count = sum(1 for _ in islice(_WORD.finditer(outline.text), profile.min_words))
    if count < profile.min_words:
        yield f"{count} words, fewer than {profile.min_words}"


def _required_sections(outline: Outline, profile: Profile) -> Iterator[str]:
    for name in profile.sections:
        sections = outline.titled(name)
        if not sections:
            yield f"no section is titled `{name}`"
        elif not any(section.has_content for section in sections):
            yield f"section `{name}` is empty"


def _no_empty_sections(outline: Outline, profile: Profile) -> Iterator[str]:
    headings = [section for section in outline.sections[1:] if section.level != LABEL_LEVEL]
    # The first heading may be the document's title, which needs no text of its own.
    for section in headings[1:] if len(headings) > 1 and headings[0].level == 1 else headings:
        if not section.has_content:
            yield f"section `{section.title[:80]}` is empty"


def _sources_list(outline: Outline, profile: Profile) -> Iterator[str]:
    has_section = any(section.has_content for section in outline.titled(*SOURCE_TITLES))
    if not has_section and not _LISTED_LINK.search(outline.prose):
        yield "there is no list of sources"


def _has_steps(outline: Outline, profile: Profile) -> Iterator[str]:
    lines = (line for section in outline.sections for line in (section.title, *section.lines))
    if len(list(islice(filter(_STEP.match, lines), 2))) < 2:
        yield "fewer than two steps are listed"


_CHECKS: dict[str, Callable[[Outline, Profile], Iterator[str]]] = {
    "word_count": _word_count,
    "required_sections": _required_sections,
    "no_empty_sections": _no_empty_sections,
    "sources_list": _sources_list,
    "has_steps": _has_steps,
}
