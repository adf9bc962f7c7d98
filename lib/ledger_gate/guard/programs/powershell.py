"""Common PowerShell and cmd.exe forms, translated into the commands that they correspond to."""

import binascii
import re
from collections.abc import Iterator

from msgspec.structs import replace

from ledger_gate.guard.actions import Command
from ledger_gate.guard.programs.manual import Parsed
from ledger_gate.guard.shell import marks
from ledger_gate.guard.shell.limits import Unclear
from ledger_gate.guard.shell.walk import Shell

_TOKEN = re.compile(
    r"""<#.*?(?:#>|\Z)|#[^\n]*|`\r?\n|(@'.*?(?:\n'@|\Z)|@".*?(?:\n"@|\Z)|&&|\|\||[*\d]?>>?(?:&\d)?"""
    r"""|[;|\n(){}=]|[$@]\(|(?:'[^']*+'|"(?:[^"`]++|`.)*+"|\$\{[^}]*+\}|`.|[^\s;|(){}'",>`]++)++|['"])""",
    re.DOTALL,
)
_PIECE = re.compile(r"""'([^']*)'|"((?:[^"`]|`.)*)"|([^'"]+)""", re.DOTALL)
_VARIABLE = re.compile(r"`(.)|\$\{?(?:env:)?(\w+)\}?", re.IGNORECASE | re.DOTALL)
_SUBEXPRESSION = re.compile(r"(?<!`)\$\(([^()]*)\)")
_DRIVE = re.compile(r"^[A-Za-z]:(?=/|$)")
_DOWNLOAD = re.compile(r"(?i)\.download(?:string|data)")
_SAME_AS = {
    "rm": "remove-item ri rm del erase rd rmdir",
    "cat": "get-content gc cat type import-csv format-hex",
    "tee": "set-content add-content ac out-file tee-object tee clear-content clc new-item ni",
    "cp": "copy-item cpi cp copy",
    "mv": "move-item mi mv move rename-item ren rni",
    "cd": "set-location sl cd chdir push-location pushd",
    "echo": "write-output write-host write echo",
    "curl": "invoke-webrequest iwr invoke-restmethod irm start-bitstransfer",
    "find": "get-childitem gci dir ls get-item gi",
    "eval": "invoke-expression iex",
    "grep": "select-string sls",
    "start": "start-process saps start",
    "pass": "where-object where ? foreach-object foreach % select-object select out-string",
}
_POSIX = {name: posix for posix, names in _SAME_AS.items() for name in names.split()}
_WITH_VALUE = (
    *("path", "literalpath", "filepath", "destination", "newname", "value", "filter", "include"),
    *("exclude", "encoding", "erroraction", "ea", "itemtype", "uri", "outfile", "infile", "body"),
    *("method", "headers", "pattern", "command", "argumentlist", "totalcount", "tail", "source"),
)
_SWITCHES = ("recurse", "force", "whatif", "raw", "append", "confirm", "file")


def powershell(shell: Shell, command: Command, parsed: Parsed) -> str:
    """`pwsh -Command …` and `pwsh -EncodedCommand …`."""
    for place, word in enumerate(command.arguments):
        name, rest = word.lower().lstrip("-/"), command.arguments[place + 1 :]
        if word[:1] not in "-/" and place == 0 and not word.lower().endswith(".ps1"):
            return follow(shell, command, " ".join(command.arguments))
        if name and word[0] in "-/" and "command".startswith(name):
            return follow(shell, command, command.stdin if rest == ["-"] else " ".join(rest))
        if (
            name
            and word[0] in "-/"
            and rest
            and ("encodedcommand".startswith(name) or name == "ec")
        ):
            return follow(shell, command, marks.DECODED + _decoded(rest[0]))
    return follow(shell, command, command.stdin)


def _decoded(text: str) -> str:
    try:
        return binascii.a2b_base64(text).decode("utf-16-le", "replace")
    except ValueError:
        return ""


def cmd(shell: Shell, command: Command, parsed: Parsed) -> str:
    line = " ".join(word for word in command.arguments if word.lower() not in ("/c", "/k", "/d"))
    return _follow_cmd(shell, command, line)


def cmdlet(shell: Shell, command: Command, parsed: Parsed) -> str:
    """Sent to a tool for another shell. Its text is read again, as bash has eaten backslashes."""
    start = command.source.find(command.program)
    return _follow_cmd(shell, command, command.source[start:] if start >= 0 else command.text)


def _follow_cmd(shell: Shell, command: Command, line: str) -> str:
    line = re.sub(r"%(\w+)%", r"$env:\1", line).replace(" & ", ";")
    return follow(
        shell, command, re.sub(r"(?i) /[qf]\b", "", re.sub(r"(?i) /s\b", " -Recurse", line))
    )


def follow(shell: Shell, command: Command, script: str) -> str:
    if marks.FETCHED in script or marks.DECODED in script:
        shell.note("execute", command, script)
    shell.budget.spend(len(script) // 32)
    tokens = (found[1] for found in _TOKEN.finditer(script.replace(marks.DECODED, "")) if found[1])
    return _Script(shell, replace(command)).block(tokens)


class _Script:
    def __init__(self, shell: Shell, command: Command) -> None:
        self.shell, self.command = shell, command

    def block(self, tokens: Iterator[str]) -> str:
        """Run statements up to a closing bracket. What a group prints becomes a word."""
        words: list[str] = []
        output, piped = "", self.command.stdin
        with self.shell.budget:
            for token in tokens:
                self.shell.budget.spend()
                if token in (")", "}"):
                    break
                if token in ("(", "$(", "@(", "{"):
                    outer, self.shell.state.variables["_"] = self.shell.state.get("_"), piped
                    words.append(self.block(tokens).strip() or marks.OUTPUT)
                    self.shell.state.variables["_"] = outer
                elif token == "|":
                    words, piped = [], self._statement(words, piped)
                elif token in (";", "\n", "&&", "||"):
                    output += self._statement(words, piped)
                    words, piped = [], ""
                elif token == "=" and len(words) == 1:
                    words = ["=", self._assigned]
                else:
                    words.append(self._word(token))
            return output + self._statement(words, piped)

    _assigned = ""

    def _word(self, token: str) -> str:
        if token in ("'", '"'):
            raise Unclear("a quote is never closed")
        if token[:2] in ("@'", '@"'):
            return token[2:-2]
        self._assigned = token.lstrip("$").removeprefix("env:")
        if _DOWNLOAD.search(token):
            return marks.FETCHED
        return _PIECE.sub(
            lambda p: p[1] if p[1] is not None else self._expanded(p[2] or p[3] or ""), token
        )

    def _expanded(self, text: str) -> str:
        def value(found: re.Match[str]) -> str:
            if found[1]:
                return found[1]
            known = {
                "TRUE": "true",
                "FALSE": "false",
                "NULL": "/dev/null",
                "SYSTEMROOT": "/c/Windows",
            }
            text = known.get(found[2].upper()) or self.shell.state.get(found[2].upper())
            self.shell.budget.spend(characters=len(text))
            return text

        text = _SUBEXPRESSION.sub(lambda found: follow(self.shell, self.command, found[1]), text)
        return _VARIABLE.sub(value, text)

    def _statement(self, words: list[str], piped: str) -> str:
        if words[:1] == ["="] and len(words) > 1:
            value = (
                words[2]
                if len(words) == 3 and "-" not in words[2]
                else self._statement(words[2:], "")
            )
            self.shell.state.set(words[1].upper(), value.strip())
            return ""
        words = words[words[:1] in (["&"], ["."]) :]
        for place, word in enumerate(words):
            if re.fullmatch(r"[*\d]?>>?(?:&\d)?", word):
                with self.shell.budget:
                    output = self._statement(
                        words[:place] + words[place + 1 + ("&" not in word) :], piped
                    )
                target = "" if "&" in word else "".join(words[place + 1 : place + 2])
                self.shell.write(self.command, self._path(target), output)
                return output
        if not words or not marks.is_known(words[0]) or (len(words) == 1 and " " in words[0]):
            return "".join(words) or piped
        self.command.stdin, self.command.cwd = piped, self.shell.state.cwd
        posix = _POSIX.get(words[0].lower())
        if posix is None:
            is_rehearsal = "-whatif" in map(str.lower, words)
            return (
                ""
                if is_rehearsal
                else self.shell.start(self.command, [_slashed(words[0]), *words[1:]])
            )
        return self._cmdlet(posix, *_parameters(words[1:]), piped)

    def _cmdlet(self, posix: str, named: dict[str, str], given: list[str], piped: str) -> str:
        first = [named[key] for key in ("path", "literalpath", "filepath") if key in named]
        paths = [self._path(path) for path in first + given]
        if "whatif" in named or posix == "pass":
            return piped
        if posix == "eval":
            return follow(
                self.shell,
                replace(self.command, stdin=""),
                " ".join([*named.values(), *given]) or piped,
            )
        if posix == "start":
            return follow(
                self.shell, self.command, " ".join([*first, *given, named.get("argumentlist", "")])
            )
        if posix == "find":
            name = named.get("filter") or named.get("include") or "*"
            depth = "**/" * ("recurse" in named)
            return "\n".join(f"{path}/{depth}{name}" for path in paths or ["."])
        recursive = ["-r"] * ("recurse" in named)
        ends = [self._path(named[key]) for key in ("destination", "newname") if key in named]
        arguments = {
            "rm": [*recursive, "--", *(paths or piped.splitlines() or [marks.OUTPUT])],
            "cp": [*recursive, "--", *paths, *ends],
            "mv": ["--", *paths, *ends],
            "tee": paths[:1],
            "echo": given,
            "grep": ["-e", "x", *paths[0 if first or "pattern" in named else 1 :]],
            "curl": self._curl_arguments(named, given),
        }.get(posix, paths)
        return self.shell.start(self.command, [posix, *arguments])

    def _curl_arguments(self, named: dict[str, str], given: list[str]) -> list[str]:
        options = {"outfile": "-o", "infile": "-T", "body": "--data-raw", "uri": "--url"}
        pairs = ((option, _slashed(named[key])) for key, option in options.items() if key in named)
        return [*given, *(word for pair in pairs for word in pair)]

    def _path(self, path: str) -> str:
        path = _DRIVE.sub("/c", _slashed(path))
        return self.shell.state.home + path[1:] if path[:2] in ("~", "~/") else path


def _slashed(path: str) -> str:
    return path.replace("\\", "/")


def _parameters(words: list[str]) -> tuple[dict[str, str], list[str]]:
    """Named parameters, which may be cut short, and positional ones."""
    named: dict[str, str] = {}
    given = []
    rest = iter(words)
    for word in rest:
        if not re.match(r"-[A-Za-z]", word):
            given.append(word)
            continue
        start, colon, value = word[1:].lower().partition(":")
        start = "recurse" if start in ("rf", "fr") else start
        name = next((name for name in (*_SWITCHES, *_WITH_VALUE) if name.startswith(start)), start)
        if name in _WITH_VALUE:
            named[name] = word.partition(":")[2] if colon else next(rest, "")
        elif value != "false":
            named[name] = ""
    return named, given
