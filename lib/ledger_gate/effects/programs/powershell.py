"""Common forms of PowerShell and cmd.exe: statements, pipelines, groups and variables."""

import binascii
import re

from msgspec.structs import replace

from ledger_gate.effects.model import Command
from ledger_gate.effects.programs import cmdlets
from ledger_gate.effects.shell import marks
from ledger_gate.effects.shell.limits import Unclear
from ledger_gate.effects.shell.regex import run_of
from ledger_gate.effects.shell.walk import Shell

_IN_QUOTES = run_of(r'[^"`]++|`.')
_WORD = run_of(
    rf"""'[^']*+'|"{_IN_QUOTES}"|\$\{{[^}}]*+\}}|`.|[^\s;|(){{}}'",>`]++""", may_be_empty=False
)
_TOKEN = re.compile(
    r"""<#.*?(?:#>|\Z)|#[^\n]*|`\r?\n|(@'.*?(?:\n'@|\Z)|@".*?(?:\n"@|\Z)|&&|\|\||[*\d]?>>?(?:&\d)?"""
    rf"""|[;|\n(){{}}=]|[$@]\(|{_WORD}|['"])""",
    re.DOTALL,
)
_PIECE = re.compile(r"""'([^']*)'|"((?:[^"`]|`.)*)"|([^'"]+)""", re.DOTALL)
_VARIABLE = re.compile(r"`(.)|\$\{?(?:env:)?(\w+)\}?", re.IGNORECASE | re.DOTALL)
_SUBEXPRESSION = re.compile(r"(?<!`)\$\(([^()]*)\)")
_OPENERS = ("(", "$(", "@(", "{")
_DOWNLOAD = re.compile(r"(?i)\.download(?:string|data)")
_SOCKET = re.compile(r"(?i)(?:new-object +(?:-\w+ +)?|\[)(?:system\.)?net\.sockets\.")
_RUNS_TEXT = re.compile(r"(?i)\b(?:iex|invoke-expression|scriptblock|redirectstandardinput)\b")
_REDIRECTION = re.compile(r"[*\d]?>>?(?:&\d)?")
_CONSTANTS = {"TRUE": "true", "FALSE": "false", "NULL": "/dev/null", "SYSTEMROOT": "/c/Windows"}


def powershell(shell: Shell, command: Command) -> str:
    """`pwsh -Command …` and `pwsh -EncodedCommand …`."""
    for place, word in enumerate(command.arguments):
        name, rest = word.lower().lstrip("-/"), command.arguments[place + 1 :]
        if not word.startswith(("-", "/")):
            if place == 0 and not name.endswith(".ps1"):
                return follow(shell, command, " ".join(command.arguments))
        elif name and "command".startswith(name):
            return follow(shell, command, command.stdin if rest == ["-"] else " ".join(rest))
        elif name and rest and ("encodedcommand".startswith(name) or name == "ec"):
            return follow(shell, command, marks.DECODED + _decoded(rest[0]))
    return follow(shell, command, command.stdin)


def _decoded(text: str) -> str:
    try:
        return binascii.a2b_base64(text).decode("utf-16-le", "replace")
    except ValueError:
        return ""


def cmd(shell: Shell, command: Command) -> str:
    line = " ".join(word for word in command.arguments if word.lower() not in ("/c", "/k", "/d"))
    return _follow_cmd(shell, command, line)


def cmdlet(shell: Shell, command: Command) -> str:
    """Sent to a tool for another shell. Its text is read again, as bash has eaten backslashes."""
    start = command.source.find(command.program)
    return _follow_cmd(shell, command, command.source[start:] if start >= 0 else command.text)


def _follow_cmd(shell: Shell, command: Command, line: str) -> str:
    line = re.sub(r"%(\w+)%", r"$env:\1", line).replace(" & ", ";")
    line = re.sub(r"(?i) /[qf]\b", "", re.sub(r"(?i) /s\b", " -Recurse", line))
    return follow(shell, command, line)


def follow(shell: Shell, command: Command, script: str) -> str:
    shell.note_unread(command, script)
    shell.budget.spend(len(script) // 32)
    if _SOCKET.search(script) and _RUNS_TEXT.search(script):
        shell.note("execute", command, marks.FETCHED)
    return _Script(shell, command, script.replace(marks.DECODED, "")).block(command.stdin)


class _Script:
    def __init__(self, shell: Shell, command: Command, script: str) -> None:
        self.shell, self.outer, self.script = shell, command, script
        self.tokens = (found for found in _TOKEN.finditer(script) if found[1])
        self.position = 0  # the end of the last token that belongs to a statement

    def block(self, piped: str) -> str:
        """Run statements up to a closing bracket. What a group prints becomes a word."""
        words: list[str] = []
        output = variable = ""
        start = self.position
        with self.shell.budget:
            for found in self.tokens:
                self.shell.budget.spend()
                token = found[1]
                if token in (")", "}", "|", ";", "\n", "&&", "||"):
                    piped = self._statement(self._command(start, piped), words)
                    words, self.position = [], found.end()
                    if token != "|":
                        output, piped, variable = output + self._keep(variable, piped), "", ""
                    if token in ")}":
                        return output
                elif token == "=" and len(words) == 1:
                    words, variable = [], self.script[start : self.position]
                else:
                    start, self.position = start if words else found.start(), found.end()
                    words.append(self._group(piped) if token in _OPENERS else self._word(token))
            return output + self._keep(
                variable, self._statement(self._command(start, piped), words)
            )

    def _group(self, piped: str) -> str:
        if piped:
            self.shell.state.set("_", piped)
        return self.block("").strip() or marks.OUTPUT

    def _keep(self, variable: str, value: str) -> str:
        """Assign the value if there is a variable for it, and otherwise print it."""
        if variable:
            self.shell.state.set(variable.upper().lstrip("$").removeprefix("ENV:"), value.strip())
        return "" if variable else value

    def _command(self, start: int, piped: str) -> Command:
        command = replace(self.outer, stdin=piped, cwd=self.shell.state.cwd)
        if self.script is not command.source or start >= self.position:
            return command
        source, offset = self.script[start : self.position], command.start
        return replace(command, source=source, start=offset + start, end=offset + self.position)

    def _word(self, token: str) -> str:
        if token in ("'", '"'):
            raise Unclear("a quote is never closed")
        if token[:2] in ("@'", '@"'):
            return token[2:-2]
        return marks.FETCHED if _DOWNLOAD.search(token) else _PIECE.sub(self._piece, token)

    def _piece(self, piece: re.Match[str]) -> str:
        if piece[1] is not None:
            return piece[1]
        text = piece[2] or piece[3] or ""
        text = _SUBEXPRESSION.sub(lambda found: follow(self.shell, self.outer, found[1]), text)
        return _VARIABLE.sub(lambda found: found[1] or self._variable(found[2].upper()), text)

    def _variable(self, name: str) -> str:
        value = _CONSTANTS.get(name) or self.shell.state.get(name)
        self.shell.budget.spend(characters=len(value))
        return value

    def _statement(self, command: Command, words: list[str]) -> str:
        if words[:1] in (["&"], ["."]) and marks.FETCHED in "".join(words[1:2]):
            self.shell.note("execute", command, marks.FETCHED)
        arguments, targets = [], []
        rest = iter(words[words[:1] in (["&"], ["."]) :])
        for word in rest:
            if not _REDIRECTION.fullmatch(word):
                arguments.append(word)
            elif "&" not in word:
                targets.append(next(rest, ""))
        output = self._run(command, arguments)
        for target in targets:
            self.shell.write(command, cmdlets.posix_path(target), output)
        return output

    def _run(self, command: Command, words: list[str]) -> str:
        if not words or not marks.is_known(words[0]):
            return "".join(words) or command.stdin
        is_value = len(words) == 1 and command.source.startswith(("'", '"', "$", "@"))
        if is_value or (len(words) == 1 and " " in words[0]):
            return words[0]
        if words[0].lower() == "[scriptblock]::create":
            return follow(self.shell, command, " ".join(words[1:]))
        if "-whatif" in map(str.lower, words):
            return ""
        if (script := cmdlets.script_of(words, command.stdin)) is not None:
            return follow(self.shell, replace(command, stdin=""), script)
        return cmdlets.run(self.shell, command, words)
