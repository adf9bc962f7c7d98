"""Short programs in Python, JavaScript, Perl, Ruby, PHP, Lua and awk.

These are scanned, not parsed: strings and comments are told from code, and calls that run a
command or touch a file are followed when their arguments are literals or simple variables.
"""

import functools
import re
from itertools import pairwise

from msgspec import Struct

from ledger_gate.effects.model import Command
from ledger_gate.effects.programs.databases import query
from ledger_gate.effects.programs.text import shown
from ledger_gate.effects.shell import marks
from ledger_gate.effects.shell.escapes import unescape
from ledger_gate.effects.shell.regex import run_of
from ledger_gate.effects.shell.walk import Shell

_CALLS = {
    "run": "system popen exec execSync execFile execFileSync spawn spawnSync shell_exec passthru"
    " proc_open execute execv execvp execl execlp run call check_call check_output Popen getoutput"
    " getstatusoutput capture2 capture3 popen3 Command script create_subprocess_shell",
    "remove tree": "rmtree rm_rf rm_r remove_dir remove_entry remove_entry_secure remove_tree"
    " removedirs removeSync rimraf rimrafSync emptyDirSync",
    "remove": "remove unlink unlinkSync rm rmSync rmdir rmdirSync rm_f delete",
    "open": "open fopen openSync",
    "read": "readFile readFileSync createReadStream readTextFile readTextFileSync read readlines"
    " read_text read_bytes binread foreach file file_get_contents readfile slurp dotenv_values",
    "write": "writeFile writeFileSync appendFile appendFileSync createWriteStream writeTextFile"
    " write_text write_bytes file_put_contents write truncate",
    "copy": "copy copy2 copyfile copytree copyFile copyFileSync cpSync cp move rename renameSync",
    "download": "urlretrieve getstore",
    "permit": "chmod chmodSync chown",
    "evaluate": "eval Function runInThisContext runInNewContext instance_eval",
}
_EFFECT = {name: effect for effect, names in _CALLS.items() for name in names.split()}
# Everyday method names count only when they are called on one of these.
_COMMON = frozenset({"run", "call", "remove", "delete", "read", "write", "copy", "move", "rename"})
_OWNERS = frozenset({"os", "subprocess", "sp", "shutil", "File", "IO", "FileUtils", "Deno", "Bun"})
_PATH_METHODS = frozenset({"read_text", "read_bytes", "write_text", "write_bytes", "unlink"})
_HOME = frozenset({"homedir", "home", "HOME"})
_HERE = frozenset({"cwd", "getcwd", "pwd"})


def _up_to(ends: str) -> str:
    """A pattern for the text before the first of `ends` that no backslash escapes."""
    return run_of(rf"[^{ends}\\]++|\\.")


def _triple_quoted(quote: str) -> str:
    inside = run_of(rf"[^{quote}\\]++|\\.|{quote}(?!{quote * 2})")
    return f"{quote * 3}{inside}{quote}{{0,3}}"


# A literal that is never closed still matches, or the search would start again at each quote.
_STRING = "|".join(f"{quote}{_up_to(quote)}{quote}?" for quote in "'\"`")
_ONE_LINE_STRING = "|".join(quote + _up_to(quote + "\n") + f"{quote}?" for quote in "'\"")
_LITERALS = {
    "python": "|".join((_triple_quoted("'"), _triple_quoted('"'), _ONE_LINE_STRING)),
    "node": _ONE_LINE_STRING,
    "perl": rf"\bs/{_up_to('/')}/{_up_to('/')}/(?!\w*e)"
    r"|q[qx]?(?:\([^)]*+\)?|\{[^}]*+\}?|/[^/]*+/?)",
    "ruby": r"%[qQx]?(?:\([^)]*+\)?|\{[^}]*+\}?|\[[^\]]*+\]?)",
    "awk": r"(?<![^~(,{};&|!\n]) ?/" + _up_to("/\n") + "/?",
}
_FETCHES = frozenset({"urlopen", "requests", "httpx", "fetch", "https", "HTTP", "LWP", "URI"})
_DECODES = frozenset({"b64decode", "atob", "base64_decode", "decode64", "decode_base64", "fromhex"})
_SOCKETS = frozenset({"socket", "Socket", "fsockopen", "TCPSocket", "net"})
_SHELL_PATH = re.compile(r"""["'](?:/usr)?(?:/bin/)?(?:ba|z|da)?sh(?: (?:-i|<&)[^"']*)?["']""")
_PLACEHOLDER = re.compile(r"[$#]?\{([^{}]*)\}")
_POSTS = frozenset({"post", "put", "POST", "body", "data"})
_ALL_VARIABLES = re.compile(
    r"(?:(?:print|dict|str|log|stringify|dumps)\(|(?:data|json)=)"
    r"(?:os\.environ|process\.env|(?:dotenv\.)?dotenv_values\(\))\)"
)
_PRINTED_VARIABLE = re.compile(
    r"(?:print|log|puts)[( ](?:os\.(?:environ(?:\.get)?|getenv)|process\.env|\$?ENV)"
    r"""[.(\[{]["']?(\w+)["']?[)\]}]?(?:\)|;|$)"""
)
_EMPTIES = frozenset({"flushall", "flushdb", "dropDatabase", "drop_database", "drop_all"})
_IMPORT_AS = r"import (os|shutil|subprocess) as (\w+)"
_IMPORT_FROM = r"from (os|shutil|subprocess) import \(?([\w, ]+)"
_MAX_ARGUMENT_TOKENS = 64
_SHORT = 80  # tokens; a longer script that drops a table has nearly always made it too


@functools.cache
def _tokens(language: str) -> re.Pattern[str]:
    comment = r"//[^\n]*|/\*.*?(?:\*/|\Z)" if language in ("node", "php") else r"(?<!\$)#[^\n]*"
    quoted = _LITERALS.get(language, _STRING)
    return re.compile(rf"{comment}|({quoted}|{_STRING}|\w+|[()\[\],;=+|<>\n])", re.DOTALL)


def follow(shell: Shell, command: Command, language: str, code: str) -> str:
    """Record what the program would do, and return what it would print."""
    shell.note_unread(command, code[:4])  # further in, a download is only data
    shell.budget.spend(len(code) // 64)
    tokens = [token for token in _tokens(language).findall(code) if token]
    is_short = len(tokens) < _SHORT
    tokens = _with_full_names(tokens, code) if language == "python" else tokens
    words = set(tokens)
    scan = _Scan(shell, command, language, tokens, "subprocess" in words or "child_process" in code)
    if language != "python" or not words.isdisjoint(_EFFECT):
        scan.run()
    has_socket = not words.isdisjoint(_SOCKETS) or "require('net')" in code or "/inet/" in code
    if has_socket and ("dup2" in words or _SHELL_PATH.search(code) or (is_short and scan.relays)):
        shell.note("execute", command, marks.FETCHED)
    if is_short:
        _follow_library_calls(shell, command, tokens, code)
    scan.output += _variables(shell, command, code)
    if scan.output and not words.isdisjoint(_FETCHES) and not words.isdisjoint(_POSTS):
        shell.send(command, scan.output.replace(marks.SECRET, marks.PRIVATE), [])
    if scan.evaluates:
        origin = command.stdin + scan.output + marks.FETCHED * (not words.isdisjoint(_FETCHES))
        origin += marks.DECODED * (not words.isdisjoint(_DECODES) or "'base64'" in words)
        shell.note_unread(command, origin)
    return marks.derived(command.stdin + scan.output)


def _with_full_names(tokens: list[str], code: str) -> list[str]:
    """After `from os import remove as drop`, a call of `drop` is one of `os.remove`."""
    names = {alias: [module] for module, alias in re.findall(_IMPORT_AS, code)}
    for module, listed in re.findall(_IMPORT_FROM, code):
        for name, alias in re.findall(r"(\w+)(?: as (\w+))?", listed):
            names[alias or name] = [module, name]
    full = [word for token in tokens for word in names.get(token, [token])]
    # Any string has a `replace` too, so only this one is a move.
    return ["rename" if pair == ("os", "replace") else pair[1] for pair in pairwise(["", *full])]


def _follow_library_calls(shell: Shell, command: Command, tokens: list[str], code: str) -> None:
    """Database drivers and the AWS library, in a program too short to do much else."""
    if not _EMPTIES.isdisjoint(tokens):
        query(shell, command, code)
    for name, bracket, argument in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if name == "execute" and _is_string(argument) and ":memory:" not in code:
            query(shell, command, argument.strip(argument[0]))
        elif bracket == "(" and "_" in name and "boto3" in tokens:
            shell.start(command, ["aws", "service", name.replace("_", "-")])


def _variables(shell: Shell, command: Command, code: str) -> str:
    """Note the environment variables that it prints, and mark its output if it takes them all."""
    printed = f"log({code})" if command.has("--print") else code
    values = "".join(map(shell.state.get, _PRINTED_VARIABLE.findall(printed)))
    if _ALL_VARIABLES.search(code):
        values += marks.PRIVATE + marks.TOKEN * ("dotenv" in code)
    return shown(shell, command, values)


class _Scan(Struct):
    shell: Shell
    command: Command
    language: str
    tokens: list[str]
    starts_programs: bool  # it imports a module for that
    assigned: dict[str, int] = {}
    evaluates: bool = False  # it runs text that is not in the program
    relays: bool = False  # it starts a command that is not in the program
    output: str = ""

    def run(self) -> None:
        tokens = self.tokens
        for place, token in enumerate(tokens):
            if token == "=":
                self.assigned[tokens[place - 1]] = place + 1
            elif token == "source" and self.language == "rscript":
                self.evaluates = True
                self.output += marks.FETCHED * ("://" in "".join(tokens[place : place + 3]))
            elif token in _EFFECT:
                self._call(place)
            elif token.startswith(("`", "qx", "%x")) and _is_string(token):
                if self.language != "node" or tokens[place - 1] in ("Bun", "await"):
                    self._run([self._literal(token)])
            elif self.language == "awk" and token in "|<>":
                self._awk_redirection(place)

    def _call(self, place: int) -> None:
        name = self.tokens[place]
        owner = self.tokens[place - 1] if place else ""
        is_called = self.tokens[place + 1 : place + 2] == ["("]
        if not is_called and self.language in ("python", "node", "awk", "php"):
            self.evaluates |= name == "eval"
            return
        if self._is_namesake(name) or owner == "platform":
            return
        arguments = self._arguments(place + 1 + is_called)
        if owner == ")" and self.language == "python" and (path := self._receiver(place)):
            arguments = [path, *arguments]
        elif name in _PATH_METHODS and self.language == "python" and owner in self.assigned:
            arguments = self._values([owner])[:1]
        elif (
            name in _COMMON
            and owner not in _OWNERS
            and not (self.starts_programs and name in ("run", "call"))
        ):
            return
        self.shell.budget.spend(8)
        self._perform(name, arguments or [marks.OUTPUT], place)

    def _is_namesake(self, name: str) -> bool:
        """A cursor's `execute` and a regular expression's `exec` start no program."""
        if name == "exec" and self.language == "node":
            return not self.starts_programs
        return name == "execute" and self.language != "lua"

    def _perform(self, name: str, arguments: list[str], place: int) -> None:
        effect, first = _EFFECT[name], arguments[0]
        if effect == "evaluate" or (name == "exec" and self.language == "python"):
            self.evaluates |= self.tokens[place + 1 : place + 3] != ["(", ")"]
            with self.shell.budget:
                follow(self.shell, self.command, self.language, first)
        elif effect == "run":
            self.relays |= first == marks.OUTPUT
            self.evaluates |= not _DECODES.isdisjoint(self.tokens[place : place + 6])
            self.evaluates |= not _FETCHES.isdisjoint(self.tokens[place + 2 : place + 3])
            self.evaluates |= first == marks.OUTPUT and marks.FETCHED in self.command.stdin
            self._run(arguments)
        elif first != marks.OUTPUT or self.language == "perl":
            ahead = self.tokens[place : place + _MAX_ARGUMENT_TOKENS]
            self._on_file(effect, arguments, effect == "remove tree" or "recursive" in ahead)

    def _on_file(self, effect: str, arguments: list[str], recursive: bool) -> None:
        shell, command = self.shell, self.command
        if effect == "open" and self.language == "perl":
            mode, path = re.findall(r"(?s)([<>+]*) *(.*)", "".join(arguments[1:]))[0]
            arguments = [path, "w" if ">" in mode else "r"]
        path, mode = [*arguments, ""][:2]
        if effect.startswith("remove"):
            # Folders that a script makes and clears under names of its own are its business.
            if marks.is_known(path):
                shell.touch("delete", command, path, recursive)
        elif effect == "download" or (effect == "read" and path.startswith("http")):
            self.output += marks.FETCHED
            shell.write(command, mode if effect == "download" else "", marks.FETCHED)
        elif effect == "permit":
            shell.touch("permit", command, path)
        elif effect == "write" or (effect == "open" and re.fullmatch(r"[rbt]*[wax+][bt+]*", mode)):
            is_edit = "append" in command.source or (effect == "open" and "w" not in mode)
            shell.write(command, path, is_edit=is_edit)
        else:
            self.output += shell.read(command, path)
            shell.write(command, mode if effect == "copy" else "")

    def _run(self, arguments: list[str]) -> None:
        shell, command = self.shell, self.command
        if " " in arguments[0].strip():
            self.output += shell.spawn(command, arguments[0])
        elif marks.is_known(arguments[0]):
            words = [word for word in arguments if word != marks.OUTPUT]
            self.output += shell.start(command, words[words[1:2] == words[:1] :])

    def _awk_redirection(self, place: int) -> None:
        before, operator, after = [*self.tokens[place - 1 : place + 2], "", "", ""][:3]
        if operator == "|" and after == "getline" and _is_string(before):
            self._run([self._literal(before)])
        elif _is_string(after) and operator == "|" and before != "|":
            printed = self._literal(before) if _is_string(before) else marks.OUTPUT
            self.command.stdin, earlier = printed + self.command.stdin, self.command.stdin
            self._run([self._literal(after)])
            self.command.stdin = earlier
        elif _is_string(after) and operator != "|":
            self._on_file("read" if operator == "<" else "write", [self._literal(after)], False)

    def _receiver(self, place: int) -> str:
        """The path in `Path(…).method()`."""
        for start in range(place - 2, max(place - 16, -1), -1):
            if self.tokens[start] == "Path":
                return self._value(self.tokens[start:place])
            if self.tokens[start] in ("\n", ";", "open"):
                break
        return ""

    def _arguments(self, start: int) -> list[str]:
        """The values up to the end of a call or statement, with lists flattened."""
        groups: list[list[str]] = [[]]
        depth = 0
        for token in self.tokens[start : start + _MAX_ARGUMENT_TOKENS]:
            depth += (token == "(") - (token == ")")
            if depth < 0 or token == ";" or (token == "\n" and self.tokens[start - 1] != "("):
                break
            if token == "," and depth == 0:
                groups.append([])
            elif token != "\n":
                groups[-1].append(token)
        return [value for group in groups if group for value in self._values(group)]

    def _values(self, group: list[str]) -> list[str]:
        if len(group) == 1 and (start := self.assigned.pop(group[0], None)):
            values = self._arguments(start)
            self.assigned[group[0]] = start
            return values or [marks.OUTPUT]
        return [self._value(group)]

    def _value(self, group: list[str]) -> str:
        """One expression: its literals in order, joined as text or else as a path."""
        if "=" in group and group[0] not in ("mode", "args", "path", "file"):
            return marks.OUTPUT
        pieces = []
        for place, token in enumerate(group):
            if place > 1 and group[place - 2] in ("require", "__import__"):
                continue
            if token.strip("'\"") in _HOME and (token in _HOME or place):
                pieces.append(self.shell.state.home)
            elif _is_string(token):
                text = self._literal(token)
                is_template = group[place - 1 : place] == ["f"] or token[0] == "`"
                pieces.append(_PLACEHOLDER.sub(marks.OUTPUT, text) if is_template else text)
            elif token in _HERE:
                pieces.append(self.command.cwd)
            elif token.isdigit() and self.language == "awk":
                pieces.append(marks.OUTPUT)
            elif _is_variable(group, place):
                pieces.append(self._values([token])[0] if len(group) > 1 else marks.OUTPUT)
        is_text = "+" in group or any(piece.endswith(" ") for piece in pieces)
        return ("" if is_text else "/").join(pieces) or marks.OUTPUT

    def _literal(self, token: str) -> str:
        if token[0] in "q%":
            return token.lstrip("%qQx")[1:-1]
        width = 3 if token[:3] in ("'''", '"""') and len(token) > 5 else 1
        return unescape(token[width:-width])


def _is_string(token: str) -> bool:
    return len(token) > 1 and (token[0] in "'\"`" or (token[0] in "q%" and token[-1] in ")}]/"))


def _is_variable(group: list[str], place: int) -> bool:
    """A name that stands for itself: no function, module or prefix of a string."""
    following = group[place + 1 : place + 2] or [")"]
    return bool(re.match(r"[A-Za-z_]", group[place])) and following[0] in (")", ",", "+", "]")
