"""What the installer has done here, so that it can undo just that."""

import contextlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ledger_gate.base.changes import Change, read_or_none
from ledger_gate.base.errors import UserError
from ledger_gate.base.files import format_json, read_object, section
from ledger_gate.base.paths import UserFolders
from ledger_gate.clients.registry import DEFAULT
from ledger_gate.clients.wiring import Added


class Addition(NamedTuple):
    """What an install changed about a version that was already installed."""

    version: str
    clients: list[str]
    earlier_settings: Sequence[str] = ()  # as flags of the install's last step
    skill: bool = False


class Receipt(NamedTuple):
    versions: list[str]  # oldest first; the last is active
    clients: dict[str, Added]
    openclaw: str = ""  # the workspace that holds our skill
    additions: tuple[Addition, ...] = ()  # oldest first


def receipt_path(user: UserFolders) -> Path:
    return user.versions / "ledger-gate.json"


def read_receipt(user: UserFolders) -> Receipt:
    with contextlib.suppress(UserError, KeyError, TypeError):  # a damaged one is made again
        saved = read_object(receipt_path(user))
        entries = section(saved, "clients") | ({DEFAULT: saved} if "rules" in saved else {})
        clients = {
            name: Added(entry["rules"], entry["settings_before"]) for name, entry in entries.items()
        }
        additions = tuple(Addition(*each) for each in saved.get("additions", ()))
        return Receipt(saved["versions"], clients, saved["openclaw"], additions)
    return Receipt([], {})


def receipt_change(user: UserFolders, receipt: Receipt | None) -> Change:
    saved = None
    if receipt:
        # The default client's entry is at the top, where 0.1.0 looks for it after a rollback.
        others = {name: added._asdict() for name, added in receipt.clients.items()}
        top = others.pop(DEFAULT, {})
        saved = format_json({"format": 1, **receipt._asdict(), "clients": others, **top})
    return Change(receipt_path(user), read_or_none(receipt_path(user)), saved)


def wired_clients(user: UserFolders) -> list[str]:
    return list(read_receipt(user).clients or [DEFAULT])
