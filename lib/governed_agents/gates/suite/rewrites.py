"""How far an edit to old test code goes, in any language, judged by its lines and words."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from difflib import SequenceMatcher
from enum import IntEnum


class Rewrite(IntEnum):
    EXTENDS = 0  # all that was checked is still checked in the same way
    RESHAPES = 1  # other steps, but the same inputs and expected values
    ALTERS = 2


_TOKEN = re.compile(r"""'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*"|\w+|[=!<>]=+|[^\s,;]""")
_VALUE = re.compile(r"""['"\d]|[=!<>]=|(?:[Tt]rue|[Ff]alse|None|nil|null|\w*Error)$""")
_CHECK = re.compile(r"assert|expect\w*[(.]|should[.(A-Z ]|\bt\.(?:Error|Fatal)|require\.", re.I)
# What can keep a check from running, or from meeting the real code.
_BYPASS = re.compile(
    r"skip|xfail|should_panic|fail(?:s|ing)$|todo|only$|mock|patch|stub|spy|fake|setattr|lambda$|suppress|approx|filter$"
    r"|(?:return|continue|break|exit|try|except|catch|recover|or|not|\|)$",
    re.I,
)
_ASSIGNS = re.compile(r"([\w.]+)(?:\[.*\])? ?[-+*:]?=(?!=)")
_ASSIGNS_CONSTANT = re.compile(r"(\w+) = [-'\"\d]")
_OPENS_ROW = re.compile(r"\s*\{")
_DECLARES = re.compile(r"(?:const|let|var|def|function) (\w+)")
_OPENS_TEST = re.compile(r"(?:describe|context|suite|test|it|t\.Run)[( ]")
_OPENS_BRANCH = re.compile(r"(?:if|while|unless)\b")
_HANDLES_ERROR = re.compile(r"\berr\b")


def rewrite_of(old: Sequence[str], new: Sequence[str], gone: Collection[str]) -> Rewrite:
    """`gone` holds the definitions that left the code, which a test has to follow."""
    was, now = ([_tokens(line) for line in lines] for lines in (old, new))
    before, after = ([token for line in lines for token in line] for lines in (was, now))
    if _is_renamed(before, after, gone):
        return Rewrite.EXTENDS
    worst = Rewrite.EXTENDS
    for kind, start, end, first, last in SequenceMatcher(None, was, now, False).get_opcodes():
        lost, written = sum(was[start:end], ()), sum(now[first:last], ())
        if kind == "equal" or _is_renamed(lost, written, gone):
            continue
        if lost:
            worst = Rewrite.RESHAPES
        elif _interferes(new[:first], new[first:last], old[start:]):
            return Rewrite.ALTERS
    if worst is Rewrite.EXTENDS:
        return worst
    loses_a_value = any(map(_VALUE.match, set(before) - set(after)))
    gains_a_bypass = any(map(_BYPASS.match, Counter(after) - Counter(before)))
    return Rewrite.ALTERS if loses_a_value or gains_a_bypass else worst


def _tokens(line: str) -> tuple[str, ...]:
    return tuple(token.replace('"', "'") for token in _TOKEN.findall(line))


def _is_renamed(old: Sequence[str], new: Sequence[str], gone: Collection[str]) -> bool:
    pairs = zip(old, new, strict=False)
    return len(old) == len(new) and all(was == now or was in gone for was, now in pairs)


def _interferes(above: Sequence[str], inserted: Sequence[str], below: Sequence[str]) -> bool:
    """Whether new lines can change what the old lines below them find."""
    later = {token for line in below for token in _tokens(line)}
    lines = [line for line in inserted if re.search(r"\w", line)]
    margin = min(map(_indent, lines), default=0)
    outer = [line.strip() for line in lines if _indent(line) == margin]
    if all(map(_OPENS_TEST.match, outer)):
        return False
    declared = {found[1] for line in outer if (found := _DECLARES.match(line))}
    if _is_inside_a_check(above) or not declared.isdisjoint(_tokens("\n".join((*above, *below)))):
        return True
    if not any(token.isidentifier() or _VALUE.match(token) for token in later):
        return False
    wraps = bool(lines) and inserted[-1].rstrip().endswith((":", "{"))
    constants = (_ASSIGNS_CONSTANT.match(line.strip()) for line in lines)
    if (wraps and not _OPENS_ROW.match(inserted[-1])) or any(
        c and c[1] in later for c in constants
    ):
        return True
    steps = [line for line in lines if not _CHECK.search(line)]
    if any(_BYPASS.match(token) for line in steps for token in _tokens(line)):
        return True
    if len(steps) < len(lines):
        return False  # a further step, with its own check
    if any(_OPENS_BRANCH.match(line) and not _HANDLES_ERROR.search(line) for line in outer):
        return True
    bound = (found[1] for line in lines if (found := _ASSIGNS.match(line.strip())))
    return any("." in name or name in later for name in bound)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _is_inside_a_check(above: Sequence[str]) -> bool:
    """Whether the brackets of an expected value are still open after these lines."""
    depth = 0
    for line in reversed(above):
        tokens = _tokens(line)
        depth += sum(map(tokens.count, "([{")) - sum(map(tokens.count, ")]}"))
        if depth > 0:
            if "function" in tokens or "func" in tokens or line.rstrip().endswith(("=> {", ") {")):
                return False
            if _CHECK.search(line) or re.match(r"\s*(?:\w+ )?(?:expected|want)\w* :?=", line):
                return True
            depth = 0
    return False
