"""Programs that pack and unpack files."""

import os

from ledger_gate.effects.model import Command
from ledger_gate.effects.programs import files
from ledger_gate.effects.programs.manual import parse_options
from ledger_gate.effects.shell import marks
from ledger_gate.effects.shell.effects import absolute
from ledger_gate.effects.shell.walk import Shell


def tar(shell: Shell, command: Command) -> str:
    if command.arguments and not command.arguments[0].startswith("-"):
        _read_bundled_letters(command)
    archive = command.value("--file", "-")
    folder = absolute(command.value("--directory", "."), command.cwd)
    if command.has("--create", "--append", "--update"):
        return _pack(shell, command, [absolute(path, folder) for path in command.operands], archive)
    if command.has("--extract") and command.has("--directory"):
        shell.touch("write", command, f"{folder}/*")
    content = shell.known_content(command, archive) or ""
    if command.has("--extract") and marks.FETCHED in content:
        shell.fetch_into(command, folder)
    if command.has("--extract") and marks.COMMITTED in content and os.path.exists(f"{folder}/.git"):
        command.cwd, command.options["--over-work-tree"] = folder, []
    return marks.derived(content)


def _read_bundled_letters(command: Command) -> None:
    """In `tar cfz a b`, the values follow in the order of their letters."""
    letters, *rest = command.arguments
    spelled = []
    for letter in letters[:32]:
        spelled.append(f"-{letter}")
        if letter in "fCTXb" and rest:
            spelled.append(rest.pop(0))
    command.options, command.operands = {}, []
    parse_options(command, "tar", spelled + rest)


def pack(shell: Shell, command: Command) -> str:
    """zip and 7z: the archive, then its members."""
    archive, *members = command.own_operands or ["-"]
    return _pack(shell, command, members, archive)


def _pack(shell: Shell, command: Command, members: list[str], archive: str) -> str:
    packed = marks.derived("".join([shell.read(command, path, True) for path in members]))
    if command.has("--exclude", "--exclude-from", "-x"):
        packed = packed.replace(marks.PRIVATE, "")
    shell.write(command, archive, packed)
    for member in members if command.has("--remove-files", "--move") else ():
        shell.touch("delete", command, member, recursive=True)
    return packed


def compress(shell: Shell, command: Command) -> str:
    data = marks.derived(files.read_whole(shell, command))
    if command.has("--into"):
        shell.touch("write", command, f"{command.value('--into')}/*")
    if marks.FETCHED in data and command.operands:
        shell.fetch_into(command, command.value("--into", "."))
    return data
