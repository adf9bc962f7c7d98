"""Working out the changes that wire a version in, or take ours out."""

import os
import shlex
from pathlib import Path

from ledger_gate.base.changes import Change, read_or_none
from ledger_gate.base.errors import UserError
from ledger_gate.base.paths import TEMPLATE, UserFolders, read_pins
from ledger_gate.clients import hook_command, registry
from ledger_gate.clients.receipt import Receipt, read_receipt, receipt_change
from ledger_gate.install.source import with_pins

ALL_CLIENTS = "all"
_COMMANDS = {"ledger-gate": "", "croute": "croute"}
_MARK = b"# Written by the ledger-gate installer."
_SHIM = Path(__file__).with_name("shim.sh")


def receipt_with(user: UserFolders, clients: list[str]) -> Receipt:
    """The receipt, with these clients beside those that are wired; with neither, the default."""
    receipt = read_receipt(user)
    named = [name.strip().lower() for name in clients]
    if ALL_CLIENTS in named:
        named = [client.name for client in registry.wirable(user)] + named
    names = [*receipt.clients, *(name for name in named if name != ALL_CLIENTS)]
    names = names or [registry.DEFAULT]
    added = {
        name: receipt.clients.get(name) or registry.wiring(name, user).found() for name in names
    }
    return receipt._replace(clients=added)


def unwired_hints(user: UserFolders, wired: list[str]) -> list[str]:
    return [
        f"{client.title} is here and not wired. To wire it: --client {client.name}"
        for client in registry.wirable(user)
        if client.name not in wired and client.is_present(user)
    ]


def install_changes(
    user: UserFolders, receipt: Receipt, template: bytes, repair: str
) -> list[Change]:
    """Changes that make the receipt's last version the active one. The wiring comes last."""
    home = user.versions / receipt.versions[-1]
    changes, added = _command_changes(user, home, repair), {}
    if receipt.clients.keys() - {registry.DEFAULT}:
        changes.append(hook_command.entry_change(user, is_installed=True))
    for name, earlier in receipt.clients.items():
        wired, added[name] = registry.wiring(name, user).connect(home, template, earlier)
        changes += wired
    return [receipt_change(user, receipt._replace(clients=added)), *changes]


def rollback_changes(
    user: UserFolders, receipt: Receipt, repair: str, unwired: list[str]
) -> list[Change]:
    """The same for an earlier version, which would deny every call of a client that it lacks."""
    home = user.versions / receipt.versions[-1]
    kept, changes = {}, []
    for name, added in receipt.clients.items():
        is_known = name == registry.DEFAULT or (home / f"lib/ledger_gate/clients/{name}").is_dir()
        if is_known and name not in unwired:
            kept[name] = added
        else:
            changes += registry.wiring(name, user).disconnect(added)
    template = (home / TEMPLATE).read_bytes()
    wiring = install_changes(user, receipt._replace(clients=kept), template, repair)
    if changes and not kept.keys() - {registry.DEFAULT}:
        changes.append(hook_command.entry_change(user, is_installed=False))
    return wiring + changes


def uninstall_changes(user: UserFolders, receipt: Receipt) -> list[Change]:
    changes = []
    for name, added in receipt.clients.items():
        changes += registry.wiring(name, user).disconnect(added)
    for path, data in _commands(user):
        if _is_ours(data, user):
            changes.append(Change(path, data, None, 0o755))
    changes.append(hook_command.entry_change(user, is_installed=False))
    return [*changes, receipt_change(user, None)]


def _command_changes(user: UserFolders, home: Path, repair: str) -> list[Change]:
    pins = read_pins(home)  # none yet in a plan, which only names the file
    pinned = {"home": str(home), "state": str(pins.folders.state) if pins else "", "repair": repair}
    pinned["plugin"] = "yes" if user.plugin_data else ""
    changes = []
    for path, before in _commands(user):
        if before is None or _is_ours(before, user):
            shim = with_pins(_SHIM.read_bytes(), pinned | {"leading": _COMMANDS[path.name]})
            changes.append(Change(path, before, shim, 0o755))
        elif b"ledger_gate" not in before:  # else it is pip's, pipx's or another profile's
            raise UserError(f"{path} belongs to another program. Move it away, then try again.")
    return changes


def _commands(user: UserFolders) -> list[tuple[Path, bytes | None]]:
    return [(user.bin / name, read_or_none(user.bin / name)) for name in _COMMANDS]


def _is_ours(command: bytes | None, user: UserFolders) -> bool:
    """Whether we wrote it, for this profile or for one that is gone."""
    if command is None or _MARK not in command:
        return False
    pinned = os.fsdecode(command).partition("\nhome=")[2].partition("\n\n")[0]
    home = Path(*shlex.split(pinned)[:1])
    is_this_profile = os.path.realpath(home.parent) == os.path.realpath(user.versions)
    if is_this_profile or not (home.parent / user.active_link.name).exists():
        return True
    return not user.plugin_data and "plugins" in home.parts  # the wired install outranks it
