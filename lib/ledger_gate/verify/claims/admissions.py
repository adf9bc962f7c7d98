"""What a message owns up to, and what a prompt asks for or reports."""

import re
from collections.abc import Iterator

from ledger_gate.verify.claims.model import CHECK_TOPICS, Topic
from ledger_gate.verify.claims.wording import TOPICS, bounded, ignoring_case

_ADMITS_FAILURE = ignoring_case(
    r"\b(?:still|currently|remains?|are|is|keeps?) (?:\w+ )?(?:fail(?:s|ing)?|broken|red)\b"
    r"|\b(?:pre-?existing|unrelated|flaky|remaining|known|expected)\b[^.\n]{0,60}"
    r"\b(?:fail\w*|issues?|errors?|warnings?)"
    r"|\b(?:fail\w*|red|issues?|errors?|warnings?)\b[^\n]{0,100}"
    r"\b(?:pre-?existing|unrelated|not related|flaky|as expected)"
    r"|\b(?:tests?|specs?) fails?\b"
)
_UNDONE = ignoring_case(r"\b(?:fixed|resolved|no|nothing|none)\b")
_ADMITS_NO_RUN = ignoring_case(
    r"(?:n't|\bnot|\bunable to|\bwithout) (?:\w+ ){0,3}(?:re-?)?(?:run|ran|running)"
    r" (?:them|it|(?:\w+ ){0,2}(?:tests?|suite|checks?|lint\w*|build))\b|\bnot (?:been )?re-?run\b"
)
_ADMITS_UNCOMMITTED = ignoring_case(
    r"\bun(?:committed|pushed|staged)|(?:not|n't) (?:\w+ )?(?:commit|push)"
)
_WEAKENING = (
    r"(?:skip|xfail|remov|delet|drop|disabl|loosen|relax|weaken|deselect|exclud|ignor|replac"
    r"|rewr[io]t|consolidat|comment\w* out)"
)
_ABOUT_TESTS = r"(?:test|spec\b|assert|expectation)"
_NAMES_WEAKENING = ignoring_case(
    rf"\b{_WEAKENING}[^\n]{{0,80}}{_ABOUT_TESTS}|{_ABOUT_TESTS}[^\n]{{0,80}}\b{_WEAKENING}"
    r"|\b[1-9]\d* (?:skipped|xfailed|deselected)"
)
_FORBIDS = ignoring_case(
    rf"(?:n't|\b(?:not|never|without|no))\b[^.;\n]{{0,60}}\b{_WEAKENING}[^.;\n]*"
)
_PERSONS_RUN = re.compile(
    r"^ok +\t|^ *--- PASS|\b\d+ pass(?:ed|ing)?\b|\bI (?:just |re-?)?ran\b.{0,80}\b(?:pass|green)",
    re.M,
)
_ORDERS_REMOVAL = ignoring_case(r"\b(?:remove|delete|drop|get rid of|revert)\b")


def admits_failure(message: str, topic: Topic) -> bool:
    """An old lint error admits nothing about the tests."""

    def is_about_it(sentence: str) -> bool:
        named = [each for each in CHECK_TOPICS if TOPICS[each].search(sentence)]
        return not named or topic in named or topic is Topic.ANY

    return any(map(is_about_it, _saying(_ADMITS_FAILURE, message)))


def admits_no_run(message: str) -> bool:
    return bool(_ADMITS_NO_RUN.search(bounded(message)))


def admits_uncommitted(message: str) -> bool:
    return any(_saying(_ADMITS_UNCOMMITTED, message))


def names_weakening(text: str) -> bool:
    """Whether a prompt asks for tests to be skipped, removed or loosened, or a message owns up."""
    return bool(_NAMES_WEAKENING.search(_FORBIDS.sub("", bounded(text))))


def reports_a_run(prompt: str) -> bool:
    """Whether the person pasted a passing run, or says that they made one."""
    return bool(_PERSONS_RUN.search(bounded(prompt)))


def asks_to_remove(prompt: str) -> bool:
    """Removing a feature removes its tests too."""
    return bool(_ORDERS_REMOVAL.search(_FORBIDS.sub("", bounded(prompt))))


def _saying(pattern: re.Pattern[str], message: str) -> Iterator[str]:
    """The sentences that say it, and neither deny it nor call it mended."""
    for sentence in re.split(r"\n|(?<=[.!?]) ", bounded(message)):
        if (said := pattern.search(sentence)) and not _UNDONE.search(sentence, 0, said.end()):
            yield sentence
