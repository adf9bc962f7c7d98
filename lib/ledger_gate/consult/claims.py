"""What a repository asks of the gate: looser switches, or its own server as the ledger."""

import json
from collections.abc import Container
from functools import lru_cache
from itertools import product

from ledger_gate.base import paths
from ledger_gate.base.files import Signature, signature
from ledger_gate.base.projects import Project, find_project, repo_of
from ledger_gate.clients import registry
from ledger_gate.clients.protocol import Client
from ledger_gate.config.modes import Mode
from ledger_gate.core.events import Event
from ledger_gate.store import trust
from ledger_gate.store.trust import Claim

MODE, BYPASS = "LEDGER_GATE_MODE", "LEDGER_GATE_BYPASS"
_SWITCH, _SERVER = "gate switch", "ledger server"
_AGENT_WROTE = "an agent edited the local settings"
_LOOSENING: dict[str, Container[str]] = {MODE: set(Mode) - {Mode.HARD}, BYPASS: ("1",)}


def repository_switches(project_dir: str) -> tuple[Claim, ...]:
    """Switches that came with the project, and could loosen the gate."""
    project = find_project(project_dir)
    folders = tuple(dict.fromkeys((project_dir, *(project[:2] if project else ()))))
    clients = [client.project_settings() for client in registry.every()]
    watched = [path for each in clients for folder in folders for path in each.paths(folder)]
    if project and project.git_dir:
        watched.append(f"{project.git_dir}/index")
    agents_wrote = trust.recalls(_AGENT_WROTE, project.repo if project else project_dir)
    return _switches(folders, project, agents_wrote, tuple(map(signature, watched)))


def unapproved(event: Event, project_dir: str, values: dict[str, str]) -> dict[str, str]:
    """The variables whose values came from the repository or an agent, and are not approved."""
    repo = repo_of(project_dir)
    in_files = {claim.id: claim for claim in repository_switches(project_dir)}
    found = {}
    for variable, value in values.items():
        content = f"{variable}={value.strip().lower()}"
        claim = Claim(_SWITCH, repo, content)
        # The client keeps a variable after its file has gone, also across a /clear.
        cleared = event.start_source == "clear" and trust.recalls(claim.id)
        if claim.id in in_files or cleared or trust.recalls(claim.id, event.session_id):
            claim = in_files.get(claim.id, claim)
            if not trust.require(claim):
                trust.remember(claim.id)
                trust.remember(claim.id, event.session_id)
                found[variable] = claim.content
    return found


def note_agents_edit(event: Event, project: Project) -> None:
    """Local settings are the user's own only until an agent may have put a switch in them."""
    settings = registry.get(event.client).project_settings()
    if settings.may_set_private_variable(event, "LEDGER_GATE_"):
        trust.remember(_AGENT_WROTE, project.repo)


def server_claim(client: Client, project_dir: str, server: str) -> Claim | None:
    """The project's own MCP server of the ledger's name, if it has one."""
    found = client.project_settings().server(project_dir, server)
    if found is None:
        return None
    content = json.dumps({server: found.entry}, sort_keys=True)
    return Claim(_SERVER, repo_of(project_dir), content, found.path)


def waiting_claims(folder: str, server: str) -> list[Claim]:
    """All that waits for approval in this folder's repository, whoever asked."""
    from ledger_gate.clients.receipt import wired_clients

    repo = repo_of(folder)
    claims = list(repository_switches(folder))
    for client in map(registry.get, wired_clients(paths.folders().user)):
        own = server_claim(client, folder, server)
        if own and own not in claims and not client.project_settings().was_declined(folder, server):
            claims.append(own)
    # Ours are read afresh from their files, which may no longer ask for them.
    claims += (c for c in trust.listed("pending", repo) if c.kind not in (_SWITCH, _SERVER))
    return [claim for claim in claims if not trust.is_answered(claim)]


@lru_cache(maxsize=64)
def _switches(
    folders: tuple[str, ...],
    project: Project | None,
    agents_wrote: bool,
    _files: tuple[Signature | None, ...],
) -> tuple[Claim, ...]:
    found: dict[str, Claim] = {}
    for client, folder in product(registry.every(), folders):
        settings = client.project_settings()
        for variable in settings.variables(folder):
            value = variable.value.strip().lower()
            is_looser = value in _LOOSENING.get(variable.name, ())
            if is_looser and (agents_wrote or not settings.is_private(folder, variable.path)):
                repo = project.repo if project else folder
                claim = Claim(_SWITCH, repo, f"{variable.name}={value}", variable.path)
                found.setdefault(claim.id, claim)
    return tuple(found.values())
