"""Whether this laptop's hooks would run, told without waiting for an agent to work."""

from ledger_gate.base.errors import UserError
from ledger_gate.base.paths import PREFLIGHT, folders
from ledger_gate.clients import registry
from ledger_gate.clients.receipt import wired_clients


def is_installed() -> bool:
    return (folders().user.active_link / PREFLIGHT).exists()


def unwired_clients() -> list[str]:
    """Only their names: a cause quotes a path."""
    return [name for name in wired_clients(folders().user) if not _would_run(name)]


def _would_run(client: str) -> bool:
    user = folders().user
    try:
        wiring = registry.wiring(client, user)
        return not [*wiring.lost_hooks(user.active_home, False), *wiring.hook_killers(None)]
    except (UserError, OSError):
        return False
