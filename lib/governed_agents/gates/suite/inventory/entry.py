"""One test, as its source shows it."""

import re
from dataclasses import dataclass, field

_STRING = re.compile(r"""'[^'\n]*'|"[^"\n]*\"""")
_CALL_AS_ARGUMENT = re.compile(r"\([^()]*[\w$]\(")  # as in `expect(t("hi"))` or `equal(log(1), 0)`
_MOCKED = re.compile(
    r"""\b(?:patch|setattr)\(['"][\w.]+\.(\w+)['"]"""
    r"""|\b(?:patch\.object|setattr|stub|method)\([\w.]+, ['"](\w+)['"]"""
    r"""|\bspyOn\([\w.]+, ['"](\w+)['"]\)\s*\.mock|\.(\w+) = (?:lambda|\w*Mock\(|\w+\.fn\()"""
)
_CALLED = re.compile(r"\b(\w+)\(")
_FRAME = re.compile(
    r"assert|expect|to[A-Z]|\w*[mM]ock|(?:strict|deep\w*)Equal|returns|resolves"
    r"|(?:patch|object|setattr|stub|method|spyOn|fn|function|equal|ok|len|str|isinstance)$"
)
MOCKS_ITS_SUBJECT = "calls only a mock of the code that it tests"
ACCEPTS_ERRORS = "also passes when the code raises an error"
# What a test's frame, printing and assertions about literals are made of, in any language.
_INERT_WORDS = {
    *("async", "function", "do", "done", "end", "pass", "return", "self", "this", "void"),
    *("t", "testing", "throws", "exception", "true", "false", "none", "not"),
    *("print", "println", "puts", "console", "log", "expect", "tobe", "toequal", "tobetruthy"),
    *("to", "be", "eq"),
    *(
        "assert",
        "assert_eq",
        "equal",
        "strictequal",
        "assertequal",
        "assertequals",
        "asserttrue",
        "ok",
    ),
}


@dataclass(frozen=True)
class Test:
    name: str
    body: str  # the same whatever the layout and comments
    checks: int
    exact_checks: int  # those that pin a value down
    skips: int
    is_hollow: bool = False  # it runs no code of the project, so nothing can make it fail
    flaw: str = ""  # why it may pass although the code is broken
    condition: str = ""  # the marks that can keep it from running
    lines: tuple[str, ...] = field(default=(), compare=False)  # of the body, without comments


def without_strings(code: str) -> str:
    return _STRING.sub("''", code)


def calls_only_its_mock(body: str) -> bool:
    """Whether all that it calls, besides assertions and mocking, is what it has replaced."""
    mocked = {"".join(groups) for groups in _MOCKED.findall(body)}
    called = {name for name in _CALLED.findall(without_strings(body)) if not _FRAME.match(name)}
    return bool(called) and called <= mocked


def does_nothing(body: str) -> bool:
    code = without_strings(body).lower()
    is_inert = _INERT_WORDS.issuperset(re.findall(r"[a-z_]\w*", code))
    return is_inert and not _CALL_AS_ARGUMENT.search(code)
