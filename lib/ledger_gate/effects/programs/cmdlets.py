"""PowerShell's cmdlets, translated into the POSIX commands that they correspond to."""

import re

from ledger_gate.effects.model import Command
from ledger_gate.effects.shell import marks
from ledger_gate.effects.shell.walk import Shell

_DRIVE = re.compile(r"^[A-Za-z]:/?")
_REGISTRY = re.compile(r"(?i)^HK(?:LM|CU):")
_STATIC_CALL = re.compile(r"\[(?:system\.)?io\.(?:file|directory)\]::")
_CURL_OPTIONS = {
    "outfile": "-o",
    "infile": "-T",
    "body": "--data-raw",
    "uri": "--url",
    "method": "-X",
}
_SAME_AS = {
    "rm": "remove-item ri rm del erase rd rmdir delete",
    "cat": "get-content gc cat type import-csv format-hex readalltext readalllines readallbytes",
    "tee": "set-content add-content ac out-file tee-object tee clear-content clc"
    " new-item ni writealltext",
    "cp": "copy-item cpi cp copy",
    "mv": "move-item mi mv move rename-item ren rni",
    "cd": "set-location sl cd chdir push-location pushd",
    "echo": "write-output write-host write echo",
    "curl": "invoke-webrequest iwr invoke-restmethod irm start-bitstransfer",
    "find": "get-childitem gci dir ls get-item gi",
    "eval": "invoke-expression iex",
    "grep": "select-string sls",
    "start": "start-process saps start",
    "pass": "where-object where ? foreach-object foreach % select-object select out-string"
    " invoke-command icm",
}
_POSIX = {name: posix for posix, names in _SAME_AS.items() for name in names.split()}
_WITH_VALUE = (
    *("path", "literalpath", "filepath", "destination", "newname", "value", "filter", "include"),
    *("exclude", "encoding", "erroraction", "ea", "itemtype", "uri", "outfile", "infile", "body"),
    *("method", "headers", "pattern", "command", "argumentlist", "totalcount", "tail", "source"),
)
_SWITCHES = ("recurse", "force", "whatif", "raw", "append", "confirm", "file")


def posix_path(path: str) -> str:
    return _REGISTRY.sub("/c/Windows/Registry", _DRIVE.sub("/c/", path.replace("\\", "/")))


def script_of(words: list[str], piped: str) -> str | None:
    """The script that Invoke-Expression or Start-Process is given."""
    if _POSIX.get(words[0].lower()) not in ("eval", "start"):
        return None
    named, given = _parameters(words[1:])
    program = [named[key] for key in ("command", "filepath") if key in named]
    return " ".join([*program, *given, named.get("argumentlist", "")]).strip() or piped


def run(shell: Shell, command: Command, words: list[str]) -> str:
    name = words[0].lower()
    posix = _POSIX.get(_STATIC_CALL.sub("", name))
    if posix is None:
        return shell.start(command, [posix_path(words[0]), *words[1:]])
    named, given = _parameters(words[1:])
    is_recursive = "recurse" in named or "directory]::" in name
    first = [named[key] for key in ("path", "literalpath", "filepath") if key in named]
    paths = [posix_path(path) for path in first + given]
    if posix == "pass":
        return command.stdin
    if posix == "find":
        pattern = "**/" * is_recursive + (named.get("filter") or named.get("include") or "*")
        return "\n".join(f"{path}/{pattern}" for path in paths or ["."])
    recursive = ["-r"] * is_recursive
    ends = [posix_path(named[key]) for key in ("destination", "newname") if key in named]
    options = [
        (option, posix_path(named[key])) for key, option in _CURL_OPTIONS.items() if key in named
    ]
    arguments = {
        "rm": [*recursive, "--", *(paths or command.stdin.splitlines() or [marks.OUTPUT])],
        "cp": [*recursive, "--", *paths, *ends],
        "mv": ["--", *paths, *ends],
        "tee": paths[:1],
        "echo": given,
        "grep": ["-e", "x", *paths[0 if first or "pattern" in named else 1 :]],
        "curl": [*given, *(word for pair in options for word in pair)],
    }
    return shell.start(command, [posix, *arguments.get(posix, paths)])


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
