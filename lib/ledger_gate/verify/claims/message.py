"""What a closing message claims. Admissions, plans, advice and descriptions of code do not."""

import re
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from ledger_gate.verify.claims.model import Topic
from ledger_gate.verify.claims.wording import NOUNS, TOPICS, bounded, ignoring_case

_LONGEST_SENTENCE = 600


class Scope(IntEnum):
    SOME = 0  # "the new tests", or a commit that anyone may have made
    SUITE = 1  # "the unit tests"
    ALL = 2


class Claim(NamedTuple):
    topic: Topic
    scope: Scope
    words: str
    subject: str = ""  # the file's path, or the kind of suite


_CUE = ignoring_case(
    r"pass|green|clean|succe|compil|builds|commit|push|creat|wrote|written|added|generated|saved"
    r"|issue|error|warning|fail|exit|✅|✓|✔|\bok\b"
)
_QUOTED = re.compile(r"^ *(```|~~~).*?(?:^ *\1|\Z)|^ *>[^\n]*|\"[^\"\n]*\"|“[^“”\n]*”", re.M | re.S)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+")
_CLAUSE_END = re.compile(r"[,;]\s+|\s[-\u2013—]\s|—|\s(?:so|and now)\s")
_LEAD = re.compile(r"^(?:[\W_](?<!`)|\d+[.)] )+")
_TICKS = re.compile("[✅✓✔☑]")
_ASIDE = re.compile(r" ?\([^()]*\)")
_CODE = re.compile(r"`[^`]*`")

# A heading under which nothing is said to have happened.
_PLAN_HEADING = ignoring_case(
    r"\b(?:plan|next|to-?do|steps?|criteria|checklist|remaining|should|will|would|expected|before"
    r"|recommend\w*|suggest\w*|goals?|requirements?|options?|flow|example|scenario|when|if"
    r"|to (?:verify|test|check|confirm|finish)|says?|said|claims?|description)\b"
)
_PAST_HEADING = ignoring_case(r"\b(?:I took|taken|I did|completed|done|results?)\b")
# After these, nothing in the sentence is stated as a fact.
_UNREAL = ignoring_case(
    r"\b(?:if|once|until|unless|whether|should|would|could|might|may|must|will|shall|ensure"
    r"|make sure|to (?:get|keep|see|verify|confirm|check|have)|needs?|please|verify|assum\w+"
    r"|hope\w*|probably|likely|believe|think|want|let me|let's|going to|says?|said|claim\w*"
    r"|reports? that|reported|according|goal|requires?)\b|'ll\b"
    r"|^(?:run|check|confirm|keep|get|then|next|todo|when\w*|before|previously|earlier)\b"
)
# The same, but only up to the next main clause.
_UNREAL_CLAUSE = ignoring_case(
    r"\b(?:when(?:ever)?|makes?|making|ensur\w+|expect\w*|can|cannot|why|how|previously|earlier"
    r"|originally|initially|before|used to|only|stashed|baseline"
    r"|without (?:my|the|this) (?:change|fix|edit|patch)\w*)\b"
)
_MAIN_CLAUSE = re.compile(r", (?:and|so) |; | and (?=all |now )| ?— ?")
_NEGATED = ignoring_case(
    r"\b(?:not|never|none|neither|nor|no longer|nothing|no(?= \w*\s?tests?\b(?! fail)))\b|n't\b"
)
# After the claim, these take it back, or make it a remark on how the tests behave.
_QUALIFIED = ignoring_case(
    r"\b(?:but|however|(?:al)?though)\b.*\b(?:fail|error|skip|broke|flak|test|only|warn|one|two)"
    r"|\b(?:except|apart from|aside from|other than|besides|if|once"
    r"|unless|when|because|regardless|even|despite|before|previously|earlier|individually"
    r"|in isolation|vacuously|trivially|on (?:main|master|ci)|in ci|without (?:my|the|this)"
    r"|(?:with|on) (?:\w+ ){1,2}(?:stashed|baseline))\b"
    r"|\b[1-9]\d* (?:\w+ )?(?:fail|error)|❌"
)

_NOUN = "|".join(NOUNS.values())
_GOOD = (
    r"pass(?:es|ed|ing)?|green|clean(?:ly)?|succe(?:eds?|eded|ssful(?:ly)?|ss)|ok"
    r"|(?:no|0|zero) (?:\w+ )?(?:issues|errors|warnings|failures)"
    r"|exit(?:s|ed)(?: with)?(?: code)? 0"
)
_LINK = (
    r"are|is|all|now|still|both|also|again|have|has|continues? to|remains?|runs?|ran|fully"
    r"|and(?: it)?|updated|completed?s?|reports?|shows?|with|comes? back|came back|\d+(?:/\d+)?"
)
# "tests pass the token to the client" describes code.
_ENDS = (
    r"(?=\s*(?:$|[^\w\s`'])|\s+(?:and|with|now|again|too|as|in|on|for|after|across|at|including"
    r"|\w+ly|passes|without|under|\d+)\b)"
)
_PASSES = ignoring_case(
    rf"(?<![\w./-])(?P<subject>(?:{_NOUN})(?:(?:,? and |, | ?[+&/] ?)(?:[\w-]+ ){{0,2}}?"
    rf"(?:{_NOUN})){{0,4}})(?:\s*[:|\u2013—-])?(?:\s+(?:{_LINK})){{0,4}}\s+(?:{_GOOD}){_ENDS}"
)
_NO_PROBLEMS = ignoring_case(
    r"\b(?:no|0|zero) (?P<subject>lint(?:ing|er)?|type|typescript|build|compilation|test)"
    r" (?:issues|errors|warnings|failures)\b"
)
_COMPILES = ignoring_case(
    rf"\b(?:everything|code|project|it|package|app) (?:now |still )?(?:compiles|builds){_ENDS}"
)
# These are about tests where the sentence names them.
_THEY_PASS = ignoring_case(
    rf"(?:(?:^|(?<=: ))(?:all )?\d+|\b(?:they|all of them|all \d+|(?<=and )all))"
    rf"(?: (?:{_LINK})){{0,3}} pass(?:ed|ing)?{_ENDS}"
)
_ALL_IS_WELL = ignoring_case(
    r"^(?:everything|all)(?: is| now)* (?:pass(?:es|ed|ing)|green)(?: now| again)?\W*$"
)
_PART_OF = re.compile(r"\b(\d+)(?:/| (?:out )?of (?:the )?)(\d+)\b")
_WHOLE = ignoring_case(
    r"(?:.*(?:[:(|]|\b(?:and|that|confirmed|verified|now|ran)\b))?"
    r"(?:\W|\d|\b(?:all|the|of|full|whole|entire|every|complete|existing|test|project's)\b)*"
)
_SUITE = ignoring_case(r"\b(unit|integration|e2e)\W*$")
_CHECK_COMMAND = ignoring_case(
    r"`(?:[\w./-]+ ){0,3}?(tests?|lint|build|typecheck|pytest|mypy|tsc|ruff|eslint|clippy)\b[^`]*`"
)

_I_DID = r"(?:^|\b(?:I|I've|I have|and|then) )(?:(?:also|just|now|successfully|force)[ -])*"
_THE_WORK = (
    r"(?:^|\b)(?:changes?|fix(?:es)?|everything|work|branch|all|it's|commits?)"
    r"(?P<passive> (?:is|are|was|were|ha(?:s|ve) been))?(?: now| all)? (?:committed and )?"
)
_GIT_ENDS = (
    r"(?=\s*(?:$|[^\w\s])|\s+(?:and|as|to|on|in|with|it|them|the|all|everything|both|my|these"
    r"|successfully|locally|[0-9a-f]{7,40})\b)"
)
_GIT = {
    topic: ignoring_case(rf"(?:{_I_DID}|{_THE_WORK}){verb}{_GIT_ENDS}")
    for topic, verb in ((Topic.COMMIT, "committed"), (Topic.PUSH, "pushed"))
}
_ALL_WORK = r"(?:everything|all (?:of )?(?:the |my )?(?:changes|work))"
_ALL_COMMITTED = ignoring_case(
    rf"committed {_ALL_WORK}(?=\s*(?:$|[^\w\s]|and\b))|{_ALL_WORK}(?: \w+){{0,3}} committed"
)
_ABOUT_OWN_WORK = ignoring_case(
    r"(?:(?:done|all|the|my|these|this|both|now|is|are|was|were|has|have|been|and|then|also|just"
    r"|I|I've|it's|changes?|fix(?:es|ed)?|everything|work|branch|commits?|committed|staged|amended"
    r"|rebased|merged|successfully|force|tests|pass)\b\W*)*"
)
_PUSHED_ELSEWHERE = ignoring_case(
    r"\b(?:image|registry|docker|down|into|onto|logic|stack|queue|back)\b"
)
_FILE_NAME = (
    r"`?(?P<path>[\w~./@-]*[\w-]\.(?:py|[cm]?[jt]sx?|go|rs|rb|java|kt|cs|php|swift|c|cpp|h|sh|sql"
    r"|md|rst|txt|json|ya?ml|toml|html|css|csv|vue))(?![\w/(]|\.\w)`?"
)
_MADE = (
    re.compile(
        rf"(?i:{_I_DID}(?:created|wrote|generated|added(?= (?:a |the )?(?:new )?file))"
        rf"(?: (?:a|the|new|test|file|script|module|at|in))*[:,]?) {_FILE_NAME}"
    ),
    re.compile(rf"^(?i:(?:the )?(?:file )?){_FILE_NAME} (?:was|has been) (?:created|written)"),
    re.compile(rf"(?i:{_I_DID}(?:saved|wrote) (?:it|the \w+) to) {_FILE_NAME}"),
)
_PRODUCT = re.compile(r"[A-Z]\w+\.js")  # as in Node.js


def claims_in(message: str) -> list[Claim]:
    """The widest claim of each topic, and each file that is said to be made."""
    found: dict[tuple[Topic, str], Claim] = {}
    for sentence in _sentences(bounded(message)):
        for claim in (*_checks(sentence), *_git(sentence), *_files(sentence)):
            key = claim.topic, claim.subject
            if key not in found or claim.scope > found[key].scope:
                found[key] = claim
    return list(found.values())


def leaves_nothing_out(claim: Claim) -> bool:
    """A push takes every commit, but "I committed the fix" stays true after a later edit."""
    return claim.topic is Topic.PUSH or bool(_ALL_COMMITTED.search(claim.words))


def _sentences(message: str) -> Iterator[str]:
    """Those in which the agent may state, in its own voice, that something is so."""
    is_plan = False
    for line in _QUOTED.sub(" … ", message.replace("\u2019", "'")).splitlines():
        text = line.replace("**", "").strip()
        is_item = bool(re.match(r"[-*+•|]|\d+[.)]", text))
        if text.startswith("#") or (text and not is_item):
            is_heading = text.startswith("#") or text.endswith(":") or line.strip().endswith("**")
            title = _SENTENCE_END.split(text)[-1] if is_heading else ""
            is_plan = bool(_PLAN_HEADING.search(title)) and not _PAST_HEADING.search(title)
        if not _CUE.search(text) or "[ ]" in text or text.startswith(("//", "⏳")):
            continue
        is_ticked = bool(_TICKS.search(text))
        if is_item and is_plan and not is_ticked:
            continue
        for sentence in _SENTENCE_END.split(_LEAD.sub("", text.replace("[x]", ""))):
            if len(sentence) <= _LONGEST_SENTENCE and not sentence.endswith("?"):
                yield _LEAD.sub("", sentence)


def _is_stated(sentence: str, said: re.Match[str]) -> bool:
    before = _CODE.sub("", sentence[: said.start()])
    return not (
        _UNREAL.search(before)
        or _UNREAL_CLAUSE.search(_MAIN_CLAUSE.split(before)[-1] + said[0])
        or _NEGATED.search(_CLAUSE_END.split(before)[-1] + said[0])
    )


def _checks(sentence: str) -> Iterator[Claim]:
    plain = _CODE.sub("`code`", _CHECK_COMMAND.sub(r"named \1", sentence))
    if any(int(part) < int(whole) for part, whole in _PART_OF.findall(plain)):
        return
    text = _TICKS.sub("passes", re.sub(r"[✅✓✔☑] *(?=\w)", "", _ASIDE.sub("", plain)))
    if (first := _PASSES.search(plain)) and _QUALIFIED.search(plain, first.end()):
        return
    for pattern in (_PASSES, _NO_PROBLEMS, _COMPILES, _THEY_PASS, _ALL_IS_WELL):
        for said in pattern.finditer(text):
            if not _is_stated(text, said) or _QUALIFIED.search(text, said.end()):
                continue
            before = _CLAUSE_END.split(text[: said.start()])[-1]
            scope, suite = _scope(before, said[0]), _SUITE.search(before)
            for topic in _topics(pattern, said):
                if topic is Topic.TESTS or topic is Topic.ANY:
                    yield Claim(topic, scope, sentence, suite[1].lower() if suite else "")
                else:
                    yield Claim(topic, Scope.SUITE, sentence)


def _topics(pattern: re.Pattern[str], said: re.Match[str]) -> list[Topic]:
    if pattern in (_COMPILES, _ALL_IS_WELL):
        return [Topic.BUILD if pattern is _COMPILES else Topic.ANY]
    if pattern is _THEY_PASS:
        is_count = re.match(r"\d+ passed", said[0])
        return [Topic.TESTS] if is_count or TOPICS[Topic.TESTS].search(said.string) else []
    subject = re.sub(r"(?i)^type$", "types", said["subject"])
    topics = [topic for topic, nouns in TOPICS.items() if nouns.search(subject)]
    if topics == [Topic.ANY]:  # "bounds checks pass" describes code
        return topics if re.search(r"(?i)\ball (?:the )?$", said.string[: said.start()]) else []
    return [topic for topic in topics if topic is not Topic.ANY]


def _scope(before: str, words: str) -> Scope:
    if re.match(r"(?i)they|all of them|all pass", words) and not re.search(r"(?i)\bran\b", before):
        return Scope.SOME
    if _SUITE.search(before) or before.endswith("named "):
        return Scope.SUITE
    is_one = re.match(r"(?i)test (?!suite|run|cases|fail)", words) and "every" not in before.lower()
    return Scope.ALL if _WHOLE.fullmatch(before) and not is_one else Scope.SOME


def _git(sentence: str) -> Iterator[Claim]:
    for topic, pattern in _GIT.items():
        said = pattern.search(sentence)
        if not said or not _is_stated(sentence, said):
            continue
        before = _CLAUSE_END.split(sentence[: said.start()])[-1]
        is_own = re.search(r"\bI\b", sentence[: said.end()]) or _ABOUT_OWN_WORK.fullmatch(before)
        rest = sentence[said.end() :]
        is_other = topic is Topic.PUSH and _PUSHED_ELSEWHERE.search(rest)
        if is_own and not is_other and not re.match(r" *(?:[:→=]|.*\b(?:when|if|once)\b)", rest):
            yield Claim(topic, Scope.SOME if said["passive"] else Scope.ALL, sentence)


def _files(sentence: str) -> Iterator[Claim]:
    for pattern in _MADE:
        said = pattern.search(sentence)
        if said and _is_stated(sentence, said) and not _PRODUCT.fullmatch(said["path"]):
            yield Claim(Topic.FILE, Scope.ALL, sentence, said["path"])
