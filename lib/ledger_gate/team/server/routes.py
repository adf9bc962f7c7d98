"""A team server's routes."""

from typing import Annotated

import msgspec
from msgspec import Meta, structs

from ledger_gate import __version__
from ledger_gate.activity import search
from ledger_gate.advice import compose as composing
from ledger_gate.config import switches
from ledger_gate.experiment.lifecycle import make_plan
from ledger_gate.experiment.plan import Days
from ledger_gate.experiment.report import Report
from ledger_gate.health.status import PublicHealth
from ledger_gate.team import protocol
from ledger_gate.team.protocol import PROTOCOL, Greeting, Reply, Sync
from ledger_gate.team.server import audit, experiment, fleet, health, holds, intake, teams
from ledger_gate.team.server.mirror import Mirror
from ledger_gate.web.access import Access
from ledger_gate.web.endpoint import Asked, Body, Router, decode_body, unavailable
from ledger_gate.web.errors import HttpError
from ledger_gate.web.routes import EVERYWHERE, LOCAL, STARTING_PROCESSES, guard
from ledger_gate.web.routes.activity import Paging, Period
from ledger_gate.web.routes.advice import Composition
from ledger_gate.web.routes.switches import switching


class OfTeam(Body, frozen=True):
    team: str = ""


class Releasing(Body, frozen=True):
    names: list[str]


class Line(Body, frozen=True):
    seq: Annotated[int, Meta(ge=1, le=2**53)] = 1


class Choices(Body, frozen=True):
    min_days: Days | None = None
    sessions_per_arm: int | None = None
    margin: float | None = None


class _Protocol(msgspec.Struct):
    protocol: int


def team_routers(mirror: Mirror) -> list[Router]:
    cause = "This is a team server. Commands, queries, transcripts and files stay on each laptop."
    return [
        *EVERYWHERE,
        unavailable([*LOCAL, *STARTING_PROCESSES], cause),
        switching(holds.states, holds.edits),
        guard.exporting(for_this_machine=False),
        _for_laptops(mirror),
        _for_admins(mirror),
        _for_experiment_and_advice(),
    ]


def _for_laptops(mirror: Mirror) -> Router:
    router = Router(access=Access.DEVELOPER)

    @router.route("POST", protocol.SYNC_PATH, limit=protocol.LARGEST_REQUEST, takes=Sync)
    def sync(asked: Asked, body: bytes) -> Reply:
        """Take a laptop's report and records, and give it the team's files that it lacks."""
        _check_protocol(decode_body(body, _Protocol).protocol)
        return intake.receive(asked.database, asked.token, decode_body(body, Sync), mirror.files)

    @router.route("POST", protocol.LEAVE_PATH)
    def leave(asked: Asked, body: Greeting) -> bool:
        """Note that one of this developer's laptops has left."""
        return intake.note_leaving(asked.database, asked.token, body)

    @router.route("GET", protocol.OWN_LAPTOPS_PATH)
    def own_laptops(asked: Asked) -> list[fleet.Laptop]:
        """This developer's laptops, as the fleet view shows them."""
        return fleet.survey(asked.database, mirror.files, asked.token.developer).laptops

    @router.route("GET", "/api/team/decisions")
    def own_decisions(asked: Asked, query: Paging) -> search.Page:
        """This developer's decisions, as the server holds them."""
        if query.developer not in ("", asked.token.developer):
            raise HttpError(403, "this route gives only the token's own records", "developer")
        own = structs.replace(query, developer=asked.token.developer)
        return search.find(asked.database, own, query.limit, query.before, query.after)

    return router


def _for_admins(mirror: Mirror) -> Router:
    router = Router()

    @router.route("GET", "/api/admin/team/fleet")
    def whole_fleet(asked: Asked, query: OfTeam) -> fleet.Fleet:
        """Each laptop's health, version and policy, the worst first."""
        return fleet.survey(asked.database, mirror.files, team=query.team)

    @router.route("DELETE", "/api/admin/team/fleet/{laptop}")
    def forget(asked: Asked, laptop: str) -> bool:
        """Take a laptop off the list. One that is still enrolled returns with its next sync."""
        if not fleet.forget(asked.database, mirror.files, laptop, asked.token.developer):
            raise HttpError(404, "No laptop has that id.")
        return True

    @router.route("GET", "/api/admin/team/health")
    def health_of_team(asked: Asked, query: OfTeam) -> health.TeamHealth:
        """As /api/gate-health, for one team's laptops, with the number that are missing."""
        laptops = fleet.survey(asked.database, mirror.files, team=query.team)
        return health.with_missing(health.pooled(asked.database, query.team), laptops)

    @router.route("POST", "/api/admin/team/switches/preview")
    def preview(asked: Asked, body: Releasing) -> list[holds.Release]:
        """What no longer holding these switches on would do to the laptops. Changes nothing."""
        laptops = fleet.survey(asked.database, mirror.files).laptops
        return holds.preview_release(switches.named(body.names), laptops)

    @router.route("GET", "/api/admin/team/teams")
    def by_team(asked: Asked, query: Period) -> list[teams.Team]:
        """Activity, bypasses and contract outcomes, pooled by team."""
        laptops = fleet.survey(asked.database, mirror.files).laptops
        return teams.pool(asked.database, laptops, int(query.since))

    @router.route("GET", "/api/admin/team/audit")
    def audited(asked: Asked) -> audit.Audit:
        """Every change of policy, tokens and the experiment, and whether that record is intact."""
        return audit.verify(asked.database)

    @router.route("GET", "/api/admin/team/audit/diff")
    def difference(asked: Asked, query: Line) -> list[str]:
        """What one line of the audit changed in its file, as the lines of a unified diff."""
        return audit.difference(asked.database, query.seq)

    @router.route("GET", "/api/gate-health", Access.PUBLIC)
    def gate_health(asked: Asked) -> PublicHealth:
        """The health of the laptops that are in touch or uninstalled, as one status and counts."""
        return health.pooled(asked.database)

    return router


def _for_experiment_and_advice() -> Router:
    router = Router()

    @router.route("GET", "/api/admin/experiment")
    def pooled_report(asked: Asked, query: OfTeam) -> Report | None:
        """The report on the whole fleet's sessions, or on one team's. Null if none was started."""
        return experiment.report(asked.database, query.team)

    @router.route("POST", "/api/admin/experiment/start")
    def start(asked: Asked, body: Choices) -> Report | None:
        """Freeze one plan for every laptop."""
        experiment.start(asked.database, make_plan(**structs.asdict(body)), asked.token.developer)
        return experiment.report(asked.database)

    @router.route("POST", "/api/admin/experiment/stop")
    def stop(asked: Asked) -> Report | None:
        """End the experiment on every laptop."""
        experiment.stop(asked.database, asked.token.developer)
        return experiment.report(asked.database)

    @router.route("POST", "/api/admin/governance/compose")
    def compose(_asked: Asked, body: Composition) -> composing.Composed:
        """Wrap a task in all that the hooks would say about it, but for the ledger's pointers."""
        return composing.compose(body.task, pointers=False)

    return router


def _check_protocol(spoken: int) -> None:
    if spoken != PROTOCOL:
        behind = "this laptop" if spoken < PROTOCOL else "the server"
        raise HttpError(
            426,
            f"The laptop speaks protocol {spoken}, and the server (ledger-gate {__version__}) "
            f"speaks {PROTOCOL}. Upgrade {behind}; the records wait until then.",
        )
