"""Working out the changes that wire a version in, or take ours out."""

import contextlib
import os
import re
import shlex
from pathlib import Path
from typing import NamedTuple

from ledger_gate.base.errors import UserError
from ledger_gate.base.files import Json, format_json
from ledger_gate.base.paths import ClientFolders, read_pins
from ledger_gate.clients.claude import wiring
from ledger_gate.clients.claude.names import LEDGER_SERVER
from ledger_gate.clients.claude.settings import parse_object, read_object, section
from ledger_gate.clients.claude.versions import Version
from ledger_gate.install.changes import Change, json_change, read_or_none
from ledger_gate.install.source import with_pins

_COMMANDS = {"ledger-gate": "", "croute": "croute"}
_MARK = b"# Written by the ledger-gate installer."
_LIKE_OUR_RULES = rf"mcp__{LEDGER_SERVER}__|Bash\(.*/ledger-gate'? query:"
_SHIM = Path(__file__).with_name("shim.sh")


class Receipt(NamedTuple):
    """What the installer has done here, so that it can undo just that."""

    versions: list[str]  # oldest first; the last is active
    rules: list[str]  # the permission rules that we added
    settings_before: str | None  # the file before the first install; None if there was none
    openclaw: str = ""  # the workspace that holds our skill


def receipt_path(client: ClientFolders) -> Path:
    return client.hooks / "ledger-gate.json"


def read_receipt(client: ClientFolders) -> Receipt:
    with contextlib.suppress(UserError, KeyError):  # a lost or damaged one is made again
        saved = read_object(receipt_path(client))
        return Receipt(*(saved[field] for field in Receipt._fields))
    if client.plugin_data:
        return Receipt([], [], None)
    before, settings = read_or_none(client.settings), read_object(client.settings)
    rules = []
    if any(wiring.is_our_hook(hook) for _, _, hook in wiring.hooks_in(settings)):
        allowed = map(str, section(settings, "permissions").get("allow", ()))
        rules = [rule for rule in allowed if re.match(_LIKE_OUR_RULES, rule)]
    return Receipt([], rules, None if before is None else os.fsdecode(before))


def install_changes(
    client: ClientFolders, receipt: Receipt, template: bytes, version: Version, repair: str
) -> list[Change]:
    """Changes that make the receipt's last version the active one. The wiring comes last."""
    home = client.hooks / receipt.versions[-1]
    if client.plugin_data:  # the client does a plugin's wiring
        return [_receipt_change(client, receipt), *_command_changes(client, home, repair)]
    wanted = wiring.wanted_settings(template, home, client, version)
    settings = json_change(
        client.settings, lambda current: wiring.with_settings(current, wanted, receipt.rules)
    )
    present = section(read_object(client.settings), "permissions").get("allow", [])
    rules = [
        rule
        for rule in wanted["permissions"]["allow"]
        if rule in receipt.rules or rule not in present
    ]
    server = wiring.wanted_server(home, version)
    return [
        _receipt_change(client, receipt._replace(rules=rules)),
        *_command_changes(client, home, repair),
        json_change(client.registry, lambda current: wiring.with_server(current, server)),
        settings,
    ]


def uninstall_changes(client: ClientFolders, receipt: Receipt) -> list[Change]:
    def without_ours(current: Json) -> Json:
        return wiring.with_settings(current, {}, receipt.rules)

    settings = json_change(client.settings, without_ours)
    original = None if receipt.settings_before is None else os.fsencode(receipt.settings_before)
    was = parse_object(original, client.settings)
    if without_ours(read_object(client.settings)) == without_ours(was) and not any(
        wiring.is_our_hook(hook) for _, _, hook in wiring.hooks_in(was)
    ):
        settings = settings._replace(after=original)  # nothing else changed: restore every byte
    commands = [
        Change(path, data, None, 0o755)
        for path, data in _commands(client)
        if _is_ours(data, client)
    ]
    return [
        settings,
        json_change(client.registry, lambda current: wiring.with_server(current, None)),
        *commands,
        _receipt_change(client, None),
    ]


def _receipt_change(client: ClientFolders, receipt: Receipt | None) -> Change:
    saved = format_json({"format": 1, **receipt._asdict()}) if receipt else None
    return Change(receipt_path(client), read_or_none(receipt_path(client)), saved)


def _command_changes(client: ClientFolders, home: Path, repair: str) -> list[Change]:
    pins = read_pins(home)  # none yet in a plan, which only names the file
    pinned = {"home": str(home), "state": str(pins.folders.state) if pins else "", "repair": repair}
    pinned["plugin"] = "yes" if client.plugin_data else ""
    changes = []
    for path, before in _commands(client):
        if before is None or _is_ours(before, client):
            shim = with_pins(_SHIM.read_bytes(), pinned | {"leading": _COMMANDS[path.name]})
            changes.append(Change(path, before, shim, 0o755))
        elif b"ledger_gate" not in before:  # else it is pip's, pipx's or another profile's
            raise UserError(f"{path} belongs to another program. Move it away, then try again.")
    return changes


def _commands(client: ClientFolders) -> list[tuple[Path, bytes | None]]:
    return [(client.bin / name, read_or_none(client.bin / name)) for name in _COMMANDS]


def _is_ours(command: bytes | None, client: ClientFolders) -> bool:
    """Whether we wrote it, for this profile or for one that is gone."""
    if command is None or _MARK not in command:
        return False
    pinned = os.fsdecode(command).partition("\nhome=")[2].partition("\n\n")[0]
    home = Path(*shlex.split(pinned)[:1])
    is_this_profile = os.path.realpath(home.parent) == os.path.realpath(client.hooks)
    if is_this_profile or not (home.parent / client.active_link.name).exists():
        return True
    return not client.plugin_data and "plugins" in home.parts  # the wired install outranks it
