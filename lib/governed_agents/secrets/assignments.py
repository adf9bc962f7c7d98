"""Secrets that are known by the name that they are given, in any language or format."""

import re
from collections.abc import Iterator

from governed_agents.secrets import values
from governed_agents.secrets.names import Strength, strength_of
from governed_agents.secrets.source import Secret, Source, Syntax, compiled

_JUDGED = 300  # characters of a value that decide; the rest is read only if it is a secret
_NAME_ENDING = r"[\w-]{0,40}(?![\w-])"
# In code, a name counts only where a string or a value follows closely.
_VALUE_FOLLOWS = r"""(?=[^\n"'`;{]{0,40}["'`]|[=>]|: \S{0,40}\d| = ?[(\[]?\r?\n| \{ get)"""
_STRING_START = r"""(?:[A-Za-z_.:]{1,24}\(|\[\]byte\(|[\[(]\s{0,40}|[bfru@$LN])?\\?["'`]"""
_WRAPS_A_STRING = r"(?i)[(\[]|[\w.:]*(?:secret\w*|str|string|bytes?|from|new|some|of)\("
_CLOSES_NAME = r"""(?:\\?["'`])?[\])]?(?:\*\*)?"""
# What can stand between a name and its value. The group's name says which it was.
_LINK = (
    # name="X" value="y", as XML, JSON, YAML, property lists and Terraform write it
    r"""(?P<pair>["']?[,\s]\s{0,40}["']?(?:Parameter)?[vV]alue["']?\s?[:=] ?"""
    r"|</(?:key|name)>\s{0,40}<(?:string|value)>"
    r"""|" \{[^{}]{0,200}?\sdefault {0,20}= )"""
    r"""|(?P<typed>(?:\??: ?[\w&'\[\]<>|?. ]{1,30}?| (?:As )?[Ss]tring|\[\d{0,4}\]"""
    r"| \{ get;[\w; ]{0,20}\})"
    r""" ?= ?(?=\w?["'`]))"""
    rf"""|(?P<default>{_CLOSES_NAME} (?:\|\||\?\?|\?:|or) (?=["']))"""
    rf"|(?P<assigned>{_CLOSES_NAME}[ \t]{{0,40}}(?:=>|[:?+!]?={{1,3}}|\|\|=|<-|:-|:(?!:))"
    r"(?:\*\* )?[ \t]{0,40})"
    r"""|(?P<argument>["']\s?,\s{0,40}(?:default=)?(?=["'])|\((?=["']))"""
    r"""|(?P<element>"?(?: [\w:]{1,20}="[^"\n]{0,40}")?>\s{0,40}(?:<!\[CDATA\[)?)"""
    r"|(?P<spaced>(?: (?:for|of|on) [^\n:]{1,40}?(?: is|:)| is:?| was| to| {1,30}\|)?[ \t]{1,40})"
)
# An option and its value as two items of a YAML list.
_LISTED_OPTION = r"""\s*- ["']?--?[\w.-]+"""
_NEXT_ARGUMENT = r"""(?P<spaced>["']?[ \t]{0,40}\r?\n[ \t]{0,40}- (?!["']?-))"""
_QUOTED = (
    r'''"""\s*([^"]*)|\'\'\'\s*([^']*)|\\"([^"\\\n]*)|"((?:[^"\\\n]|\\.)*(?:\n[\w+/=]{4,}(?=["\r\n])\r?)*)'''
    r"|'((?:[^'\n]|'')*)|`([^`\n]*)"
)
_WORD = r"""(?:[^\s"'`&;|\\]|\\[^n"'\n])+"""
_LINE = r"\S+(?:[ \t]+[^\s#]\S*)*"
_NEXT_ITEM = r"""["'],\s{0,40}["']([^"'\n]{1,300})"""
_NESTED = r"""\r?\n( *)(- |[\w.-]+: )["']?([^\s"']*)["']?"""
_MOST_NESTED = 50
_CONNECTION = r"(?i)\b(?:host|server|uid|user id|dbname)=[\w.]"
_STARTS_LINE = r"\ufeff?[\s#;-]*(?:export |set |ENV |ARG )?"
_SETS_BY_SPACE = r"(?i)(?:^\s*|(?:\b(?:env|set|setx|setenv|define)| -g?x) |(?:login|user) \S+ )$"


def assignments(source: Source) -> Iterator[Secret]:
    if not source.hints:
        return
    name_ending = compiled(_NAME_ENDING + _VALUE_FOLLOWS * (source.syntax is Syntax.CODE))
    position = 0
    for hint in sorted(hint.end() for hint in source.hints):
        if hint > position and (ending := name_ending.match(source.text, hint)):
            position = ending.end()
            for secret in _assigned(source, ending):
                position = secret.end
                yield secret


def _assigned(source: Source, ending: re.Match[str]) -> Iterator[Secret]:
    text, end = source.text, ending.end()
    link = compiled(_LINK).match(text, end)
    if listed := compiled(_NEXT_ARGUMENT).match(text, end):
        link = listed if compiled(_LISTED_OPTION).fullmatch(source.before(end)) else link
    if not link:
        return
    backwards = compiled(r"[\w.-]*").match(text[max(end - 100, 0) : end][::-1])
    start = end - (backwards.end() if backwards else 0)
    name = text[start:end]
    # A constant such as END_TOKEN is no login, as a variable of that name is.
    is_constant = source.syntax is Syntax.CODE and name.isupper()
    if not (strength := strength_of(name.lower() if is_constant else name)):
        return
    assignment = _Assignment(source, name, source.before(start), link, strength)
    if compiled(r"[|>][+-]?\r?\n").match(text, link.end()):
        yield from assignment.block()
    elif secret := assignment.secret():
        yield secret
        yield from assignment.further_items(secret.end)
    elif strength is Strength.SURE and source.syntax is not Syntax.CODE:
        yield from assignment.nested()


class _Assignment:
    """A name that may be a secret's, and what follows it."""

    def __init__(
        self, source: Source, name: str, before: str, link: re.Match[str], strength: Strength
    ) -> None:
        self.text, self.syntax, self.file = source.text, source.syntax, source.name
        self.name, self.before, self.strength = name, before, strength
        self.link, self.how, self.position = link[0], link.lastgroup, link.end()

    def secret(self) -> Secret | None:
        if self.how == "argument" and self.link[0] != "(" and not self._is_first_argument():
            return None
        if self.link.rstrip().endswith(("=", ":")) and (
            wrapped := compiled(r"""\r?\n[ \t]+(?=["'][^\n:]*(?:\n|$)|[^\s:]+\r?\n)""").match(
                self.text, self.position, self.position + _JUDGED
            )
        ):
            self.position, self.strength = wrapped.end(), min(self.strength, Strength.LIKELY)
        opening = compiled(_STRING_START).match(self.text, self.position)
        if opening and self.how != "element":
            start = opening.end() - 1 - opening[0].endswith('\\"')
            if opening[0].rstrip("\"'`\\ \n").endswith(("(", "[")):
                self.how = "argument"
                if not compiled(_WRAPS_A_STRING).match(opening[0]):
                    self.strength = Strength.POSSIBLE
            return self._read(_QUOTED, start, is_quoted=True)
        return self._read(self._bare_pattern(), self.position, is_quoted=False)

    def block(self) -> Iterator[Secret]:
        """The lines of a YAML block scalar."""
        position = self.text.index("\n", self.position)
        indent = len(self.before) + 1
        while line := compiled(r"\s*?\n([ \t]+)(\S[^\r\n]*)").match(self.text, position):
            if len(line[1]) < indent:
                return
            position = line.end()
            if self._is_secret(line[2][:_JUDGED], is_quoted=True) and "-----" not in line[2]:
                yield Secret(*line.span(2), "assignment", False)

    def further_items(self, position: int) -> Iterator[Secret]:
        """The rest of a list in brackets, whose first item was a secret."""
        if self.text.startswith("[", self.position):
            while item := compiled(_NEXT_ITEM).match(self.text, position):
                position = item.end()
                if not values.is_stand_in(item[1]):
                    yield Secret(*item.span(1), "assignment", False)

    def nested(self) -> Iterator[Secret]:
        """The values that YAML lists beneath the name, or after an option."""
        position, indent = self.position, len(self.before)
        for _ in range(_MOST_NESTED):
            line = compiled(_NESTED).match(self.text, position, position + _JUDGED)
            if not line or len(line[1]) < indent + (0 if line[2] == "- " else 1):
                return
            position = line.end()
            if values.is_strong_password(line[3]) and not values.is_stand_in(line[3]):
                yield Secret(*line.span(3), "assignment", False)

    def _read(self, pattern: str, start: int, is_quoted: bool) -> Secret | None:
        found = compiled(pattern).match(self.text, start, start + _JUDGED)
        if not found:
            return None
        value = found[found.lastindex or 0]
        if is_quoted and self._closes_a_string(found[0]):
            return None
        if value.startswith("-----BEGIN") or not self._is_secret(value, is_quoted):
            return None
        whole = compiled(pattern).match(self.text, start) or found
        is_certain = self.strength is Strength.SURE and values.is_generated(value)
        return Secret(*whole.span(whole.lastindex or 0), "assignment", is_certain)

    def _is_first_argument(self) -> bool:
        """As in `define("PASSWORD", "x")` or after an option, and not in a list of names."""
        return self.name.startswith("-") or self.before[:-1].rstrip()[-1:] in ("(", "{")

    def _closes_a_string(self, quoted: str) -> bool:
        """As in `"password=" + typed`."""
        is_open = (self.before + self.link).count(quoted[0]) % 2
        return bool(is_open) and quoted[1:2] in " ,)]+;.\r"

    def _bare_pattern(self) -> str:
        if self.how == "element" or self.link.endswith(("<string>", "<value>")):
            return r"(?:[^<\s\]]|\](?!\]>)| (?=[^\s<]))+(?=\s*</|\]\]>)"
        if self.syntax is Syntax.CODE or not compiled(_STARTS_LINE).fullmatch(self.before):
            return _WORD
        if self.link == "=" and not self.file.endswith(("env", ".properties", ".ini")):
            return _WORD if self.syntax is Syntax.COMMAND else r"\S+"
        return r"\S+" if self.how == "spaced" or self.syntax is Syntax.PROSE else _LINE

    def _is_secret(self, value: str, is_quoted: bool) -> bool:
        if len(value) < 3 or values.is_stand_in(value) or value == self.name:
            return False
        if not is_quoted and not self._may_be_bare(value):
            return False
        if self.how == "spaced" and not self._is_set_by_space(is_quoted):
            is_told = self.strength is Strength.SURE and (self.link.strip() or is_quoted)
            return values.is_password_like(value) if is_told else values.is_random(value)
        if self.strength is Strength.POSSIBLE:
            return self._is_unmistakable(value)
        if self.strength is Strength.LIKELY and self.syntax is Syntax.CODE:
            return values.is_strong_password(value) and not values.is_label(value)
        if (
            self.strength is Strength.LIKELY
            or self.how == "argument"
            or (self.syntax is Syntax.PROSE and self.link[:1] != "=")
        ):
            return values.is_password_like(value) and not values.is_label(value)
        if self.syntax is Syntax.COMMAND or (self.name.isupper() and self.link == "="):
            return self.syntax is not Syntax.CODE or not values.is_label(value)
        return len(value) > 3 and not values.is_label(value)

    def _is_unmistakable(self, value: str) -> bool:
        """For a name such as `key` or `token`, which has other meanings too."""
        last = self.name.lower()
        if self.name == "PASS" and self.link.startswith(":"):  # a test's result
            return values.is_generated(value)
        if last.endswith(("key", "keys")) and not (self.name.isupper() or last == "--key"):
            is_uuid = len(value) == 36 and value.count("-") == 4
            return len(value) >= 16 and values.is_generated(value) and not is_uuid
        if values.is_generated(value):
            return True
        is_setting = self.syntax in (Syntax.COMMAND, Syntax.CONFIG)
        if last.endswith(("pass", "pwd", "pw")) or is_setting:
            is_final = compiled(r"(?:pass|pwd?|token|key|auth|cred\w*)\d*$").search(last)
            return bool(is_final) and self.how != "argument" and values.is_password_like(value)
        return last.endswith("token") and values.is_strong_password(value)

    def _may_be_bare(self, value: str) -> bool:
        is_variable = self.name.isupper() and self.link == "=" and not self.before.strip()
        if is_variable and self.syntax is not Syntax.CODE and "(" not in value:
            return True
        if values.is_expression(value) or compiled(r"[\[{(]\s|[\[{(]+$|[&*][a-z_-]+$").match(value):
            return False
        if self.how == "spaced" and value[0] in "-<>=":
            return False
        if self.syntax is not Syntax.CODE or self.how == "element":
            return True
        # Inside a string or a comment, as in a connection string.
        is_text = self.before.count('"') % 2 or self.before.count("'") % 2
        is_comment = compiled(r"(?:^|\s)(?:#|//|--|\*) ").search(self.before)
        if is_text and self.link == "=" and compiled(_CONNECTION).search(self.before):
            return True
        return bool(is_text or is_comment or is_variable) and values.is_password_like(value)

    def _is_set_by_space(self, is_quoted: bool) -> bool:
        """As in `--password x`, `#define PASSWORD "x"` or a line of .netrc."""
        if self.link.strip() and "\n" not in self.link:
            return False
        if self.name.startswith("-"):
            return self.syntax is Syntax.COMMAND or is_quoted or self._has_password_like_word()
        if self.syntax is Syntax.COMMAND:
            is_stored = compiled(r"(?i)\b(?:set|config|login|nmcli|mysqladmin|user|role|netrc)\b")
            if is_stored.search(self.before) and "grep" not in self.before:
                return True
        if not compiled(_SETS_BY_SPACE).search(self.before[-100:]):
            return False
        ends_line = compiled(r"\S+[ \t]*(?:[\r\n]|$|account )").match(
            self.text, self.position, self.position + _JUDGED
        )
        return (
            is_quoted
            or bool(ends_line and self.syntax in (Syntax.CONFIG, Syntax.COMMAND))
            or (self._has_password_like_word())
        )

    def _has_password_like_word(self) -> bool:
        word = compiled(_WORD).match(self.text, self.position, self.position + _JUDGED)
        return bool(word and values.is_password_like(word[0]))
