"""JSON with comments, as some clients allow in their settings. An edit keeps all else as it is."""

import codecs
import json
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ledger_gate.base.changes import Change, read_or_none
from ledger_gate.base.errors import UserError
from ledger_gate.base.files import Json, parse_object

_STRING = r'"(?:[^"\\]|\\.)*"?'  # an unclosed one too, or each quote in it would be tried
_GAP = r"(?>(?:\s|//[^\n]*|/\*(?s:.*?)\*/)*)"
_IGNORED = rf"({_STRING})|//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)|,(?={_GAP}[]}}])"


def parse(data: bytes | None, path: Path) -> Json:
    """None stands for no file."""
    return parse_object(_blanked(_text(data)).encode(errors="surrogateescape"), path)


def read_leniently(path: Path) -> Json:
    """Empty if the file is missing or broken."""
    with suppress(OSError, UserError):
        return parse(path.read_bytes(), path) if path.is_file() else {}
    return {}


def change(path: Path, edit: Callable[[Json], Json]) -> Change:
    before = read_or_none(path)
    current = parse(before, path)
    try:
        edited = edit(current)
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
    after = before if edited == current else rewritten(before, edited)
    return Change(path, before, after, is_users=True)


def rewritten(data: bytes | None, content: Json) -> bytes:
    """The file with this content, and with its own comments, layout and line ends."""
    text = _text(data)
    if not _blanked(text).strip():
        text += "\n{}\n" if text else "{}\n"
    editor = _Editor(text)
    start = editor.after_gap(0)
    body, end = editor.value(start, content, 0)
    mark = codecs.BOM_UTF8 if (data or b"").startswith(codecs.BOM_UTF8) else b""
    return mark + (text[:start] + body + text[end:]).encode(errors="surrogateescape")


def _text(data: bytes | None) -> str:
    return (data or b"").decode("utf-8-sig", "surrogateescape")


def _blanked(text: str) -> str:
    """With spaces for comments and trailing commas, so that all else keeps its place."""
    return re.sub(_IGNORED, lambda found: found[1] or re.sub(".", " ", found[0]), text)


@dataclass
class _Member:
    key: str | None  # None in a list
    value: Any
    start: int  # of the comments and spaces before it
    head: int  # of its key, or else its value
    body: int
    end: int
    comma: int  # the place of the comma that follows, or else `end`


class _Editor:
    def __init__(self, text: str) -> None:
        self._text, self._plain = text, _blanked(text)
        self._decode = json.JSONDecoder().raw_decode
        self._newline = "\r\n" if "\r\n" in text else "\n"
        indent = re.search(r'\n([ \t]+)"', text)
        self._indent = indent[1] if indent else "  "

    def after_gap(self, place: int) -> int:
        return next(re.compile(_GAP).finditer(self._text, place)).end()

    def value(self, start: int, wanted: Any, depth: int) -> tuple[str, int]:
        """The new text of the value at `start`, and where the old one ends."""
        current, end = self._decode(self._plain, start)
        if current == wanted:
            return self._text[start:end], end
        if isinstance(wanted, dict | list) and type(current) is type(wanted):
            return self._container(start, end, wanted, depth), end
        return self._dumped(wanted, depth), end

    def _container(self, start: int, end: int, wanted: Json | list[Any], depth: int) -> str:
        members, rest = self._members(start, end)
        pairs: dict[int, tuple[str | None, Any]]  # those that are not yet written, by place
        if isinstance(wanted, dict):
            pairs, places = dict(enumerate(wanted.items())), _successors_by_key(members, wanted)
        else:
            pairs = {place: (None, each) for place, each in enumerate(wanted)}
            places = _successors_in_order(members, wanted)
        parts, comments = [], ""  # those of removed members move on to what follows them
        for member, place in zip(members, places, strict=True):
            comments = self._joined(comments, self._text[member.start : member.head])
            if place is None:
                comments = comments.rstrip() + self._text[member.end : member.comma].rstrip()
                continue
            if member.key is None:  # a list keeps its order
                before = range(len(wanted) - len(pairs), place)
                parts += [self._fresh(*pairs.pop(each), depth + 1) for each in before]
            body = self.value(member.body, pairs.pop(place)[1], depth + 1)[0]
            label, after = (
                self._text[member.head : member.body],
                self._text[member.end : member.comma],
            )
            parts.append(comments + label + body + after)
            comments = ""
        tail = self._joined(comments, self._text[rest : end - 1])
        if pairs:
            # A comment at the end of the last line stays on that line.
            remark = tail.rstrip()
            fresh = [self._fresh(*pair, depth + 1) for pair in pairs.values()]
            parts += [remark + fresh[0], *fresh[1:]]
            tail = tail[len(remark) :] if members or tail else self._line(depth)
        inside = ",".join(parts) + tail if parts or tail.strip() else ""
        return self._text[start] + inside + self._text[end - 1]

    def _members(self, start: int, end: int) -> tuple[list[_Member], int]:
        """Also where the text after the last one begins."""
        members, place = [], start + 1
        while (head := self.after_gap(place)) < end - 1:
            key, body = None, head
            if self._text[start] == "{":
                key, key_end = self._decode(self._plain, head)
                body = self.after_gap(self.after_gap(key_end) + 1)
            value, value_end = self._decode(self._plain, body)
            has_comma = self._text[comma := self.after_gap(value_end)] == ","
            members.append(
                _Member(key, value, place, head, body, value_end, comma if has_comma else value_end)
            )
            place = comma + 1 if has_comma else value_end
        return members, place

    def _joined(self, comments: str, gap: str) -> str:
        is_open = "//" in comments.rpartition("\n")[2] and not gap.lstrip(" \t\r").startswith("\n")
        return comments + (self._newline if is_open else "") + gap

    def _fresh(self, key: str | None, value: Any, depth: int) -> str:
        label = "" if key is None else f"{json.dumps(key)}: "
        return self._line(depth) + label + self._dumped(value, depth)

    def _dumped(self, value: Any, depth: int) -> str:
        text = json.dumps(value, indent=self._indent, ensure_ascii=False)
        return text.replace("\n", self._line(depth))

    def _line(self, depth: int) -> str:
        return self._newline + self._indent * depth


def _successors_by_key(members: list[_Member], wanted: Json) -> Iterator[int | None]:
    """For each member, which of the wanted ones takes its place."""
    places: dict[str | None, int] = {key: place for place, key in enumerate(wanted)}
    last = {member.key: member for member in members}  # of a repeated key, the last one counts
    return (places.get(each.key) if last[each.key] is each else None for each in members)


def _successors_in_order(members: list[_Member], wanted: list[Any]) -> Iterator[int | None]:
    """The next equal value, or else the very next one, unless a later member is equal to that."""
    as_text = json.JSONEncoder(sort_keys=True).encode
    old, new = [as_text(member.value) for member in members], list(map(as_text, wanted))
    last = {text: index for index, text in enumerate(old)}
    places = defaultdict[str, list[int]](list)
    for index, text in enumerate(new):
        places[text].append(index)
    free = 0
    for index, text in enumerate(old):
        if (found := bisect_left(places[text], free)) < len(places[text]):
            free = places[text][found]
        elif free == len(new) or last.get(new[free], 0) > index:
            yield None
            continue
        yield free
        free += 1
