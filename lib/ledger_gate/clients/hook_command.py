"""The commands with which a client other than Claude Code starts our hooks and our server.

A hook's command names no version, because a client may trust a hook by its exact text.
"""

import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path

from ledger_gate.base.changes import Change, read_or_none
from ledger_gate.base.paths import PREFLIGHT, UserFolders
from ledger_gate.base.processes import ledger_command
from ledger_gate.clients.wiring import Problem

BEFORE_TOOL_HOOK = "require_ledger_consulted"
# For the clients that borrow Claude Code's events: the hook, its own deadline, and the client's.
EVENTS = {
    "PreToolUse": (BEFORE_TOOL_HOOK, 20, 30),
    "PostToolUse": ("mark_ledger_consulted", 20, 30),
    "SubagentStart": ("subagent_start", 20, 30),
    "SubagentStop": ("agent_stop", 1800, 1810),
    "Stop": ("agent_stop", 1800, 1810),
    "UserPromptSubmit": ("user_prompt_submit", 10, 20),
    "SessionStart": ("session_start", 10, 20),
}
_ENTRY = "ledger-gate-hook.sh"
_DAMAGED = "ledger-gate is damaged: run install.sh --apply to repair it"


def bash() -> str:
    return shutil.which("bash", path="/bin:/usr/bin") or shutil.which("bash") or "bash"


def hook_words(user: UserFolders, client: str, hook: str, seconds: int) -> list[str]:
    """The program and its arguments."""
    script = f'. "$0"; {_if_damaged(hook)}'
    return [bash(), "--norc", "-pc", script, *_entry_words(user, client, hook, seconds)]


def sourced_line(user: UserFolders, client: str, hook: str, seconds: int) -> str:
    """For a client that starts a bash of its own for each hook, which saves starting another."""
    return f". {shlex.join(_entry_words(user, client, hook, seconds))}; {_if_damaged(hook)}"


def hook_line(user: UserFolders, client: str, hook: str, seconds: int) -> str:
    """For a client that uses the user's shell. Where that is bash, no other is started."""
    sourced = f'[ -n "$BASH_VERSION" ] && . {shlex.join(_entry_words(user, client, hook, seconds))}'
    return f"{sourced}; {shlex.join(hook_words(user, client, hook, seconds))}"


def is_ours(command: str) -> bool:
    return f"/{_ENTRY}" in command


def server_command(home: Path, client: str) -> list[str]:
    return [*ledger_command(home), "--client", client]


def entry_change(user: UserFolders, is_installed: bool) -> Change:
    """The file that those hooks run. It outlives an uninstall, for sessions that are open."""
    lines = ["# ledger-gate was uninstalled. Sessions that were open still call this.", "exit 0"]
    if is_installed:
        lines = [
            "# Written by the ledger-gate installer. Hooks start in the session's folder.",
            "# A client's own bash lacks -p, and so may have functions that hide builtins.",
            "[[ $- != *p* ]] && compgen -A function &>/dev/null && unset -f $(compgen -A function)",
            "export CLAUDE_PROJECT_DIR=$PWD",
            f". {shlex.quote(str(user.active_link / PREFLIGHT))}",
        ]
    path = user.versions / _ENTRY
    text = "\n".join([*lines, ""]).encode(errors="surrogateescape")
    before = read_or_none(path)
    return Change(path, before, text if is_installed or before else None, 0o644)


def copy_in(path: Path) -> Iterator[Problem]:
    """For a file of hooks that the client runs beside those that we wired."""
    if path.is_file() and is_ours(path.read_text("utf-8", "replace")):
        what = f"{path} holds a copy of the gate, so calls there are judged twice"
        yield Problem(what, "Remove those hooks; the installed ones cover every repository.")


def _entry_words(user: UserFolders, client: str, hook: str, seconds: int) -> list[str]:
    return [str(user.versions / _ENTRY), f"{hook}@{client}", str(seconds)]


def _if_damaged(hook: str) -> str:
    """The preflight exits, so what follows it runs only if our files are damaged."""
    return f'echo "{_DAMAGED}" >&2; exit 2' if hook == BEFORE_TOOL_HOOK else "exit 0"
