"""A text's headings and prose, found in one pass."""

import re
from dataclasses import dataclass, field
from functools import cached_property

_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(\S.*)")
_UNDERLINE = re.compile(r" {0,3}(={3,}|-{3,})\s*$")
_FENCE = re.compile(r"\s{0,8}(`{3,}|~{3,})")
# `**Findings**`, `Findings: ...` or `FINDINGS`: a title only if a check asks for that name.
_LABEL = re.compile(
    r"(?:\d{1,2}[.)] )?[*_]{0,2}(?:\d{1,2}[.)] )?([^\W\d_][\w &/-]{1,40}?)[*_]{0,2}"
    r"(?::[*_]{0,2}(.*)|\s*$)"
)
_PLACEHOLDER = re.compile(r"[\W_]*(?:tbd|todo|tba|to be (?:done|written|added))?[\W_]*", re.I)
LABEL_LEVEL = 7


@dataclass
class Section:
    title: str
    level: int
    lines: list[str] = field(default_factory=list)  # its own, without those of subsections
    has_content: bool = False


class Outline:
    def __init__(self, text: str, labels: tuple[str, ...] = ()) -> None:
        """`labels` are the titles that also count when written without heading marks."""
        self.text = text.removeprefix("\ufeff")
        self.sections = [Section("", 0)]
        self._open = self.sections[:]
        self._labels = title_pattern(*labels) if labels else None
        lines, fence = self.text.splitlines(), ""
        for line, following in zip(lines, [*lines[1:], ""], strict=False):
            mark = _FENCE.match(line)
            if fence and mark and mark[1].startswith(fence):
                fence = ""
            elif fence:
                self._note_content(line)
            elif mark:
                fence = mark[1]
            else:
                self._add(line, following)

    @cached_property
    def prose(self) -> str:
        """Everything but headings and fenced code."""
        return "\n".join(line for section in self.sections for line in section.lines)

    def titled(self, *names: str) -> list[Section]:
        pattern = title_pattern(*names)
        return [section for section in self.sections if pattern.search(section.title)]

    def lines_under(self, *names: str) -> list[str]:
        """The lines of the sections so titled, with their subsections."""
        pattern, level, lines = title_pattern(*names), None, []
        for section in self.sections:
            if level is not None and section.level <= level:
                level = None
            if level is None and pattern.search(section.title):
                level = section.level
            if level is not None:
                lines += section.lines
        return lines

    def _add(self, line: str, following: str) -> None:
        if heading := _HEADING.match(line):
            self._start(heading[2].rstrip("# \t"), len(heading[1]))
        elif _is_title_like(line) and (underline := _UNDERLINE.match(following)):
            self._start(line.strip(), 1 if "=" in underline[1] else 2)
        elif self._labels and (label := _LABEL.match(line)) and self._is_label(label[1]):
            self._start(label[1], LABEL_LEVEL)
            self._add_prose(label[2] or "")
        else:
            self._add_prose(line)

    def _is_label(self, words: str) -> bool:
        return bool(self._labels and len(words.split()) <= 3 and self._labels.search(words))

    def _start(self, title: str, level: int) -> None:
        while self._open[-1].level >= level:
            self._open.pop()
        self._open.append(Section(title, level))
        self.sections.append(self._open[-1])

    def _add_prose(self, line: str) -> None:
        self._open[-1].lines.append(line)
        self._note_content(line)

    def _note_content(self, line: str) -> None:
        if not self._open[-1].has_content and not _PLACEHOLDER.fullmatch(line.strip()[:80]):
            for section in self._open:
                section.has_content = True


def title_pattern(*names: str) -> re.Pattern[str]:
    """Whole words, singular or plural: `risks` finds "Key risk" but not "Asterisks"."""
    stems = "|".join(re.escape(name.removesuffix("s")) for name in names)
    return re.compile(rf"(?<![^\W_])(?:{stems})(?:e?s)?(?![^\W_])", re.I)


def _is_title_like(line: str) -> bool:
    return len(line) < 80 and line[:1].isalnum() and not line.rstrip().endswith((".", "!", "?"))
