"""The tests in JavaScript, Go, Rust, Java, Kotlin, C#, Ruby or PHP, found by their declarations."""

import re
import zlib
from collections import Counter
from collections.abc import Iterator
from itertools import takewhile

from governed_agents.gates.suite.inventory.entry import (
    ACCEPTS_ERRORS,
    MOCKS_ITS_SUBJECT,
    Test,
    calls_only_its_mock,
    does_nothing,
    without_strings,
)

_COMMENT = re.compile(r"(?<!\S)(?://.*|/\*(?s:.*?)(?:\*/|\Z))")
# Not any member: `test.describe` and `test.step` declare no test, and `test` may be a variable.
_MODIFIER = r"only|skip\w*|todo|each|for|concurrent|se\w+al|fail\w+|fixme|ignore|runIf|effect"
_DECLARATION = re.compile(
    r"(?<![\w.])(?:Deno\.|t\.)?[xf]?(?:it|test)"
    rf"(?:\.(?:{_MODIFIER})(?:\([^()]{{0,500}}\))?)?"
    r"""[( ]\s{0,20}(['"`])(?P<title>.{1,300}?)\1"""
    r"|\bfunc (?P<go>Test(?!Main\()\w*)\("
    r"|(?:#\[(?:\w+::)?test\]|@Test\b|\[(?:Fact|Test)\])"
    r"[^{]{0,300}?\b(?:fn|void|fun|Task) (?P<fn>\w+)"
    r"|\b(?:public )?(?:def|function) (?P<method>test\w+)"
)
_LITERAL = r"(?:true|false|\d+)"
_CHECK = re.compile(
    r"\b(?:[aA]ssert\w*+(?:\.\w++)?|expect\w*+|refute\w*+|should\w*+|must_\w++|verify|require\.\w++"
    rf"|t\.(?:Error|Fatal|Fail)\w*+)(?!!?\({_LITERAL}(?:, {_LITERAL})?\))[!(.< ]"
    r"|\bthrow |\bis_expected\b|\?;|\.unwrap\(|\bpanic!?\(|\w ?\(done\)"
    r"|\b\w++\(t, "  # a Go helper that is handed the test can fail it
)
_EXPECTS_FAILURE = re.compile(r"should_panic|expected ?=")
_INVERTS = re.compile(rf"{_EXPECTS_FAILURE.pattern}|\.fail\w+")
_OPENS_BODY = re.compile(r"[{;]|=>|\bdo\b")  # a title alone marks a test as still to be written
_PROVES_START = re.compile(r"contextLoads|compiles", re.I)  # such a test is empty on purpose
_WEAK_CHECK = re.compile(r"\.toBe(?:Defined|Truthy)\(")
_SKIPS_ONE = re.compile(r"^x|\b(?:it|test|t)\.(?:skip|todo|Skip)|\b(?:skip|todo): *true")
_SKIPS_OTHERS = re.compile(
    r"\b(?:it|test|describe)\.only\b|\bdescribe\.skip|\b(?:fit|[xf]describe)\(['\"`]"
    r"|#\[ignore|@(?:Disabled|Ignore)\b|//go:build ignore"
)
_CONDITION = re.compile(r"#\[(?:cfg\(|ignore\b).*\]|@(?:Disabled|Ignore)\b.*")
_SWALLOWS_ERROR = re.compile(
    r"\bcatch ?(?:\(\w*\) ?)?\{ ?return;? ?\}|if err != nil \{ (?:t\.Log\w*\([^{}]*)?return \}"
    r"|\btry \{[^{}]*\b(?:expect|assert)\b[^{}]*\} catch ?(?:\(\w*\) ?)?\{ ?\}"
)
_WANTS_ERROR = re.compile(r"\bfail\(|\bthrow |\bgo func\b|\bhttp\.")
_WORD = re.compile(r"\w+")
_IMPORT = re.compile(r"^(?:import|use|using)\b|\brequire(?:_relative)?[( ]")
_GO_MESSAGE = re.compile(r"^([ \t]*[tb]\.(?:Error|Fatal|Log))f?\(.*\)$", re.M)
_IMPORT_BLOCK = re.compile(r"^import (?:\([^)]*\)|\{[^}]*\}.*)|^ *use [\w:]+\{[\w\s:,*{}]*;", re.M)
_GROUP = re.compile(r"\s*(?:describe|context|suite)\b")
_GROUP_TITLE = re.compile(r"^(\s*(?:describe|context|suite|test|it))\(.*(?=, (?:async )?[(f])")
_BINDS = re.compile(
    r"(?:^|\b(?:const|let|var|import|function|func|fn|def|class) )"
    r"(\{[^}]*\}|\w+)(?= ?=(?!=)| from\b|\(.*\{$)"
)
_ATTRIBUTES = rb"(?:#\[.*\]\s+){0,5}"
_RUST_TESTS = re.compile(
    rb"^%b#\[(?:cfg\(test\)|(?:\w+::)?test)\]\s+%b(?:pub |async )?(?:mod|fn) [^\n{;]*\{"
    rb"(?:.*\}\r?$|(?s:.*?)(?:^\}|\Z))" % (_ATTRIBUTES, _ATTRIBUTES),
    re.M,
)


def tests_in(source: bytes) -> dict[str, Test]:
    """A test runs from its declaration to its closing line, or else to the next test."""
    text = source.decode(errors="replace")
    file_skips, code = len(_SKIPS_OTHERS.findall(text)), _COMMENT.sub("", text)
    tests = []
    for start, end in _declarations(code):
        source_of_test = code[start.end() : _end_of(start, end) or end]
        body = " ".join(source_of_test.split()).rstrip("}); ")
        checks = len(_CHECK.findall(f"{without_strings(body)})")) + len(
            _EXPECTS_FAILURE.findall(start[0])
        )
        exact = checks - len(_WEAK_CHECK.findall(body))
        skips = file_skips + len(_SKIPS_ONE.findall(start[0] + body))
        is_hollow = _is_hollow(start, source_of_test)
        if _INVERTS.search(_attributes(start) + start[0]):
            body = f"expected to fail; {body}"
        lines = (*_INVERTS.findall(_attributes(start) + start[0]), *_steps(source_of_test))
        counts = checks, exact, skips
        tests.append(Test(_name(start), body, *counts, is_hollow, _flaw(body), lines=lines))
    return dict(_keyed(tests))


def _flaw(body: str) -> str:
    if _SWALLOWS_ERROR.search(f"{body}}}") and not _WANTS_ERROR.search(body):
        return ACCEPTS_ERRORS
    return MOCKS_ITS_SUBJECT if calls_only_its_mock(body) else ""


def altered_setup(before: bytes, after: bytes) -> list[str]:
    """Lost lines, and new ones that give an old name a new meaning. An import may list more."""
    old, new = _bare_lines(before), _bare_lines(after)
    imports = [set(_WORD.findall(line)) for line in old if _IMPORT.search(line)]
    taken = {
        name for line in old for names in _BINDS.findall(line) for name in _WORD.findall(names)
    }
    altered = []
    for line in new - old:
        words = set(_WORD.findall(line))
        if _IMPORT.search(line) and any(words >= each or words <= each for each in imports):
            continue
        bound = {name for names in _BINDS.findall(line) for name in _WORD.findall(names)}
        if bound & taken:
            altered.append(line)
    lost = [line for line in old - new if _WORD.search(line) and not _IMPORT.search(line)]
    only_enables = all(map(_CONDITION.fullmatch, lost)) and not any(
        map(_CONDITION.match, new - old)
    )
    if lost and not only_enables:
        altered += [*(new - old), ""]
    return altered


def setup_lines(source: bytes) -> list[str]:
    """All that stands around the tests, but for imports and the titles of groups."""
    lines = (_GROUP_TITLE.sub(r"\1(", line) for line in _around_tests(source))
    return [line for line in lines if line.strip() and not _IMPORT.search(line)]


def _bare_lines(source: bytes) -> Counter[str]:
    lines = (line for line in _around_tests(source) if not _GROUP.match(line))
    return Counter(" ".join(line.split()).rstrip(";,") for line in lines)


def _around_tests(source: bytes) -> list[str]:
    code = _COMMENT.sub("", source.decode(errors="replace"))
    code = _IMPORT_BLOCK.sub(lambda block: " ".join(block[0].split()), code)
    kept, position = [], 0
    for start, end in _declarations(code):
        kept.append(code[position : start.start()])
        position = _end_of(start, end) or end
    return _steps("\n".join([*kept, code[position:]]).replace('"', "'"))


def _steps(code: str) -> list[str]:
    """Its lines, without what Go prints of a failure."""
    return _GO_MESSAGE.sub(r"\1()", code).splitlines()


def split_rust(source: bytes) -> tuple[bytes, bytes]:
    """The code, and the tests that stand beside it."""
    return _RUST_TESTS.sub(b"", source), b"".join(b"\n" + t for t in _RUST_TESTS.findall(source))


def _declarations(code: str) -> Iterator[tuple[re.Match[str], int]]:
    """Each with the position of the next."""
    starts = list(_DECLARATION.finditer(code))
    return zip(starts, [*(start.start() for start in starts[1:]), len(code)], strict=False)


def _end_of(start: re.Match[str], limit: int) -> int | None:
    """Where a line that is indented like the declaration closes it."""
    if (indent := _indent(start)) is None:
        return None
    closing = re.compile(rf"^{indent}(?:\}}[); ]*|end)\r?$", re.M)
    close = closing.search(start.string, start.end(), limit)
    return close.end() if close else None


def _keyed(tests: list[Test]) -> Iterator[tuple[str, Test]]:
    """Tests that share a title are told apart by their bodies, since a new one shifts places."""
    titles = Counter(test.name for test in tests)
    seen: Counter[str] = Counter()
    for test in tests:
        if titles[test.name] == 1:
            yield test.name, test
        else:
            key = f"{zlib.crc32(test.body.encode()):x}::{test.name}"
            seen[key] += 1
            yield f"{seen[key]}-{key}", test


def _attributes(start: re.Match[str]) -> str:
    """Rust's attributes just above a declaration."""
    above = start.string[max(0, start.start() - 500) : start.start()].rstrip().splitlines()
    return "".join(takewhile(lambda line: line.lstrip().startswith("#["), reversed(above)))


def _name(start: re.Match[str]) -> str:
    return start["title"] or start["go"] or start["fn"] or start["method"]


def _is_hollow(start: re.Match[str], body: str) -> bool:
    is_helper = start[0].startswith("function")  # a test of PHP's is public
    holds_subtests = body.count("{") > body.count("}")
    if _indent(start) is None or is_helper or holds_subtests or _PROVES_START.search(_name(start)):
        return False
    return bool(start["method"] or _OPENS_BODY.search(body)) and does_nothing(body)


def _indent(start: re.Match[str]) -> str | None:
    """None if the declaration does not open its line, as one quoted in a string does not."""
    lead = start.string[max(0, start.start() - 80) : start.start()].rpartition("\n")[2]
    return None if lead.strip(" \t") else lead
