"""The process that keeps a laptop in touch.

It outlives the daemon on purpose: dead hooks start no daemon, and that is when the team most
needs to hear from this laptop.
"""

import contextlib
import random
import time

from ledger_gate.base import faults
from ledger_gate.base.errors import UserError
from ledger_gate.base.paths import CODE_ROOT, folders
from ledger_gate.config.shared import team_folder
from ledger_gate.core import jobs
from ledger_gate.team.laptop import hooks, membership
from ledger_gate.team.laptop.link import Link, Refused
from ledger_gate.team.laptop.membership import Server
from ledger_gate.team.laptop.sync import sync
from ledger_gate.team.protocol import SYNC_SECONDS

_SECONDS_AFTER_A_REFUSAL = 60
_LOOK_SECONDS = 1


def stay_in_touch() -> None:
    """Returns once the user has left, or this version is no longer the installed one."""
    while _is_wanted():
        server = _server()
        # Laptops that start together, or wait out one outage, drift apart.
        pause = (_round(server) if server else SYNC_SECONDS) * random.uniform(0.8, 1)
        due = time.monotonic() + pause
        while time.monotonic() < due and _is_wanted() and _server() == server:
            time.sleep(_LOOK_SECONDS)
    # Removing a plugin, or the folder, runs no uninstaller that could tell the server.
    if not hooks.is_installed() and (server := _server()):
        _round(server)


def _round(server: Server) -> float:
    """Returns the seconds until the next one."""
    try:
        with contextlib.closing(Link(server)) as link:
            sync(link)
    except Refused:
        return _SECONDS_AFTER_A_REFUSAL
    except UserError:
        pass  # `team status` gives the cause
    except Exception as error:
        jobs.report_failure(error)
    return SYNC_SECONDS


def _server() -> Server | None:
    try:
        member = membership.load()
    except (UserError, OSError) as error:
        faults.report(membership.FAULT, str(error))
        return None
    return member.server if member else None


def _is_wanted() -> bool:
    return team_folder().exists() and folders().user.active_link.resolve() == CODE_ROOT
