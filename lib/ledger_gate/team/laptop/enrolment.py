"""Joining a team, and leaving it."""

import contextlib
import os
import re
import secrets
import shutil
import urllib.request

from msgspec.structs import replace

from ledger_gate.errors import UserError
from ledger_gate.evidence import faults, worker
from ledger_gate.evidence.preflight_log import whole_journal
from ledger_gate.loopback import is_loopback
from ledger_gate.policy.shared import team_folder
from ledger_gate.team.laptop import copies, experiment, membership, sync
from ledger_gate.team.laptop.link import Link, checked_url
from ledger_gate.team.laptop.membership import Membership, Server
from ledger_gate.team.laptop.spool import Spool
from ledger_gate.team.protocol import LEAVE_PATH, PROTOCOL, Greeting

DISCLOSURE = """\
From now on this laptop sends {url}:
  - each decision and bypass: time, session and agent ids, tool name, verdict, rule id, mode,
    task category, model, and a keyed hash of the input
  - its host name, its version, its health counts and which policy is in force
  - outcomes: whether work met its contract, and counts for the team's experiment
It never sends prompts, commands, queries, paths, code, or anything from before joining.
It takes the team's policy, routing table and personas. Your own rules can add to the team's
and cannot loosen them. `ledger-gate leave` undoes this."""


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
    """Nothing changes here unless the server accepts. Joining it again swaps the token."""
    before = membership.load()
    if before and before.server.url != server.url:
        raise UserError(f"this laptop has joined {before.server.url}. `ledger-gate leave` first.")
    looked = sync.look_at_health()
    if before:
        member = replace(before, server=server)
    else:
        spool = Spool.from_now_on(whole_journal())
        member = Membership(server=server, laptop=secrets.token_hex(16), spool=spool)
    with contextlib.closing(Link(server)) as link:
        done = sync.exchange(link, member, looked)
        with membership.lock():
            member = sync.take(done, member)
        with contextlib.suppress(UserError):  # the background process tries again
            sync.sync(link, looked)
    worker.wake_team_sync()
    return member


def leave() -> str:
    """Works without the server. Returns why that could not be told, if so."""
    if not team_folder().exists():
        raise UserError("this laptop is in no team.")
    member, trouble = None, ""
    try:
        member = membership.require()
        _say_goodbye(member)
    except UserError as error:
        trouble = str(error)
    with membership.lock():
        copies.discard()
        shutil.rmtree(team_folder())
        faults.clear(membership.FAULT)
        if member:
            experiment.stop(whole_journal(), member.experiment_id)
    return trouble


def _say_goodbye(member: Membership) -> None:
    with contextlib.closing(Link(member.server)) as link:
        sync.sync(link, sync.look_at_health())
        link.post(LEAVE_PATH, Greeting(protocol=PROTOCOL, laptop=member.laptop), bool)
