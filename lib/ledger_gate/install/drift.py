"""How an install has drifted from what the installer left. All of it is quick to find."""

import os
from collections.abc import Iterator
from pathlib import Path

from ledger_gate.base.errors import UserError
from ledger_gate.base.files import Json
from ledger_gate.base.paths import TEMPLATE, folders, pins
from ledger_gate.clients.claude import wiring
from ledger_gate.clients.claude.settings import read_object, section
from ledger_gate.clients.claude.versions import Version
from ledger_gate.install.hazards import Problem

_OLDEST: Version = (0,)


def repair() -> str:
    return f"Run {pins().repair}"


def changed_files() -> Iterator[Problem]:
    from ledger_gate.install.home import matches_its_name

    if not folders().client.active_link.exists():
        yield Problem("ledger-gate is not installed", repair())
    elif not matches_its_name(_active()):
        yield Problem(f"files in {_active()} are missing or were changed", repair())


def lost_hooks(version: Version | None = None) -> Iterator[Problem]:
    """Given the client's version, also hooks that were edited or that it has outgrown."""
    client = folders().client
    try:
        settings = read_object(client.settings)
        template = (_active() / TEMPLATE).read_bytes()
    except UserError as error:
        yield Problem(f"{error}. The client ignores that file's hooks", "Mend it.")
        return
    except OSError:  # changed_files names that
        return
    if client.plugin_data:
        enabled = section(settings, "enabledPlugins")
        if not any(name.startswith("ledger-gate@") and on for name, on in enabled.items()):
            yield Problem("the plugin is not enabled for this user", "Enable it with /plugin.")
        return
    wanted = _ours(wiring.wanted_settings(template, _active(), client, version or _OLDEST))
    found = _ours(settings)
    if version:
        wrong = {each[0] for each in wanted + found if wanted.count(each) != found.count(each)}
    else:
        wrong = {event for event, _ in {each[:2] for each in wanted} - {each[:2] for each in found}}
    if wrong:
        how = "missing, changed or outdated hooks" if version else "lost hooks"
        yield Problem(f"{client.settings} has {how} for {', '.join(sorted(wrong))}", repair())


def _ours(settings: Json) -> list[tuple[str, str, Json]]:
    return [
        (event, str(group.get("matcher")), hook)
        for event, group, hook in wiring.hooks_in(settings)
        if wiring.is_our_hook(hook)
    ]


def _active() -> Path:
    client = folders().client
    return client.hooks / os.readlink(client.active_link)
