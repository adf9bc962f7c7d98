"""Settings that leave hooks wired and yet dead, or run the gate twice."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ledger_gate.base.files import Json, read_object, section
from ledger_gate.base.paths import UserFolders
from ledger_gate.clients.claude.settings import SettingsFile, project_settings, servers_file
from ledger_gate.clients.claude.wiring import command_text, hooks_in, our_hooks
from ledger_gate.clients.wiring import Problem

_GATE_SCRIPT = r"(?i)(require|mark)[-_]ledger[-_]consulted"
# The client drops every hook of a file in which a value has the wrong type. These are the
# usual ones, for where it cannot be asked.
_TYPES: dict[tuple[str, ...], tuple[type, str]] = {
    ("model",): (str, "text"),
    ("env",): (dict, "an object"),
    ("disableAllHooks",): (bool, "true or false"),
    ("permissions", "deny"): (list, "a list"),
    ("permissions", "ask"): (list, "a list"),
    ("permissions", "defaultMode"): (str, "text"),
    ("permissions", "disableBypassPermissionsMode"): (str, '"disable"'),
}


def hook_killers(file: SettingsFile) -> Iterator[Problem]:
    content = file.content
    if content.get("disableAllHooks") is True:
        yield Problem(f"{file.path} sets disableAllHooks, so no hook runs", "Remove that key.")
    if file.scope == "user":
        for place, expected in _wrong_types(file):
            yield Problem(
                f"`{place}` in {file.path} is invalid, so the client ignores that file's hooks",
                f"Make it {expected}.",
            )


def hook_locks(files: Sequence[SettingsFile], is_plugin: bool) -> Iterator[Problem]:
    """Managed settings that shut out the user's hooks, and do not bring ours themselves."""
    managed = [file for file in files if file.scope == "managed"]
    if any(
        our_hooks(file.content) or (is_plugin and enables_plugin(file.content)) for file in managed
    ):
        return
    for file in managed:
        locks = {
            "allowManagedHooksOnly": file.content.get("allowManagedHooksOnly") is True,
            "strictPluginOnlyCustomization": file.is_plugin_only("hooks") and not is_plugin,
        }
        for key in filter(locks.get, locks):
            yield Problem(
                f"{file.path} sets {key}, so the user's hooks do not run",
                "Have its owner add the output of `ledger-gate policy export-managed`.",
            )


def enables_plugin(settings: Json) -> bool:
    enabled = section(settings, "enabledPlugins")
    return any(name.startswith("ledger-gate@") and on for name, on in enabled.items())


def refused_consults(file: SettingsFile, query_tool: str) -> Iterator[Problem]:
    for kind in ("deny", "ask"):
        if has_rule(file, kind, query_tool):
            what = f"permissions.{kind} in {file.path} stops {query_tool}"
            yield Problem(what, "Remove that rule.")


def has_rule(file: SettingsFile, kind: str, tool: str) -> bool:
    server = tool.rpartition("__")[0]
    return any(rule in (tool, server, f"{server}__*") for rule in file.permissions(kind))


def copies_of_the_gate(user: UserFolders, here: Path) -> Iterator[Problem]:
    """Repositories that wire a gate of their own, among those the client knows and this one."""
    known = {here, *here.parents, *map(Path, section(read_object(servers_file(user)), "projects"))}
    worktrees = {tree for folder in known for tree in folder.glob(".claude/worktrees/*")}
    homes = {user.home, user.home.resolve()}  # there it is another profile
    for folder in sorted((known | worktrees) - homes):
        for file in project_settings(folder, user):
            texts = (command_text(hook) for _, _, hook in hooks_in(file.content))
            if any(
                re.search(_GATE_SCRIPT, text) or "/hooks/preflight.sh" in text for text in texts
            ):
                yield Problem(
                    f"{file.path} holds a copy of the gate, so calls there are judged twice",
                    "Remove those hooks; the user's settings cover every repository.",
                )


def _wrong_types(file: SettingsFile) -> Iterator[tuple[str, str]]:
    for (*parents, key), (kind, expected) in _TYPES.items():
        holder = section(file.content, *parents)
        if key in holder and not isinstance(holder[key], kind):
            yield ".".join([*parents, key]), expected
    for event, _, hook in hooks_in(file.content):
        if event != "PreToolUse":
            continue
        timeout = hook.get("timeout", 1)
        if type(timeout) not in (int, float) or timeout <= 0:
            yield "hooks.PreToolUse[].timeout", "a positive number"
        if hook.get("onFailure", "block") not in ("block", "continue"):
            yield "hooks.PreToolUse[].onFailure", '"block", or remove it'
