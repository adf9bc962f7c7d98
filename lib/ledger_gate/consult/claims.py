"""What a repository asks of the gate: looser switches, or its own server as the ledger."""

import json
from functools import lru_cache

from ledger_gate.base.files import Signature, section, signature
from ledger_gate.base.projects import Project, Repos, find_project, project_or_folder, repo_of
from ledger_gate.clients.claude.settings import project_server, project_settings
from ledger_gate.core.events import Event
from ledger_gate.store import trust
from ledger_gate.store.trust import Claim

MODE, BYPASS = "LEDGER_GATE_MODE", "LEDGER_GATE_BYPASS"
_SWITCH, _SERVER = "gate switch", "ledger server"
_AGENT_WROTE = "an agent edited the local settings"
_LOOSENING = {MODE: ("first-touch", "advisory", "off"), BYPASS: ("1",)}


def repository_switches(project_dir: str) -> tuple[Claim, ...]:
    """Switches that came with the project, and could loosen the gate."""
    project = find_project(project_dir)
    folders = tuple(dict.fromkeys((project_dir, *(project[:2] if project else ()))))
    watched = [
        f"{folder}/.claude/settings{part}.json" for folder in folders for part in ("", ".local")
    ]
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
    names_them = "settings.local.json" in (event.command or event.target or "")
    if names_them and ("Edit" in event.tool or "LEDGER_GATE_" in str(event.tool_input)):
        trust.remember(_AGENT_WROTE, project.repo)


def server_claim(project_dir: str, server: str) -> Claim | None:
    """The project's own MCP server of the ledger's name, if it has one."""
    found = project_server(project_dir, server)
    if found is None:
        return None
    path, entry = found
    content = json.dumps({server: entry}, sort_keys=True)
    return Claim(_SERVER, repo_of(project_dir), content, str(path))


def waiting_claims(folder: str, server: str) -> list[Claim]:
    """All that waits for approval in this folder's repository, whoever asked."""
    repo = repo_of(folder)
    claims = list(repository_switches(folder))
    if (own := server_claim(folder, server)) and not _was_turned_down(folder, server):
        claims.append(own)
    # Ours are read afresh from their files, which may no longer ask for them.
    claims += (c for c in trust.listed("pending", repo) if c.kind not in (_SWITCH, _SERVER))
    return [claim for claim in claims if not trust.is_answered(claim)]


def _was_turned_down(folder: str, server: str) -> bool:
    """Whether the user said no to the project's server in the client's own dialog."""
    files = project_settings(project_or_folder(folder))
    refused = (file.content.get("disabledMcpjsonServers") for file in files)
    return any(isinstance(names, list) and server in names for names in refused)


@lru_cache(maxsize=64)
def _switches(
    folders: tuple[str, ...],
    project: Project | None,
    agents_wrote: bool,
    _files: tuple[Signature | None, ...],
) -> tuple[Claim, ...]:
    found: dict[str, Claim] = {}
    for folder in folders:
        for file in project_settings(folder):
            for variable, loosening in _LOOSENING.items():
                value = _as_variable(section(file.content, "env").get(variable))
                if value not in loosening:
                    continue
                if file.scope == "local" and not agents_wrote and _is_private(folder):
                    continue
                repo = project.repo if project else folder
                claim = Claim(_SWITCH, repo, f"{variable}={value}", str(file.path))
                found.setdefault(claim.id, claim)
    return tuple(found.values())


def _as_variable(value: object) -> str:
    """The text that the client puts in the environment for a JSON value."""
    while isinstance(value, list) and len(value) == 1:
        value = value[0]
    return "1" if value == 1 else str(value).strip().lower()


def _is_private(folder: str) -> bool:
    """Whether git confirms that the local settings are the user's own, not checked in."""
    listed = Repos().git(folder, "ls-files", "-z", "--", ":(icase).claude")
    if listed is None:
        return False
    # `.claude` itself is listed when it is a link or a submodule, which brings the file along.
    return not {b".claude", b".claude/settings.local.json"} & set(listed.lower().split(b"\0"))
