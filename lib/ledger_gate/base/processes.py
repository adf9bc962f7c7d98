"""Starting our own background processes, free of the session that happened to need them."""

import os
import sys
from collections.abc import Mapping
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from ledger_gate.base.paths import PYTHON_OPTIONS, pins, python_of


def clean_environment() -> dict[str, str]:
    """Enough to find our folders and tools, with none of a session's keys or switches."""
    pinned = pins()
    places = pinned.folders
    return {
        "HOME": str(places.user.home),
        "PATH": pinned.search_path,
        "LANG": "C.UTF-8",
        "XDG_CONFIG_HOME": str(places.config.parent),
        "XDG_STATE_HOME": str(places.state.parent),
        "XDG_CACHE_HOME": str(places.cache.parent),
        **places.user.variables,
    }


def unless_process_is_unreadable() -> AbstractContextManager[None]:
    """Skips a block that asks psutil about a process which is gone or closed to us."""
    import psutil

    # On macOS psutil lets the other two escape: giampaolo/psutil#2854.
    return suppress(psutil.Error, OSError, SystemError)


def module_command(module: str, *arguments: str, python: str | Path = sys.executable) -> list[str]:
    return [str(python), *PYTHON_OPTIONS, "-m", module, *arguments]


def kill_all(*modules: str) -> None:
    """End the processes in which this very Python runs one of these modules, and their workers."""
    import psutil

    commands = [module_command(module) for module in modules]
    for process in psutil.process_iter():
        with unless_process_is_unreadable():
            words = process.cmdline()
            if any(words[: len(command)] == command for command in commands):
                for each in (process, *process.children(recursive=True)):
                    with unless_process_is_unreadable():
                        each.kill()


def ledger_command(home: Path) -> list[str]:
    """What starts the MCP server of a versioned home."""
    return module_command("ledger_gate", "mcp", python=python_of(home))


_may_detach = True


def forbid_detached() -> None:
    """For a process on scratch folders: what it started would work on the install's own."""
    global _may_detach
    _may_detach = False


def start_detached(
    module: str, *arguments: str, variables: Mapping[str, str] | None = None
) -> None:
    """Run one of our modules in its own session, holding none of the caller's pipes."""
    if not _may_detach:
        return
    import subprocess
    import threading

    process = subprocess.Popen(
        module_command(module, *arguments),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=os.sep,
        env={**clean_environment(), **(variables or {})},
        start_new_session=True,
    )
    threading.Thread(target=process.wait, daemon=True).start()  # leaves no zombie
