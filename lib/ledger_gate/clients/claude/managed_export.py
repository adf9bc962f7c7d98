"""Our rules and hooks as Claude Code's managed settings."""

import json
import re
from pathlib import Path

from ledger_gate.base.files import Json, read_object, section
from ledger_gate.base.paths import CODE_ROOT, SHIPPED, TEMPLATE, UserFolders, folders
from ledger_gate.clients.claude.settings import settings_file
from ledger_gate.clients.claude.wiring import hooks_in, wanted_settings
from ledger_gate.clients.restrictions import NoEquivalent, Restriction

# The client splits a command at operators and has no way to escape its own wildcard.
_NOT_LITERAL = re.compile(r"[*()|&;\n\\]")
_NOT_IN_A_PATH = re.compile(r"[(){}\n\\]")
_SHELLS = ("Bash", "PowerShell")
# The commonest forms of what the built-in rules stop.
_BACKSTOPS = json.loads(Path(__file__).with_name("backstops.json").read_bytes())


def entries(restriction: Restriction) -> list[str]:
    kind, text, tools = restriction
    if kind == "built-in":
        return list(_BACKSTOPS.get(text, ()))
    if kind == "tool":
        if "*" in text and not text.startswith("mcp__"):
            raise NoEquivalent("it names no concrete tool")
        return [text]
    if kind in ("path", "in-path"):
        patterns = _paths(text, anywhere=kind == "in-path")
    else:
        tools = [tool for tool in _SHELLS if tool in tools]
        patterns = _invocations(text) if kind == "runs" else _commands(text, kind == "command")
    if not tools:
        raise NoEquivalent("permission rules take no such condition for this tool")
    return [f"{tool}({pattern})" for tool in tools for pattern in patterns]


def settings(entries: dict[str, list[str]], any_user: bool, keep_own: bool) -> Json:
    """The managed switches turn off the user's own hooks and rules, so those come along."""
    wiring = _wiring(any_user)
    permissions = {"disableBypassPermissionsMode": "disable", **section(wiring, "permissions")}
    users = section(read_object(settings_file()), "permissions") if keep_own else {}
    for kind, listed in entries.items():
        own = users[kind] if isinstance(users.get(kind), list) else []
        permissions[kind] = list(dict.fromkeys(listed + [e for e in own if isinstance(e, str)]))
    return {
        "allowManagedHooksOnly": True,
        "allowManagedPermissionRulesOnly": True,
        "permissions": permissions,
        "hooks": wiring["hooks"],
    }


def _commands(text: str, whole: bool) -> list[str]:
    if _NOT_LITERAL.search(text) or not text.strip():
        raise NoEquivalent("its text holds characters that permission rules read as syntax")
    return [text] if whole else [f"{text.strip()}:*", f"*{text}*"]


def _invocations(pattern: str) -> list[str]:
    words = pattern.split()
    flags = [word for word in words if word.startswith("-")]
    start = " ".join(word for word in words if word not in flags)
    if len(flags) > 1 or _NOT_LITERAL.search(pattern) or "=" in pattern:
        raise NoEquivalent("its command pattern has no equivalent")
    if not flags:
        return [f"{start}:*"]
    return [f"{start} {flags[0]}:*", f"{start} * {flags[0]}", f"{start} * {flags[0]} *"]


def _paths(text: str, anywhere: bool) -> list[str]:
    if _NOT_IN_A_PATH.search(text) or text.startswith("@") or not text.strip("/"):
        raise NoEquivalent("its path pattern has no equivalent")
    if text.startswith("~/"):
        return [f"{text}*" if anywhere else text]
    if anywhere:
        return [f"//**/{'' if text[0] == '/' else '*'}{text.lstrip('/')}*"]
    if text.startswith("/"):
        return [f"/{text}"]
    return [f"./{text.removeprefix('./')}" if "/" in text.rstrip("/") else f"//**/{text}"]


def _wiring(any_user: bool) -> Json:
    """Our hooks and permissions. A managed file holds for every user of a machine, so with
    `any_user` the hooks call whichever install the user has in the usual place.
    """
    template = (SHIPPED / TEMPLATE).read_bytes()
    if not any_user:
        return wanted_settings(template, CODE_ROOT, folders().user)
    wiring = wanted_settings(template, UserFolders(Path()).active_link, UserFolders(Path("~")))
    # The rule for the command names it by its full path, which differs from user to user.
    wiring["permissions"]["allow"] = [r for r in wiring["permissions"]["allow"] if "~" not in r]
    for _, _, hook in hooks_in(wiring):
        hook["args"] = [word.replace('. "$0"', '. "$HOME/$0"') for word in hook["args"]]
    return wiring
