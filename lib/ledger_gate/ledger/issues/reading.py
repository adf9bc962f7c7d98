"""Reads an issue as an engineer does: its title, prose, code and errors, without the template."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from ledger_gate.ledger import terms
from ledger_gate.ledger.issues.locations import Location, locations_in

PARTS = ("title", "lead", "prose", "quoted", "code", "error", "frames")
"""`lead` is the start of the prose, and `quoted` the names, strings and links that stand out."""

_TITLE_CHARACTERS = 200
_LEAD_CHARACTERS = 400
_SHORT_LINE = 200
_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->", re.DOTALL)
_LINK = re.compile(r"https?://\S+|</?(?:img|details|summary|br|p|a|b)\b[^<>]*>")
# A link to a manual ends in what it is about. A link to a discussion or an upload does not.
_PAGE = re.compile(r"https?://[^\s/)>]+/([^\s)>]+)")
_NO_SUBJECT = re.compile(r"/(?:issues|pull|commit|assets|files)/|user-images|\?")
_FENCE = re.compile(r"\s*(?:```|~~~)[^`]*$")
_TEMPLATE = re.compile(
    r"\s*(?:[-*] \[[ xX]\]|_No response_|(?:#{1,6} |\*\*)[^`_(]{0,60}$)"
    # A package or a system with its version.
    r"|[\s*|-]*[\w ./()\[\]*-]{1,40}?(?:[:=|@]|\s)[\s=*`]*v?\d+\.\d+[^\n]{0,50}$"
)
_FRAME = re.compile(r"""\s*(?:File ["~/\w]|at \S|from \S+:\d|#\d+ |\d+: \S|\S+\.\w+:\d+)""")
_ERROR = re.compile(
    r"(?:Error|Exception|Warning)\b:|\b(?:error|panic|fatal|warning)\b[:\[]|panicked|ERROR|WARN"
)
_QUOTED = re.compile(r"""`([^`\n]+)`|"([^"\n]{3,200})"|\b(\w*(?:[a-z][A-Z]|\w_\w|\w\(\))\w*)""")
_DOTTED = re.compile(r"\b[A-Za-z_]\w*(?:(?:\.|::|->|[#/\\])[A-Za-z_]\w*)+")


@dataclass(frozen=True)
class Issue:
    terms: dict[str, list[str]]
    """The terms of each part, in order."""
    words: dict[str, Counter[str]]
    """The words of each part, as they are spelled."""
    chains: set[tuple[str, str]]
    """Neighbours in names such as `Client.send` and `http/client`, as terms."""
    locations: list[Location]


def read_issue(text: str) -> Issue:
    text = _COMMENT.sub(" ", text.replace("\r", "")).strip()
    parts = _parts(text)
    chains: set[tuple[str, str]] = set()
    for dotted in set(_DOTTED.findall(text)):
        names = [terms.whole(word) for word in terms.words(dotted)]
        chains.update(pairwise(names))
    return Issue(
        terms={name: terms.of_text(part) for name, part in parts.items()},
        words={name: Counter(terms.words(part)) for name, part in parts.items()},
        chains=chains,
        locations=locations_in(text),
    )


def _parts(text: str) -> dict[str, str]:
    lines: dict[str, list[str]] = {name: [] for name in PARTS}
    is_fenced = False
    for number, line in enumerate(_LINK.sub(" ", text).split("\n")):
        if _FENCE.match(line):
            is_fenced = not is_fenced
        elif _FRAME.match(line[:_SHORT_LINE]) and (number or locations_in(line)):
            lines["frames"].append(line)
        elif not number:
            lines["title"].append(line[:_TITLE_CHARACTERS])
            lines["prose"].append(line[_TITLE_CHARACTERS:])
        elif _ERROR.search(line) and (is_fenced or len(line) < _SHORT_LINE):
            lines["error"].append(line)
        elif len(line) > _SHORT_LINE or not _TEMPLATE.match(line):
            lines["code" if is_fenced or line.startswith(("    ", "\t")) else "prose"].append(line)
    parts = {name: "\n".join(found).strip() for name, found in lines.items()}
    parts["lead"] = parts["prose"][:_LEAD_CHARACTERS]
    standing_out = _QUOTED.findall(f"{parts['title']}\n{parts['prose']}")
    pages = (link[1] for link in _PAGE.finditer(text) if not _NO_SUBJECT.search(link[0]))
    subjects = (" ".join(re.split("[/#]", page)[-2:]) for page in pages)
    parts["quoted"] = "\n".join([*map("".join, standing_out), *subjects])
    return parts
