"""Cutting a task into clauses of words, and telling what was typed from what was pasted."""

# ruff: noqa: SIM905 (the formatter would give each word of a list a line)
import re
from collections.abc import Iterator
from itertools import dropwhile, takewhile

from msgspec import Struct

from ledger_gate.advice.reading.files import paths_in

_FILLERS = frozenset(
    "a an the this these those our my your their its his her some please pls plz just "
    "really very more few couple also s".split()
)
_OPENERS = frozenset(
    "can could would will you u we i id need needs want wanna like to lets let us help me should "
    "must have now and also then but so hey hi ok okay go ahead please pls plz just quickly first "
    "try do properly better".split()
)
_LINKS = frozenset({"and", "then", "also", "plus", "with", "including", "afterwards", "but"})
_CHANGING_VERBS = frozenset(
    "add fix implement build create make write refactor rename move remove delete replace change "
    "update upgrade bump migrate port convert extract split support wire set hook integrate "
    "optimize optimise speed reduce patch harden sanitize restyle redesign rewrite handle".split()
)
_POINTERS = frozenset("it them that following below plan issue failure error".split())
_STOPS = ".,;:!?"
_LONGEST_WORD = 40
_WORD = re.compile(r"[^\W\d_][^\W_]*|\d+")
_HUMP = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_PER_SECOND = re.compile(r"/s(?:ec)?\b")
_NO_DIGITS = str.maketrans("", "", "0123456789")
_PASTED_STARTS = ("    ", "\t", "  at ", '  File "', "Traceback", "$ ", "> ", "E  ")
_PASTED_ENDS = ("{", "}", ");", "):")
_HEADING = re.compile(r"#{1,6} +\S")
_LATEST_TITLE = 3


class Clause(Struct):
    words: list[str] = []  # in lower case, without fillers
    in_names: set[int] = set()  # the places of words that are only part of an identifier
    in_capitals: dict[int, str] = {}
    files: list[str] = []
    verb: int | None = None  # the place of the word that opens an instruction
    pasted: bool = False
    added_on: bool = False  # it is tacked on to an earlier request for a change
    opened: bool = False

    def add(self, word: str, in_name: bool) -> None:
        if not self.opened and word not in _OPENERS:
            self.opened = True
            if word not in _FILLERS and not in_name and not self.pasted:
                self.verb = len(self.words)
        if in_name:
            self.in_names.add(len(self.words))
        # An "s" after a number is seconds.
        if word not in _FILLERS or (word == "s" and self.words and self.words[-1].isdigit()):
            self.words.append(word)


def summary_of(text: str) -> tuple[str, str] | None:
    """The title and the first paragraph of a plan or an issue in Markdown."""
    lines = text.lstrip("\ufeff \r\n").splitlines()
    headings = [place for place, line in enumerate(lines) if _HEADING.match(line)]
    has_sections = any(lines[place].startswith("##") for place in headings)  # "#" may be code
    if not has_sections or headings[0] > _LATEST_TITLE or "```" in "".join(lines[: headings[0]]):
        return None
    body = headings[0] + 1
    below = dropwhile(lambda line: not line.strip() or _HEADING.match(line), lines[body:])
    paragraph = takewhile(lambda line: line.strip() and not _HEADING.match(line), below)
    return "\n".join(lines[:body]), "\n".join(paragraph)


def clauses_in(text: str) -> list[Clause]:
    found: list[Clause] = []
    fenced = change_was_asked = change_was_named = False
    seen: set[str] = set()
    for line in text.splitlines():
        if line.lstrip().startswith("```") and line.count("```") == 1:
            fenced = not fenced
        # A log says the same thing again and again with other numbers.
        if (shape := line.translate(_NO_DIGITS)) in seen:
            continue
        seen.add(shape)
        pasted = fenced or line.startswith(_PASTED_STARTS) or line.endswith(_PASTED_ENDS)
        for clause in _clauses_of_line(line, pasted):
            if clause.words or clause.files:
                verb = "" if clause.verb is None else clause.words[clause.verb]
                # After a bare "fix this:", what follows is the task itself.
                clause.added_on = change_was_named or (change_was_asked and clause.added_on)
                if verb in _CHANGING_VERBS:
                    change_was_asked = True
                    change_was_named |= not _POINTERS.issuperset(clause.words[clause.verb :][1:])
                found.append(clause)
    return found


def words_in(text: str) -> list[str]:
    """The words of a keyword, cut just as those of a task are."""
    return [word for clause in _clauses_of_line(text, pasted=False) for word in clause.words]


def _clauses_of_line(line: str, pasted: bool) -> Iterator[Clause]:
    clause = Clause(pasted=pasted)
    for piece in line.split():
        if piece.lower() in _LINKS and not pasted and clause.words[-1:] != ["do"]:
            if piece.lower() == "with":
                clause.words.append("with")
            yield clause
            clause = Clause(added_on=piece.lower() != "but")
            continue
        _add_piece(clause, piece)
        if piece[-1] in _STOPS or piece in ("-", "--", "—"):
            yield clause
            clause = Clause(pasted=pasted)
    yield clause


def _add_piece(clause: Clause, piece: str) -> None:
    if piece.isalpha() and piece.islower():
        clause.add(piece[:_LONGEST_WORD], in_name=False)
        return
    if "://" in piece:
        return
    if "." in piece[:-1] and (paths := paths_in(piece)):
        clause.files += paths
        # README.md is as much a word as a file.
        name = paths[0].rpartition("/")[2].partition(".")[0]
        clause.add(name.lower() if name.isupper() else "file", in_name=False)
        return
    if piece.isupper():
        clause.in_capitals[len(clause.words)] = piece.strip("(),;`").partition("(")[0]
    for word, in_name in _words(piece):
        clause.add(word, in_name)


def _words(piece: str) -> Iterator[tuple[str, bool]]:
    piece = piece.replace("’", "'").replace("'s", "").replace("'", "")  # noqa: RUF001
    piece = _PER_SECOND.sub(" per second", piece) if "/s" in piece else piece
    is_name = "_" in piece or ("." in piece.strip(_STOPS) and not piece[0].isdigit())
    for word in _WORD.findall(piece):
        word = word[:_LONGEST_WORD]
        has_humps = not word[1:].islower() and not word.isupper() and word.isalpha()
        yield word.lower(), is_name and not word.isdigit() and not has_humps
        if has_humps and len(humps := _HUMP.findall(word)) > 1:
            yield from ((hump.lower(), True) for hump in humps)
