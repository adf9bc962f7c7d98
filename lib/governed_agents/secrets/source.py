"""The text that is searched, and what is found in it."""

import re
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

MASK = "[redacted]"

_LOOK_BACK = 200
# Every name of a secret holds one of these words. They are grouped by a letter that they share,
# since each search of the text takes its time, and one that starts with a rare letter takes least.
_HINTS = (
    r"p(?:ass|w|sk|at(?<=_pat)(?![a-z]))",
    r"k(?:ey|en(?<=token)|ie(?<=cookie))",
    r"cre(?:t(?<=secret)|d)",
    r"uth(?<=auth)",
    r"lt(?<=salt)",
)
_CODE = (
    "py pyi pyx js jsx mjs cjs ts tsx mts cts vue svelte astro go rs java kt kts scala groovy"
    " gradle c h cc cpp cxx hh hpp m mm cs fs vb swift rb rake php pl pm lua r jl dart ex exs erl"
    " hs ml clj cljs zig nim sol proto graphql sql tf css scss less erb ejs jinja j2 ipynb"
)
_PROSE = "md mdx markdown rst txt adoc org tex html htm po log"
_TRANSLATIONS = r"(?:^|/)(?:locales?|i18n|l10n|lang|translations|messages)[/_.]"


class Syntax(Enum):
    COMMAND = auto()  # only ever read in a log, so doubt is settled by masking
    CONFIG = auto()  # a value needs no quotes
    CODE = auto()  # a word without quotes is an expression
    PROSE = auto()


_SYNTAXES = dict.fromkeys(_CODE.split(), Syntax.CODE) | dict.fromkeys(_PROSE.split(), Syntax.PROSE)


class Secret(NamedTuple):
    start: int
    end: int
    kind: str  # token, private-key, assignment, login, argument or random
    certain: bool  # false where it may be a sample or an id


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """Compiled at first use, since a hook needs few of the patterns."""
    return re.compile(pattern)


class Source:
    def __init__(self, text: str, path: str | None) -> None:
        self.text = text
        self.ascii = text.encode("ascii", "replace")
        self.lowered = self.ascii.lower().decode()  # str.lower can move offsets
        self.name = (path or "").rpartition("/")[2].lower()
        by_extension = _SYNTAXES.get(self.name.rpartition(".")[2], Syntax.CONFIG)
        if by_extension is Syntax.CONFIG and compiled(_TRANSLATIONS).search(path or ""):
            by_extension = Syntax.PROSE
        self.syntax = Syntax.COMMAND if path is None else by_extension
        self.hints = [hint for words in _HINTS for hint in compiled(words).finditer(self.lowered)]
        self.hint_words = {hint[0]: hint.start() for hint in reversed(self.hints)}  # first places

    def before(self, position: int) -> str:
        """The end of what precedes `position` on its line."""
        return self.text[max(position - _LOOK_BACK, 0) : position].rpartition("\n")[2]
