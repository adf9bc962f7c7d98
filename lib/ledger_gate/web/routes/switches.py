"""Reading and setting the switches."""

from collections.abc import Callable

from ledger_gate.config import switches
from ledger_gate.config.settings import CONFIG, config
from ledger_gate.config.switch_table import SWITCHES, Switch
from ledger_gate.config.switches import Edit, State
from ledger_gate.web.endpoint import Asked, Body, Router
from ledger_gate.web.errors import HttpError
from ledger_gate.web.routes import documents


class Enabled(Body, frozen=True):
    enabled: bool


class Switching(Body, frozen=True):
    enabled: bool
    names: list[str]


def switching(
    states: Callable[[], dict[str, State]], edits: Callable[[list[Switch], bool], list[Edit]]
) -> Router:
    router = Router(documents.GOVERNANCE)

    @router.route("GET", "/enabled")
    def is_enabled(_asked: Asked) -> Enabled:
        """Whether governance is on."""
        return Enabled(config().governance.enabled)

    @router.route("POST PUT", "/enabled")
    def set_enabled(asked: Asked, body: Enabled) -> Enabled:
        """Turn every switch on or off. The next hook call follows."""
        _save(asked, edits(list(SWITCHES), body.enabled))
        return body

    @router.route("GET", "/switches")
    def switch_states(_asked: Asked) -> dict[str, State]:
        """Each switch. On a team's server, `enabled` says that the team holds it on."""
        return states()

    @router.route("POST PUT", "/switches")
    def set_switches(asked: Asked, body: Switching) -> dict[str, State]:
        """Turn the named switches on or off. The next hook call follows."""
        if not body.names:
            raise HttpError(400, "is empty; name at least one switch", "names")
        _save(asked, edits(switches.named(body.names), body.enabled))
        return states()

    return router


def _save(asked: Asked, planned: list[Edit]) -> None:
    for document, _ in planned:
        document.check_editable()
    for document, change in planned:
        if document is CONFIG:
            documents.save(asked, document, change)
        else:  # If-Match names a revision of config.json
            asked.backend.save(document, change, asked.token.developer)


local = switching(switches.states, switches.edits)
