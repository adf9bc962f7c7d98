"""Our entries in the client's files: what they are, and how to add or remove only them."""

import copy
import json
import re
import shlex
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from ledger_gate.base.errors import UserError
from ledger_gate.base.files import Json, section
from ledger_gate.base.paths import PREFLIGHT, UserFolders
from ledger_gate.base.processes import ledger_command
from ledger_gate.clients import hook_command
from ledger_gate.config.tool_names import LEDGER_SERVER

_OUR_PREFLIGHT = r"/(v[0-9a-f]{12}|hooks/ledger-gate)/hooks/preflight\.sh"


def wanted_settings(template: bytes, home: Path, user: UserFolders) -> Json:
    """The template filled in. The plugin loads it as it stands, so its paths are the plugin's."""
    values = {
        "/bin/bash": hook_command.bash(),
        "${CLAUDE_PLUGIN_ROOT}/hooks/plugin.sh": str(home / PREFLIGHT),
        "@COMMAND@": shlex.quote(str(user.bin / "ledger-gate")),
    }
    filled = re.sub(
        "|".join(map(re.escape, values)),
        lambda found: json.dumps(values[found[0]])[1:-1],
        template.decode(),
    )
    settings: Json = json.loads(filled)
    return settings


def our_server(home: Path) -> Json:
    python, *arguments = ledger_command(home)
    # Without alwaysLoad every session would spend a ToolSearch before its first consult.
    return {"type": "stdio", "command": python, "args": arguments, "alwaysLoad": True}


def hooks_in(settings: Json) -> Iterator[tuple[str, Json, Json]]:
    """Each hook, with its event and its group. Anything of another shape is passed over."""
    for event, groups in section(settings, "hooks").items():
        for group in _objects(groups):
            for hook in _objects(group.get("hooks")):
                yield event, group, hook


def our_hooks(settings: Json) -> list[tuple[str, str, Json]]:
    """Each of ours, with its event and its matcher."""
    return [
        (event, str(group.get("matcher") or ""), hook)
        for event, group, hook in hooks_in(settings)
        if is_our_hook(hook)
    ]


def command_text(hook: Json) -> str:
    return f"{hook.get('command')} {hook.get('args')}"


def is_our_hook(hook: object) -> bool:
    text = command_text(hook) if isinstance(hook, dict) else ""
    return hook_command.is_ours(text) or bool(re.search(_OUR_PREFLIGHT, text))


def is_our_server(server: Json) -> bool:
    return "ledger_gate" in (server.get("args") or ())


def command_of(server: Json) -> list[str] | None:
    """What starts this server, if it is ours."""
    return [server["command"], *server["args"]] if is_our_server(server) else None


def with_settings(current: Json, wanted: Json, stale_rules: Collection[str] = ()) -> Json:
    """`current`, with our hooks replaced in place by the `wanted` ones, and our rules added."""
    settings = copy.deepcopy(current)
    events = _child(settings, "hooks", dict)
    for event in dict.fromkeys([*events, *section(wanted, "hooks")]):
        ours = section(wanted, "hooks").get(event, [])
        if ours or any(name == event for name, _, _ in our_hooks(settings)):
            events[event] = _swap_groups(_child(events, event, list, "hooks."), ours)
            _drop_if_empty(events, event)
    permissions = _child(settings, "permissions", dict)
    allowed = _child(permissions, "allow", list, "permissions.")
    rules = section(wanted, "permissions").get("allow", [])
    kept = [rule for rule in allowed if rule in rules or rule not in list(stale_rules)]
    permissions["allow"] = kept + [rule for rule in rules if rule not in kept]
    _drop_if_empty(permissions, "allow")
    _drop_if_empty(settings, "permissions")
    _drop_if_empty(settings, "hooks")
    return settings


def with_server(current: Json, wanted: Json | None) -> Json:
    """`current`, with our server set or removed. The user's own ledger of that name stays."""
    registry = copy.deepcopy(current)
    servers = _child(registry, "mcpServers", dict)
    if LEDGER_SERVER not in servers or is_our_server(section(servers, LEDGER_SERVER)):
        if wanted:
            servers[LEDGER_SERVER] = section(servers, LEDGER_SERVER) | wanted
        else:
            servers.pop(LEDGER_SERVER, None)
    _drop_if_empty(registry, "mcpServers")
    return registry


def _swap_groups(groups: list[Any], ours: list[Json]) -> list[Any]:
    kept: list[Any] = []
    place = None
    for group in groups:
        hooks = group.get("hooks") if isinstance(group, dict) else None
        if not isinstance(hooks, list) or not any(map(is_our_hook, hooks)):
            kept.append(group)
            continue
        place = len(kept) if place is None else place
        if foreign := [hook for hook in hooks if not is_our_hook(hook)]:
            kept.append(group | {"hooks": foreign})
    place = len(kept) if place is None else place
    return [*kept[:place], *ours, *kept[place:]]


def _child(parent: Json, key: str, kind: type, within: str = "") -> Any:
    child = parent.setdefault(key, kind())
    if not isinstance(child, kind):
        raise UserError(f"`{within}{key}` must be {'a list' if kind is list else 'an object'}")
    return child


def _drop_if_empty(parent: Json, key: str) -> None:
    if not parent[key]:
        del parent[key]


def _objects(value: object) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
