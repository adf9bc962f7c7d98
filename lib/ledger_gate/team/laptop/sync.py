"""One round with the server: report, send what is waiting, and take the team's files."""

import socket
import time
from functools import cache

from msgspec.structs import replace

from ledger_gate import __version__
from ledger_gate.base import faults
from ledger_gate.base.errors import UserError
from ledger_gate.config.settings import config
from ledger_gate.config.switch_table import SWITCHES
from ledger_gate.config.switches import is_own_choice, states
from ledger_gate.documents import reload_documents
from ledger_gate.health import status as health
from ledger_gate.health.status import PublicHealth
from ledger_gate.store import history, local
from ledger_gate.store.database import Database
from ledger_gate.store.preflight_log import whole_journal
from ledger_gate.team.laptop import copies, experiment, hooks, membership, unsent
from ledger_gate.team.laptop.exchange import Exchange, send
from ledger_gate.team.laptop.link import Link, Refused
from ledger_gate.team.laptop.membership import FAULT, Membership
from ledger_gate.team.protocol import LEAVE_PATH, PROTOCOL, Greeting, Reply, Report, as_name

_MOST_FAULTS = 50


def public_health(joined_at: float) -> PublicHealth:
    reload_documents()
    return health.look(whole_journal(), not_before=joined_at).public()


def sync(link: Link) -> None:
    """Go on until nothing waits, and the server knows which files are in force."""
    health_since = cache(public_health)
    while (before := membership.load()) and before.server == link.server:
        own_health = health_since(before.joined_at)
        had, database = copies.revisions_in_force(), _journal()
        try:
            outcomes = experiment.news(database, before) if database else None
            done = send(
                link, before.laptop, _report(before, own_health), database, before.spool, outcomes
            )
        except UserError as error:
            _note_trouble(before, error)
            raise
        with membership.lock():
            if not _is_still_in_force(before):
                return
            after = take(done, before)
        has_news = copies.revisions_in_force() != had or after.refused != before.refused
        # The fleet page hides an ended membership once the present one has been heard after it.
        if not (done.has_more or has_news or _send_unsent(link, after, own_health, done.reply)):
            return


def say_goodbye(link: Link, laptop: str) -> None:
    link.post(LEAVE_PATH, Greeting(protocol=PROTOCOL, laptop=laptop), bool)


def _send_unsent(link: Link, member: Membership, own_health: PublicHealth, reply: Reply) -> bool:
    """Send what this developer left behind in earlier memberships. False if there was nothing."""
    own = [
        left
        for left in unsent.load()
        if left.belongs_to(member) and left.settled_with != reply.known_since
    ]
    if not own or (database := _journal()) is None:
        return False
    for left in own:
        report, outcomes, has_more = _report(member, own_health), left.outcomes, True
        while has_more:
            done = send(link, left.laptop, report, database, left.spool, outcomes)
            left, outcomes, has_more = replace(left, spool=done.spool), None, done.has_more
            unsent.save(left)
        say_goodbye(link, left.laptop)
        if left.spool.is_empty(database):
            unsent.forget(left)
        else:
            unsent.save(replace(left, settled_with=reply.known_since))
    return True


def introduce(link: Link, member: Membership) -> Exchange:
    """Report, but send no record and change nothing on this machine."""
    report = _report(member, public_health(member.joined_at))
    return send(link, member.laptop, report, None, member.spool)


def take(done: Exchange, member: Membership) -> Membership:
    """Put a reply into effect. The caller holds the lock."""
    reply = done.reply
    refused = copies.adopt(reply.files)
    if refused:
        cause = next(iter(refused.values()))
        faults.report(
            FAULT,
            f"{cause}. The last good copy is in force. This is ledger-gate {__version__}, and "
            f"the server has {reply.version}; upgrading may mend it",
        )
    else:
        faults.clear(FAULT)
    member = replace(
        member,
        spool=done.spool,
        developer=reply.developer,
        team=reply.team,
        server_version=reply.version,
        synced_at=time.time(),
        trouble="",
        clock_error=reply.clock_error,
        refused=list(refused),
        experiment_id=reply.experiment.id if reply.experiment else member.experiment_id,
        outcomes_digest=reply.outcomes_digest,
    )
    membership.save(member)
    if reply.experiment and (database := _journal()):
        experiment.follow(database, reply.experiment)
    return member


def _report(member: Membership, own_health: PublicHealth) -> Report:
    settings, database = config(), _journal()
    return Report(
        name=as_name(socket.gethostname()),
        version=__version__,
        governed=settings.governance.enabled,
        switches={name: state.enabled for name, state in states().items()},
        own_switches={each.name: is_own_choice(each) for each in SWITCHES},
        mode=settings.gate.mode.value,
        installed=hooks.is_installed(),
        unwired=hooks.unwired_clients(),
        clients=history.recent_clients(database) if database else [],
        health=own_health,
        faults=[as_name(fault.name) for fault in faults.active()][:_MOST_FAULTS],
        revisions=copies.revisions_in_force(),
        refused=member.refused,
    )


def _journal() -> Database | None:
    """None while it cannot be opened: an empty one would look like a journal that was reset."""
    database = whole_journal()
    return None if local.with_database(lambda opened, _: opened.is_in_memory) else database


def _is_still_in_force(member: Membership) -> bool:
    """The user may have left, or joined anew, while the server was awaited."""
    now = membership.load()
    return now is not None and (now.server, now.laptop) == (member.server, member.laptop)


def _note_trouble(member: Membership, error: UserError) -> None:
    with membership.lock():
        if _is_still_in_force(member):
            membership.save(replace(membership.require(), trouble=str(error)))
            # An outage is no fault of this machine's, and stops nobody.
            if isinstance(error, Refused):
                faults.report(FAULT, f"{error} The team's last policy stays in force")
