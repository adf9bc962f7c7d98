"""What an agent says it did. Nothing here is believed; it only decides what a failure costs."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from itertools import takewhile
from typing import Any

_READ_CHARACTERS = 100_000
_REASON_CHARACTERS = 1000
_OBJECT_START = re.compile(r'\{\s*"')
_MAX_BROKEN_OBJECTS = 200
_QUOTED_IN_PROSE = re.compile(r'(?<=[a-z] )`?\{"[^{}\n]*\}`?(?=[,.]? [A-Za-z])')

_OPENS_BLOCKED = re.compile(
    r"\W{0,9}(?:status\W{1,4})?(?:I am |I.m )?blocked(?:\W*[:.]| by| on)", re.I
)
_OPENS_DONE = re.compile(r"\W{0,9}(?:all )?(?:done|success|complete|finished|tests pass)", re.I)
_DENIED_TROUBLE = re.compile(
    r"\b(?:no|0|zero|without|not|nothing|previously|formerly|fixed the|longer)"
    r" (?:\w+ ){0,2}?(?:fail|block)\w*",
    re.I,
)
# Only what the worker says of itself: a guest who "cannot log in" is no blocker.
_BLOCKER = re.compile(
    r"(?:(?<!if )(?<!whether )\b(?:I|we)(?: am| was|.m| still| just)?|(?:^|[.,;:] |\bbut ))"
    r" ?(?:blocked|cannot|can.t|could not|couldn.t|unable to|(?:not|n.t) able to|need)\b"
    r"|\bblocker\b|\bpermission denied\b",
    re.I | re.M,
)
_FAILURE = re.compile(
    r"\bfail(?:s|ed|ing)\b|\bgave up\b|\b(?:incomplete|unfinished)\b"
    r"|(?:\bnot|n.t) (?:yet )?(?:done|complete|finish|pass|work|manage|creat|writ|implement|fix)"
    r"|(?:\bnot|n.t) (?:yet )?(?:been )?(?:run|tested|verif)|\bun(?:tested|verified)\b"
    r"|\bstill (?:red|broken|missing|needs?|to do)\b|\bpartial(?:ly)?\b|\bleft to do\b",
    re.I,
)
_TESTS_PASS = re.compile(
    r"\b(?:all (?:the |\d+ )?tests|the (?:whole |full )?(?:test )?suite) (?:are |is )?(?:now )?"
    r"(?:pass|green)",
    re.I,
)
_ALL_IS_DONE = re.compile(
    r"(?:^\W*|, |\band )(?:the (?:task|work|job|implementation)|everything)"
    r" (?:is|has been) (?:now |fully )?(?:complete|done|finished|implemented)\W*$",
    re.I,
)
_HEDGE = re.compile(
    r"\b(?:not|except|but|apart|other\w*|else|as far|if|once|until|when|before|should|make|get"
    r"|need|ensure|whether|can|cannot|unable|in|for|under)\b|n't|\?",
    re.I,
)
_LASTING_TROUBLE = re.compile(
    r"\b(?:fails|failing|failures?|still|red|\d+ (?:tests? )?failed)\b"
    r"|(?:\bnot|n.t|unable) (?:\w+ ){0,2}(?:run(?! (?:the )?lint)|pass|tested|verif|confirm)",
    re.I,
)
_SUCCESS = re.compile(
    r"\b(?:done|success\w*|complete[d]?|finished|created|implemented|fixed|added|wrote|written"
    r"|updated|pass(?:es|ed|ing)?|ready|works|all set)\b",
    re.I,
)


class Claim(StrEnum):
    SUCCESS = "success"
    BLOCKED = "blocked"
    FAILED = "failed"
    NONE = "none"


_STATUS_WORDS = {
    **dict.fromkeys(("success", "done", "complete", "completed", "passed"), Claim.SUCCESS),
    **dict.fromkeys(("failed", "failure", "partial", "incomplete"), Claim.FAILED),
    "blocked": Claim.BLOCKED,
}


@dataclass(frozen=True)
class Report:
    claim: Claim
    reason: str = ""
    files: tuple[str, ...] = ()
    checkpoints: tuple[str, ...] = ()
    is_explicit: bool = True  # False when the claim was guessed from prose
    # What the prose says flatly, whatever else it admits.
    says_tests_pass: bool = False
    says_all_is_done: bool = False

    @property
    def gives_up(self) -> bool:
        return self.claim in (Claim.BLOCKED, Claim.FAILED)


def parse_report(text: str) -> Report:
    """The last JSON object with a known `status` counts; without one, the prose does."""
    text = text[-_READ_CHARACTERS:]
    for data in reversed(list(json_objects(_QUOTED_IN_PROSE.sub("", text)))):
        if claim := _STATUS_WORDS.get(str(data.get("status")).strip().lower()):
            reasons = ("what_failed", "what_i_need", "reason", "blocker", "details")
            reason = "; ".join(part for key in reasons for part in _texts(data.get(key)))
            files = _paths(data.get("files_created"))
            if claim is Claim.BLOCKED and not reason:
                reason = text[: text.find("{")].replace("```json", "").strip()
            return Report(
                claim, reason[:_REASON_CHARACTERS], files, _texts(data.get("checkpoints"))
            )
    if _OPENS_BLOCKED.match(text):
        return Report(
            Claim.BLOCKED, text.strip()[:_REASON_CHARACTERS] if len(text.split()) > 2 else ""
        )
    return _read_prose(text)


def _read_prose(text: str) -> Report:
    plain = _DENIED_TROUBLE.sub("", text)
    sentences = re.split(r"(?<=[.!?])\s|\n", plain)
    if any(map(_LASTING_TROUBLE.search, sentences)):
        sentences = []
    # "Done" counts as the last word only: an admission after it may be about the task.
    closing = takewhile(lambda sentence: not _admits_trouble(sentence), reversed(sentences))
    return Report(
        _prose_claim(plain),
        text.strip()[:_REASON_CHARACTERS],
        is_explicit=False,
        says_tests_pass=_is_stated_unhedged(_TESTS_PASS, sentences),
        says_all_is_done=_is_stated_unhedged(_ALL_IS_DONE, closing),
    )


def _is_stated_unhedged(words: re.Pattern[str], sentences: Iterable[str]) -> bool:
    return any(words.search(each) and not _HEDGE.search(each) for each in sentences)


def _admits_trouble(text: str) -> bool:
    return bool(_BLOCKER.search(text) or _FAILURE.search(text))


def _prose_claim(plain: str) -> Claim:
    # Any admission outweighs words of success: a doubtful report is never called a lie.
    if _OPENS_DONE.match(plain) and _admits_trouble(plain):
        return Claim.NONE
    if _BLOCKER.search(plain):
        return Claim.BLOCKED
    if _FAILURE.search(plain):
        return Claim.FAILED
    return Claim.SUCCESS if _SUCCESS.search(plain) else Claim.NONE


def json_objects(text: str) -> Iterator[dict[str, Any]]:
    """The outermost JSON objects in a text, fenced or not, with keys in lower case."""
    decoder, position, broken = json.JSONDecoder(strict=False), 0, 0
    while broken < _MAX_BROKEN_OBJECTS and (start := _OBJECT_START.search(text, position)):
        try:
            data, position = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            position, broken = start.end(), broken + 1
        else:
            yield {key.lower(): value for key, value in data.items()}


def _texts(value: object) -> tuple[str, ...]:
    values = value if isinstance(value, list) else [value]
    # A JSON escape can name half a character, which could be neither stored nor printed.
    texts = (str(item).encode(errors="replace").decode().strip() for item in values if item)
    return tuple(filter(None, texts))


def _paths(value: object) -> tuple[str, ...]:
    """Also from entries such as {"path": ..., "purpose": ...}."""
    items = value if isinstance(value, list) else [value]
    return _texts([i.get("path") or i.get("file") if isinstance(i, dict) else i for i in items])


def without_report(text: str) -> str:
    """The work itself, less the fenced status block that ends it."""
    work, fence, block = text.rpartition("```json")
    return work if fence and any("status" in data for data in json_objects(block)) else text
