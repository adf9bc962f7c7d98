"""Recognises a question about references. Every query passes through here, so it imports little."""

import re
from typing import Literal, NamedTuple

Kind = Literal["uses", "callers", "implementations", "tests", "impact"]

_SUBJECT = (
    r"(?:the )?(?:(?:function|method|class|type|interface|trait|struct|field|constant) )?"
    r"""[`'"]?(?P<subject>[^\s`'"()]+?|[^`'"()]+\.\w+:\d+)(?:\(\))?[`'"]?"""
    r"(?: (?:function|method|class|type|interface|trait|struct|field|constant))?"
)
_OPENING = r"(?:(?:find|list|show|get|what are|where are) (?:me )?)?(?:(?:all|every) )?(?:the )?"
_WHO = r"(?:who|what|(?:what|which) \w+)"
_CHANGE = r"(?:my |the |this |these )?(?:uncommitted |current )?(?:changes?|diff|edits?)"
_PHRASINGS: dict[Kind, tuple[str, ...]] = {
    "impact": (
        rf"(?:what is the |what's the )?impact(?: of {_CHANGE})?",
        rf"what (?:does|do) {_CHANGE} (?:affect|break|touch)",
        rf"(?:what|which) tests (?:should i|to) run|tests for {_CHANGE}",
        r"impact of (?:changing )?X",
    ),
    "uses": (
        rf"{_OPENING}(?:uses?|usages?|users|references?|refs) (?:of|to|for) X",
        rf"{_WHO} (?:uses?|references?|depends? on) X",
        r"where (?:is|are) X (?:used|referenced)|where X is used",
    ),
    "callers": (
        rf"{_OPENING}(?:callers?|calls|call ?sites?) (?:of|to|for) X",
        rf"{_WHO} (?:calls?|invokes?|is calling) X",
        r"where (?:is|are) X (?:called|invoked)(?: from)?|where X is called",
    ),
    "implementations": (
        rf"{_OPENING}(?:implementations|implement[oe]rs|subclass(?:es)?|subtypes|overrides) of X",
        rf"(?:{_WHO}|\w+ that) (?:(?:implement|extend|override)s?|subclass(?:es)?) X",
        rf"(?:{_WHO}|\w+ that) (?:inherit|derive)s? from X",
    ),
    "tests": (
        rf"{_OPENING}tests? (?:for|of|covering|that cover) X",
        r"(?:what|which) tests? (?:covers?|exercises?|calls?|uses?|tests?) X|what tests X",
    ),
}
_CUE = re.compile(
    r"impact|chang|diff|edit|us[ea]|ref|depend|call|invok|impl|sub|over|ext|inh|deriv|test"
)
_MAX_CHARACTERS = 400


class Question(NamedTuple):
    kind: Kind
    subject: str
    """It keeps a question mark, which in Ruby can be a part of a name."""


def recognise(query: str) -> Question | None:
    if len(query) > _MAX_CHARACTERS or not _CUE.search(query.lower()):
        return None
    written = " ".join(query.split())
    query = written.rstrip("?. ")
    for kind in ("impact", "tests", "uses", "callers", "implementations"):
        for phrasing in _PHRASINGS[kind]:
            if match := re.fullmatch(phrasing.replace("X", "(.+)"), query, re.IGNORECASE):
                if not match.lastindex:
                    return Question(kind, "")
                if subject := re.fullmatch(_SUBJECT, match[match.lastindex]):
                    name = subject["subject"]
                    return Question(kind, name + "?" * written.endswith(f"{name}?"))
    return None
