"""Whether the gate is alive, the ledger's overlay, and the experiment."""

from msgspec import Struct

from ledger_gate.base.errors import UserError
from ledger_gate.documents import reload_documents
from ledger_gate.experiment.lifecycle import current_report
from ledger_gate.experiment.report import Report
from ledger_gate.health import status as health
from ledger_gate.web.access import Access
from ledger_gate.web.endpoint import Asked, Router
from ledger_gate.web.errors import HttpError

local, indexing = Router("/api"), Router("/api")


class Edited(Struct):
    root: str
    file: str | None = None  # the whole root is compared, whichever file changed


class Refreshing(Struct):
    root: str


@local.route("GET", "/gate-health", Access.PUBLIC)
def gate_health(_asked: Asked) -> health.PublicHealth:
    """Whether the gate is alive, with counts alone."""
    return health.health(reload_documents).public()


@local.route("GET", "/admin/gate-health")
def gate_health_in_full(_asked: Asked) -> health.Health:
    """The same, with its causes and sessions."""
    return health.health(reload_documents)


@local.route("GET", "/admin/experiment")
def experiment(_asked: Asked) -> Report | None:
    """The latest experiment's report, or null if none was ever started."""
    reload_documents()
    return current_report()


@indexing.route("POST", "/admin/overlay/refresh")
def refresh_overlay(_asked: Asked, body: Edited) -> Refreshing:
    """Have a checkout indexed again, in the background."""
    from ledger_gate.ledger import api as ledger

    if not body.root.startswith("/") or "\0" in body.root:
        raise HttpError(400, "must be an absolute path", "root")
    try:
        return Refreshing(ledger.refresh(body.root))
    except UserError as error:
        raise HttpError(400, str(error), "root") from None
