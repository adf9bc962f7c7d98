"""The grammar of bash, by recursive descent.

The parsers on PyPI refuse or silently misread forms that agents write every day, such as a
heredoc followed by a pipe, and a guard must not guess. The tests hold this one to bash itself.
"""

import re

from ledger_gate.effects.shell.limits import Budget
from ledger_gate.effects.shell.regex import run_of
from ledger_gate.effects.shell.scanner import Scanner
from ledger_gate.effects.shell.syntax import (
    Chain,
    ForEach,
    Function,
    If,
    Negated,
    Node,
    Parameter,
    Pipeline,
    Redirect,
    Redirected,
    Sequence,
    Simple,
    Subshell,
    Word,
)

_END = r"(?=[ \t\n|&;<>()]|\Z)"
_OPENING_WORDS = "if|for|select|while|until|case|function|coproc"
_CLOSING_WORDS = "then|elif|else|fi|do|done|esac"
_OPENER = re.compile(rf"(?:{_OPENING_WORDS}|\{{|\[\[){_END}|\(")
_CLOSER = re.compile(rf"(?:{_CLOSING_WORDS}|\}}){_END}|\)|;;&?|;&|\Z")
_PREFIX = re.compile(r"(?:![ \t]*(?=[ \t(])|time(?:[ \t]+-p)?[ \t]+(?=[^-\s;&|)]))[ \t]*")
_SEPARATOR = re.compile(r";(?![;&])|&[!|]?")
_AND_OR = re.compile(r"&&|\|\|")
_PIPE = re.compile(r"\|(?!\|)&?")
_REDIRECT = re.compile(r"(\d+|\{\w+\})?(<<<|<<-|<<|<>|<&|>&|>>|>\||&>>|&>|<(?!\()|>(?!\())")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*(?:\[[^\]\s]*\])?\+?=")
# Most arguments need no quoting or expansion, and are taken several at a time.
_PLAIN_WORD = r"""[^ \t\n|&;<>()$`"'\\{~#]++(?=[ \n|;)]|\Z)"""
_PLAIN_WORDS = re.compile(rf"{_PLAIN_WORD}(?: {_PLAIN_WORD}){{0,63}}")
# Most commands are nothing else, and are taken whole.
_PLAIN_COMMAND = re.compile(
    rf"((?!(?:{_OPENING_WORDS}|{_CLOSING_WORDS}|time){_END})[\w./-]++"
    rf"(?>(?: {_PLAIN_WORD}){{0,63}})) *+(?=[\n|;)]|&&|\Z)"
)
_EMPTY_PARENTHESES = re.compile(r"\([ \t]*\)")
_DELIMITER = re.compile(run_of(r"""[^\s|&;<>()"'\\]++|'[^']*+'|"[^"]*+"|\\.""", may_be_empty=False))
_TEST_END = re.compile(rf"\]\]{_END}")
_TEST_OPERATOR = re.compile(r"&&|\|\|?|[()<>\n]")
_IN = re.compile(rf"in{_END}")
_COPROCESS_NAME = re.compile(r"\w+[ \t]+(?=[{(])")
_PATTERN_BORDER = re.compile(r"[(|]")


def parse(source: str, budget: Budget) -> Node:
    budget.spend(characters=len(source))
    if plain := _PLAIN_COMMAND.fullmatch(source):
        return _plain_command(plain, budget)
    return _Parser(source, budget).commands_until("")


def _plain_command(found: re.Match[str], budget: Budget) -> Simple:
    words: list[Word] = [*found[1].split(" ")]
    budget.spend(len(words))
    return Simple([], words, [], found[1], found.start())


class _Parser(Scanner):
    def __init__(self, source: str, budget: Budget) -> None:
        super().__init__(source, budget)
        self._open_heredocs: list[tuple[Redirect, str, bool]] = []
        self._substitutions = 0

    def commands_until(self, closer: str) -> Node:
        # A heredoc opened before a substitution starts after the line that closes it.
        outer, self._open_heredocs = self._open_heredocs, []
        self._substitutions += closer == ")"
        body, _ = self._list(closer)
        self._substitutions -= closer == ")"
        self._open_heredocs = outer + self._open_heredocs
        return body

    def _list(self, *closers: str) -> tuple[Node, str]:
        """Commands up to one of `closers`, and the one that ended them."""
        items: list[Node] = []
        with self.budget:
            self._skip_lines()
            while not (closer := self.take(_CLOSER)):
                item = self._chain()
                separator = self.take(_SEPARATOR)
                items.append(Subshell(item) if separator and separator[0] != ";" else item)
                if not (separator or self.at("\n") or _CLOSER.match(self.source, self.position)):
                    raise self._unexpected()
                self._skip_lines()
        if closer[0] not in closers:
            self.position = closer.start()
            raise self._unexpected() if closer[0] else self.error(f"`{closers[-1]}` is missing")
        return (items[0] if len(items) == 1 else Sequence(items)), closer[0]

    def _unexpected(self) -> Exception:
        found = self.source[self.position : self.position + 12].split()
        return self.error(f"`{found[0]}` is unexpected" if found else "it ends too early")

    def _skip_lines(self) -> None:
        self.skip_blanks()
        while self.at("\n"):
            self._newline()
            self.skip_blanks()

    def _newline(self) -> None:
        self.budget.spend()
        self.position += 1
        waiting, self._open_heredocs = self._open_heredocs, []
        for redirect, delimiter, is_quoted in waiting:
            body = self._heredoc_body(delimiter, strip_tabs=redirect.operator == "<<-")
            redirect.target = body if is_quoted else self.reading(body).heredoc()

    def _heredoc_body(self, delimiter: str, strip_tabs: bool) -> str:
        start = found = self.position
        endings = ("\n", "", ")") if self._substitutions else ("\n", "")
        while (found := self.source.find(delimiter, found)) >= 0:
            self.budget.spend()
            line = max(start, self.source.rfind("\n", start, found) + 1)
            indent = self.source[line:found]
            end = found + len(delimiter)
            if not (indent.strip("\t") if strip_tabs else indent) and (
                self.source[end : end + 1] in endings
            ):
                self.position = end + self.source.startswith("\n", end)
                body = self.source[start:line]
                return re.sub(r"(?m)^\t+", "", body) if strip_tabs else body
            found = self.source.find("\n", found) + 1 or len(self.source) + 1
        self.position = len(self.source)
        return self.source[start:]

    def _chain(self) -> Node:
        first = self._pipeline()
        rest = []
        while operator := self.take(_AND_OR):
            self._skip_lines()
            rest.append((operator[0], self._pipeline()))
        return Chain(first, rest) if rest else first

    def _pipeline(self) -> Node:
        is_negated = False
        while prefix := self.take(_PREFIX):
            self.budget.spend()
            is_negated ^= prefix[0].startswith("!")
        stages = [self._command()]
        while self.take(_PIPE):
            self._skip_lines()
            stages.append(self._command())
        pipeline = stages[0] if len(stages) == 1 else Pipeline(stages)
        return Negated(pipeline) if is_negated else pipeline

    def _command(self) -> Node:
        if plain := self.take(_PLAIN_COMMAND):
            return _plain_command(plain, self.budget)
        start = self.position
        opener = self.take(_OPENER)
        if not opener:
            return self._simple()
        with self.budget:
            self.skip_blanks()
            body = self._compound(opener[0], start)
        redirects = []
        self.skip_blanks()
        while redirect := self._redirect():
            redirects.append(redirect)
            self.skip_blanks()
        if not redirects:
            return body
        return Redirected(body, redirects, self.source[start : self.position].rstrip(), start)

    def _compound(self, opener: str, start: int) -> Node:
        match opener:
            case "(":
                return self._parenthesised_command(start)
            case "{":
                return self._list("}")[0]
            case "if":
                return self._if()
            case "for" | "select":
                return self._for(start)
            case "while" | "until":
                test, body = self._list("do")[0], self._list("done")[0]
                return If([(test if opener == "while" else Negated(test), body)])
            case "case":
                return self._case(start)
            case "[[":
                return self._test(start)
            case "function":
                return self._function(self._required_word())
        self.take(_COPROCESS_NAME)
        return Subshell(self._command())

    def _parenthesised_command(self, start: int) -> Node:
        self.position = start
        if arithmetic := self.arithmetic():
            return self._evaluating([(arithmetic,)], start)
        self.position += 1
        return Subshell(self._list(")")[0])

    def _evaluating(self, words: list[Word], start: int) -> Simple:
        """A test that does nothing but expand its words."""
        return Simple([], ["test", *words], [], self.source[start : self.position], start)

    def _required_word(self) -> Word:
        word = self.word()
        if word is None:
            raise self._unexpected()
        self.skip_blanks()
        return word

    def _if(self) -> Node:
        branches = []
        closer = "elif"
        while closer == "elif":
            condition = self._list("then")[0]
            body, closer = self._list("elif", "else", "fi")
            branches.append((condition, body))
        return If(branches, self._list("fi")[0] if closer == "else" else None)

    def _for(self, start: int) -> Node:
        if arithmetic := self.arithmetic():
            return Sequence([self._evaluating([(arithmetic,)], start), If([], self._loop_body())])
        name = self._required_word()
        self._skip_lines()
        items: list[Word] = [(Parameter("@", quoted=True),)]
        if self.take(_IN):
            items = []
            self.skip_blanks()
            while not self.at((";", "\n")):
                items.append(self._required_word())
        return ForEach(str(name), items, self._loop_body())

    def _loop_body(self) -> Node:
        self.skip_blanks()
        self.take(_SEPARATOR)
        self._skip_lines()
        if self.at("{"):
            return self._command()
        self._list("do")
        return self._list("done")[0]

    def _case(self, start: int) -> Node:
        words = [self._required_word()]
        self._skip_lines()
        if not self.take(_IN):
            raise self._unexpected()
        branches: list[Node] = []
        closer = ""
        while closer != "esac":
            self._skip_lines()
            if self.at("esac"):
                self._list("esac")
                break
            while not self.at(")"):
                self.take(_PATTERN_BORDER)
                self.skip_blanks()
                words.append(self._required_word())
            self.position += 1
            branch, closer = self._list(";;", ";&", ";;&", "esac")
            branches.append(If([], branch))
        return Sequence([self._evaluating(words, start), *branches])

    def _test(self, start: int) -> Node:
        words = []
        while not self.take(_TEST_END):
            if not self.at(("<(", ">(")) and self.take(_TEST_OPERATOR):
                self.budget.spend()
                if not self.at("#"):  # as in the pattern `(a|#)`, where it starts no comment
                    self.skip_blanks()
            else:
                words.append(self._required_word())
        return self._evaluating(words, start)

    def _function(self, name: Word) -> Node:
        self.take(_EMPTY_PARENTHESES)
        self._skip_lines()
        with self.budget:
            return Function(str(name), self._command())

    def _simple(self) -> Node:
        start = end = self.position
        assignments: list[Word] = []
        words: list[Word] = []
        redirects: list[Redirect] = []
        while True:
            if words and (plain := self.take(_PLAIN_WORDS)):
                words += plain[0].split(" ")
                self.budget.spend(1 + plain[0].count(" "))
            elif redirect := self._redirect():
                redirects.append(redirect)
            elif self.source[self.position : self.position + 1] in "\n|&;)":
                break
            else:
                is_assignment = not words and _ASSIGNMENT.match(self.source, self.position)
                if (word := self.word()) is None:
                    break
                (assignments if is_assignment else words).append(word)
            end = self.position
            self.skip_blanks()
        if len(words) == 1 and self.take(_EMPTY_PARENTHESES):
            return self._function(words[0])
        if end == start:
            raise self._unexpected()
        return Simple(assignments, words, redirects, self.source[start:end], start)

    def _redirect(self) -> Redirect | None:
        found = self.take(_REDIRECT)
        if not found:
            return None
        self.budget.spend()
        if found[2] in (">", ">>", "&>") and self.at("! "):  # zsh's `>|`
            self.position += 1
        self.skip_blanks()
        redirect = Redirect(found[1] or "", found[2], "")
        if redirect.operator in ("<<", "<<-"):
            if not (written := self.take(_DELIMITER)):
                raise self._unexpected()
            delimiter = re.sub(r"""['"\\]""", "", written[0])
            self._open_heredocs.append((redirect, delimiter, delimiter != written[0]))
        elif (target := self.word()) is None:
            raise self._unexpected()
        else:
            redirect.target = target
        return redirect
