"""Joining a team, and leaving it."""

import contextlib
import os
import re
import secrets
import shutil
import time
import urllib.request

from msgspec import Struct
from msgspec.structs import replace

from ledger_gate.base import faults
from ledger_gate.base.errors import UserError
from ledger_gate.base.loopback import is_loopback
from ledger_gate.config.shared import team_folder
from ledger_gate.core import jobs
from ledger_gate.store.preflight_log import whole_journal
from ledger_gate.team.laptop import copies, experiment, membership, sync, unsent
from ledger_gate.team.laptop.link import Link, checked_url
from ledger_gate.team.laptop.membership import Membership, Server
from ledger_gate.team.laptop.spool import Spool
from ledger_gate.team.laptop.unsent import Unsent
from ledger_gate.team.protocol import OWN_LAPTOPS_PATH

DISCLOSURE = """\
From now on this laptop sends {url}:
  - each decision and bypass: time, session and agent ids, tool name, verdict, rule id, mode,
    task category, model, and a keyed hash of the input
  - its host name, version, switches and health counts, whether its hooks are wired,
    and which policy is in force
  - outcomes: whether work met its contract, and counts for the team's experiment
It never sends prompts, commands, queries, paths, code, or anything from before joining.
It takes the team's policy, routing table and personas. Your own rules can add to the team's
and cannot loosen them. `ledger-gate leave` undoes this."""


class _Laptop(Struct):
    developer: str


def address_to_join(url: str) -> str:
    address, member = str(checked_url(url)).rstrip("/"), membership.load()
    if member and member.server.url != address:
        raise UserError(f"this laptop has joined {member.server.url}. `ledger-gate leave` first.")
    return address


def server_for(url: str, token: str, ca_file: str | None) -> Server:
    address, token = checked_url(url), token.strip().removeprefix("\ufeff")
    if not re.fullmatch(r"[!-~]{1,512}", token):
        raise UserError("that is no token. An admin makes one with `ledger-gate token create`.")
    is_direct = is_loopback(address.host) or urllib.request.proxy_bypass(address.host)
    proxy = None if is_direct else urllib.request.getproxies().get("https")
    if proxy and "://" not in proxy:
        proxy = f"http://{proxy}"
    trusted = os.path.abspath(ca_file) if ca_file and address.scheme == "https" else None
    return Server(str(address).rstrip("/"), token, trusted, proxy)


def join(server: Server) -> Membership:
    """Nothing changes here unless the server accepts.

    The same developer's new token takes the old one's place. Another's starts a new membership.
    """
    address_to_join(server.url)
    before = membership.load()
    with contextlib.closing(Link(server)) as link:
        if before and _developer_of(link) == before.developer:
            member, before = replace(before, server=server), None
        else:
            spool = Spool.from_now_on(whole_journal())
            laptop = secrets.token_hex(16)
            member = Membership(server=server, laptop=laptop, spool=spool, joined_at=time.time())
        done = sync.introduce(link, member)
        if before:
            _say_goodbye(before)  # in vain if its token was revoked
        with membership.lock():
            if before:
                # Only now has the last record been made that the old token could send.
                spool = _set_aside(membership.load() or before)
                member, done = replace(member, joined_at=time.time()), done._replace(spool=spool)
            member = sync.take(done, member)
        with contextlib.suppress(UserError):  # the background process tries again
            sync.sync(link)
    jobs.wake_team_sync()
    return member


def leave() -> str:
    """Works without the server. Returns why that could not be told, if so."""
    if not team_folder().exists():
        raise UserError("this laptop is in no team.")
    member = None
    try:
        member = membership.require()
        trouble = _say_goodbye(member)
    except UserError as error:
        trouble = str(error)
    with membership.lock():
        if member:
            _set_aside(membership.load() or member)
        copies.discard()
        shutil.rmtree(team_folder())
        faults.clear(membership.FAULT)
        if member:
            experiment.stop(whole_journal(), member.experiment_id)
    return trouble


def _say_goodbye(member: Membership) -> str:
    """Returns why the server could not be told, if so."""
    try:
        with contextlib.closing(Link(member.server)) as link:
            sync.sync(link)
            sync.say_goodbye(link, member.laptop)
    except UserError as error:
        return str(error)
    return ""


def _developer_of(link: Link) -> str | None:
    """Whose the token is, asked without sending anything. None if the server lists no laptop."""
    return next((each.developer for each in link.get(OWN_LAPTOPS_PATH, list[_Laptop])), None)


def _set_aside(member: Membership) -> Spool:
    """Keep an ending membership's place in the journal. Returns the spool after it."""
    database = whole_journal()
    following = Spool.from_now_on(database)
    left = Unsent(
        url=member.server.url,
        developer=member.developer,
        laptop=member.laptop,
        spool=replace(member.spool, end=following.start),
        outcomes=experiment.news(database, replace(member, outcomes_digest="")),
    )
    unsent.save(left)
    return following
