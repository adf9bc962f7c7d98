"""Programs that fetch from the network or send to it."""

import os
import re

from ledger_gate.effects.model import Command
from ledger_gate.effects.programs.databases import query
from ledger_gate.effects.shell import marks
from ledger_gate.effects.shell.effects import STDOUT
from ledger_gate.effects.shell.walk import Shell

_FORM_FILES = re.compile(r'[^=]*=[@<]"?([^;"]*)')
_NAMED_FILE = re.compile(r"[\w.-]*(?::?=)?@(.+)")
_LOGIN = re.compile(r"(?i)[^?]*(?:api|@)|.*[?&](?:\w*api_?key|access_token|private_token|appid)=")
_DATA_STORE_PORTS = frozenset({"6379", "11211"})  # Redis and memcached speak plain text
_SOCAT_ADDRESS = re.compile(r"(\w[\w-]*):([^,]*)")


def curl(shell: Shell, command: Command) -> str:
    urls = command.operands + command.values("--url")
    bodies = command.values("--data", "--data-binary", "--json", "--data-urlencode", "--form")
    paths = command.values("--upload-file")
    for body in bodies + command.values("--header"):
        if found := _FORM_FILES.match(body) or _NAMED_FILE.fullmatch(body):
            paths += found[1].split(",")
    paths += [url.removeprefix("file://") for url in urls if url.startswith("file://")]
    sent = bodies + command.values("--data-raw") + [shell.read(command, path) for path in paths]
    _send(shell, command, sent, urls)
    names = command.values("--output")
    names += [_file_name(url) for url in urls] if command.has("--remote-name") else []
    if command.has("--remote-header-name"):
        shell.fetch_into(command, command.value("--output-dir", "."))
    return _save(shell, command, names, command.value("--output-dir"))


def wget(shell: Shell, command: Command) -> str:
    files = [shell.read(command, path) for path in command.values("--post-file", "--body-file")]
    _send(shell, command, command.values("--post-data", "--body-data") + files, command.operands)
    if command.has("--output-document"):
        return _save(shell, command, command.values("--output-document"), "")
    names = [_file_name(url) for url in command.operands]
    _save(shell, command, names, command.value("--directory-prefix"))
    return marks.FETCHED  # it prints nothing, but `wget URL | sh` means to run the download


def http(shell: Shell, command: Command) -> str:
    """HTTPie and xh."""
    urls = [word for word in command.operands if not word.isupper()][:1]
    named = (_NAMED_FILE.fullmatch(word) for word in command.operands if word not in urls)
    files = [shell.read(command, found[1]) for found in named if found]
    fields = [word for word in command.operands if word not in urls and re.match(r"\w+=", word)]
    _send(shell, command, [command.stdin, *files, *fields], urls)
    return _save(shell, command, command.values("--output"), "")


def talk(shell: Shell, command: Command) -> str:
    """A program that sends its input and its arguments, and prints the answer."""
    _send(shell, command, [command.stdin], command.own_operands[:1])
    if not _DATA_STORE_PORTS.isdisjoint(command.operands):
        query(shell, command, command.stdin)
    if command.has("--exec", "--sh-exec"):
        shell.note("execute", command, marks.FETCHED)
    return marks.FETCHED


def look_up(shell: Shell, command: Command) -> str:
    """A client that sends its arguments to its own service."""
    _send(shell, command, [], [])
    return marks.FETCHED


def resolve(shell: Shell, command: Command) -> str:
    """A name sent to a resolver can carry data."""
    _send(shell, command, command.operands, [])
    return marks.FETCHED


def put(shell: Shell, command: Command) -> str:
    """sftp and ftp, whose input names the files to send."""
    for path in re.findall(r"(?m)^m?put +(?:-\w+ +)?(\S+)", command.stdin):
        shell.read(command, path, recursive=True)
    return marks.FETCHED


def socat(shell: Shell, command: Command) -> str:
    sent = [command.stdin]
    for operand in command.operands:
        found = _SOCAT_ADDRESS.match(operand)
        kind = found[1].lower() if found else ""
        if kind in ("exec", "system", "shell"):
            shell.note("execute", command, marks.FETCHED)
        elif found and kind in ("file", "open", "gopen"):
            sent.append(shell.read(command, found[2]))
    _send(shell, command, sent, [])
    return marks.FETCHED


def _send(shell: Shell, command: Command, bodies: list[str], hosts: list[str]) -> None:
    # A token in a header, or in an API's address, is a login; a credential file there is not.
    named = (host for host in hosts if marks.is_known(host[:1]))
    bodies = bodies + [host for host in named if marks.TOKEN in host and not _LOGIN.match(host)]
    elsewhere = marks.derived("".join(command.arguments)).replace(marks.TOKEN, "")
    data = "".join(bodies) + elsewhere
    if data != marks.OUTPUT:
        shell.send(command, data, hosts)


def _file_name(url: str) -> str:
    return re.split(r"[?#]", url, maxsplit=1)[0].rpartition("/")[2] or "index.html"


def _save(shell: Shell, command: Command, names: list[str], folder: str) -> str:
    for name in names:
        shell.write(command, name if name in STDOUT else os.path.join(folder, name), marks.FETCHED)
    return marks.FETCHED if not names or not STDOUT.isdisjoint(names) else ""
