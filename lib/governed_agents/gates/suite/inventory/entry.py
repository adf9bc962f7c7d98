"""One test, as its source shows it."""

import re
from dataclasses import dataclass

_STRING = re.compile(r"""'[^'\n]*'|"[^"\n]*\"""")
_CALL_AS_ARGUMENT = re.compile(r"\([^()]*[\w$]\(")  # as in `expect(t("hi"))` or `equal(log(1), 0)`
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


def does_nothing(body: str) -> bool:
    code = _STRING.sub("", body).lower()
    is_inert = _INERT_WORDS.issuperset(re.findall(r"[a-z_]\w*", code))
    return is_inert and not _CALL_AS_ARGUMENT.search(code)
