"""Reads one shell word at a time: quotes, escapes, parameters and substitutions."""

import re
from abc import ABC, abstractmethod

from ledger_gate.effects.shell.escapes import unescape
from ledger_gate.effects.shell.limits import Budget, Unclear
from ledger_gate.effects.shell.regex import run_of
from ledger_gate.effects.shell.syntax import (
    Arithmetic,
    Array,
    Node,
    Parameter,
    Part,
    Substitution,
    Text,
    Word,
)

_ZSH_QUALIFIERS = re.compile(r"\([N./@][N./@om]*\)")  # those that only narrow a pattern
_BLANKS = re.compile(r"(?:[ \t]+|\\\n)*(?:#[^\n]*)?")
_WHOLE_LITERAL = re.compile(
    r"""(?:([^ \t\n|&;<>()$`"'\\{~]++)|'([^']*+)'|"([^"$`\\]*+)")(?=[ \t\n|&;)]|\Z)"""
)
_UNQUOTED = re.compile(r"""[^ \t\n|&;<>()$`"'\\]+""")
_IN_BRACES = re.compile(r"""[^}$`"'\\]+""")
_IN_QUOTES = re.compile(r"""[^"$`\\]+""")
_IN_HEREDOC = re.compile(r"[^$`\\]+")
_ANSI_STRING = re.compile(r"\$'(" + run_of(r"[^'\\]++|\\.") + ")'", re.DOTALL)
_BACKTICKS = re.compile("`(" + run_of(r"[^`\\]++|\\.") + ")`", re.DOTALL)
_NAME = re.compile(r"[A-Za-z_]\w*|[0-9@*#?$!-]", re.ASCII)
_BRACED = re.compile(
    r"([#!](?=\w))?(\w+|[@*#?$!-])?(?:\[([^\]}]{0,256}+)\])?(:?[-=+?]|##?|%%?|//?|\^\^?|,,?|[:@])?"
)
_PARENTHESIS = re.compile(r"[()]")


class Scanner(ABC):
    def __init__(self, source: str, budget: Budget) -> None:
        self.source = source
        self.position = 0
        self.budget = budget

    @abstractmethod
    def commands_until(self, closer: str) -> Node:
        """Parse commands and consume `closer`; an empty one stands for the end of the text."""

    def reading(self, source: str) -> "Scanner":
        """A new reader for text that was cut out of this one."""
        self.budget.spend(characters=len(source))
        return type(self)(source, self.budget)

    def error(self, problem: str) -> Unclear:
        line = self.source.count("\n", 0, self.position) + 1
        return Unclear(f"{problem} on line {line}")

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = pattern.match(self.source, self.position)
        if found:
            self.position = found.end()
        return found

    def skip_blanks(self) -> None:
        self.take(_BLANKS)

    def at(self, text: str | tuple[str, ...]) -> bool:
        return self.source.startswith(text, self.position)

    def word(self) -> Word | None:
        """The word that starts here, if one does."""
        self.budget.spend()
        if literal := self.take(_WHOLE_LITERAL):
            return literal[1] or literal[2] or literal[3] or ""
        parts = self._unquoted(_UNQUOTED)
        while self.at(("(", "<(", ">(")) and self._parenthesised(parts):
            parts += self._unquoted(_UNQUOTED)
        return _simplest(parts) if parts else None

    def heredoc(self) -> Word:
        """All the text, read as the body of a heredoc with an unquoted delimiter."""
        return _simplest(self._quoted(_IN_HEREDOC, "$`\\"))

    def arithmetic(self) -> Arithmetic | None:
        """`((…))` if it starts here; two subshells can open the same way."""
        if not self.at("(("):
            return None
        end = self._closing(self.position + 1)
        if not self.source.startswith(")", end):
            return None
        with self.budget:
            inner = self.reading(self.source[self.position + 2 : end - 1]).heredoc()
        self.position = end + 1
        return Arithmetic(inner)

    def _closing(self, opening: int) -> int:
        depth = 0
        for found in _PARENTHESIS.finditer(self.source, opening):
            self.budget.spend()
            depth += 1 if found[0] == "(" else -1
            if depth == 0:
                return found.end()
        raise self.error("a parenthesis is never closed")

    def _parenthesised(self, parts: list[Part]) -> bool:
        """Continue a word with a process substitution, an array or an extended glob."""
        if not self.at("("):
            kind = self.source[self.position]
            self.position += 2
            parts.append(Substitution(self.commands_until(")"), quoted=True, kind=kind))
            return True
        last = parts[-1] if parts else None
        if not isinstance(last, Text) or last.quoted:
            return False
        if last.value[-1] == "=":
            parts.append(self._array())
        elif last.value[-1] in "?*+@!":
            end = self._closing(self.position)
            inner = self.reading(self.source[self.position : end]).heredoc()
            parts[-1] = Text(last.value[:-1] + "*", quoted=False)
            parts += [] if isinstance(inner, str) else [Arithmetic(inner)]
            self.position = end
        else:
            return "*" in last.value and self.take(_ZSH_QUALIFIERS) is not None
        return True

    def _array(self) -> Array:
        items: list[Word] = []
        self.position += 1
        with self.budget:
            while True:
                self.skip_blanks()
                if self.at(("\n", ")")):
                    self.budget.spend()
                    self.position += 1
                    if self.source[self.position - 1] == ")":
                        return Array(items)
                elif (item := self.word()) is None:
                    raise self.error("an array is never closed")
                else:
                    items.append(item)

    def _unquoted(self, plain: re.Pattern[str], in_quotes: bool = False) -> list[Part]:
        parts: list[Part] = []
        while True:
            self.budget.spend()
            if found := self.take(plain):
                parts.append(Text(found[0], in_quotes))
            character = self.source[self.position : self.position + 1]
            if character == "'" and in_quotes:
                parts.append(Text("'", quoted=True))
                self.position += 1
            elif character == "'":
                parts.append(self._single_quoted())
            elif character == '"' or self.at('$"'):
                parts += self._double_quoted()
            elif character == "\\":
                escaped = self.source[self.position + 1 : self.position + 2]
                self.position += 1 + len(escaped)
                parts += [] if escaped == "\n" else [Text(escaped or "\\", quoted=True)]
            elif ansi := self.take(_ANSI_STRING):
                parts.append(Text(unescape(ansi[1]), quoted=True))
            elif character in ("$", "`"):
                parts.append(self._expansion(in_quotes))
            else:
                return parts

    def _single_quoted(self) -> Text:
        end = self.source.find("'", self.position + 1)
        if end < 0:
            raise self.error("a single quote is never closed")
        text = Text(self.source[self.position + 1 : end], quoted=True)
        self.position = end + 1
        return text

    def _double_quoted(self) -> list[Part]:
        self.position = self.source.index('"', self.position) + 1
        parts = self._quoted(_IN_QUOTES, '$`\\"')
        if not self.at('"'):
            raise self.error("a double quote is never closed")
        self.position += 1
        return parts or [Text("", quoted=True)]

    def _quoted(self, plain: re.Pattern[str], escapable: str) -> list[Part]:
        parts: list[Part] = []
        while True:
            self.budget.spend()
            if found := self.take(plain):
                parts.append(Text(found[0], quoted=True))
            if self.at("\\"):
                escaped = self.source[self.position + 1 : self.position + 2]
                self.position += 1 + len(escaped)
                if escaped != "\n":
                    kept = escaped if escaped and escaped in escapable else "\\" + escaped
                    parts.append(Text(kept, quoted=True))
            elif self.at(("$", "`")):
                parts.append(self._expansion(quoted=True))
            else:
                return parts

    def _expansion(self, quoted: bool) -> Part:
        if self.at("`"):
            return self._backticks(quoted)
        self.position += 1
        if name := self.take(_NAME):
            return Parameter(name[0], quoted)
        if self.at(("{ ", "{\n", "{|")):
            self.position += 2
            return Substitution(self.commands_until("}"), quoted)
        if self.at("{"):
            return self._braced(quoted)
        if not self.at("("):
            return Text("$", quoted)
        if arithmetic := self.arithmetic():
            return arithmetic
        self.position += 1
        return Substitution(self.commands_until(")"), quoted)

    def _backticks(self, quoted: bool) -> Substitution:
        found = self.take(_BACKTICKS)
        if not found:
            raise self.error("a backtick is never closed")
        inner = re.sub(r'\\([$`\\"])' if quoted else r"\\([$`\\])", r"\1", found[1])
        return Substitution(self.reading(inner).commands_until(""), quoted)

    def _braced(self, quoted: bool) -> Parameter:
        self.position += 1
        head = self.take(_BRACED)
        assert head is not None  # every group is optional
        prefix, name, index, operator = head.groups("")
        is_pattern = operator[:1] in ("#", "%", "/")
        with self.budget:
            argument = self._unquoted(_IN_BRACES, in_quotes=quoted and not is_pattern)
            subscript = self.reading(index).heredoc() if index else ""
        if not self.at("}"):
            raise self.error("a ${ is never closed")
        self.position += 1
        return Parameter(prefix + name, quoted, operator, tuple(argument), subscript)


def _simplest(parts: list[Part]) -> Word:
    """The word as a plain string, unless something in it is left to expand."""
    pieces = []
    for part in parts:
        if not isinstance(part, Text):
            return tuple(parts)
        if not part.quoted and ("{" in part.value or "~" in part.value):
            return tuple(parts)
        pieces.append(part.value)
    return "".join(pieces)
