"""What the user granted or denied to one client, and so is in no usual settings file."""

import re
from collections.abc import Iterator
from pathlib import Path

from ledger_gate.base.paths import expand_home
from ledger_gate.base.processes import unless_process_is_unreadable
from ledger_gate.clients.claude.settings import SettingsFile, parse_leniently, read_settings

_RULE = re.compile(r"[^\s,(]+(?:\([^)]*\))?")
_SETTINGS_FLAGS = ("--settings", "--managed-settings")

# A process serves one client for all its life.
_flags: list[tuple[str, str]] = []
_folder = Path()
_shell_folder = Path()


def note_client(pid: int) -> None:
    import psutil

    global _flags, _folder, _shell_folder
    with unless_process_is_unreadable():
        client = psutil.Process(pid)
        _flags = list(_values_by_flag(client.cmdline()))
        _folder = _shell_folder = Path(client.cwd())
        _shell_folder = Path(client.environ().get("PWD", _folder))


def flag_folders() -> list[str]:
    return [str(_folder / expand_home(value)) for flag, value in _flags if flag == "--add-dir"]


def flag_settings(session_folders: list[str]) -> list[SettingsFile]:
    """They are given the scope of a project's files, so they can hide paths and not add roots."""
    found = []
    inline = _folder / ".claude" / "command line"
    for flag, value in _flags:
        if flag in ("--disallowedTools", "--disallowed-tools"):
            found.append(
                SettingsFile("local", inline, {"permissions": {"deny": _RULE.findall(value)}})
            )
        elif flag in _SETTINGS_FLAGS and value.lstrip().startswith("{"):
            content = parse_leniently(value.encode(errors="replace"))
            found.append(SettingsFile("local", inline, content))
        elif flag in _SETTINGS_FLAGS:
            # The path counts from where the client started, which it leaves for a worktree.
            starts = (_folder, _shell_folder, *map(Path, session_folders))
            found += read_settings([("local", file) for file in {at / value for at in starts}])
    return found


def _values_by_flag(arguments: list[str]) -> Iterator[tuple[str, str]]:
    flag = ""
    for argument in arguments:
        if argument.startswith("-"):
            flag, _, argument = argument.partition("=")
        if argument:
            yield flag, argument
            flag = "" if flag in _SETTINGS_FLAGS else flag  # the others take a list
