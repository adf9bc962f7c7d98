"""Reading and saving the policy files, with their history.

A GET gives the revision as its ETag. A save that sends it back as If-Match is refused with 409 if
someone else has saved meanwhile.
"""

import difflib
from collections.abc import Callable
from typing import Any

import msgspec

from ledger_gate.advice.personas.library import PERSONAS
from ledger_gate.advice.routing import ROUTING
from ledger_gate.base.files import Json, format_json, parse_json_object
from ledger_gate.config import switches
from ledger_gate.config.settings import CONFIG
from ledger_gate.config.snapshot import Document, Snapshot
from ledger_gate.config.switch_table import GOVERNANCE, SWITCHES, Switch
from ledger_gate.documents import all_documents
from ledger_gate.guard.policy import POLICY
from ledger_gate.web import versions
from ledger_gate.web.backend import replacement
from ledger_gate.web.endpoint import Asked, Body, Router
from ledger_gate.web.openapi import describes
from ledger_gate.web.refusals import Refusal
from ledger_gate.web.versions import Version

router = Router("/api/admin/governance")

_LISTED_VERSIONS = 100


class Enabled(Body, frozen=True):
    enabled: bool


class Switching(Body, frozen=True):
    enabled: bool
    names: list[str]


class File(Body, frozen=True):
    file: str


class FileVersion(File, frozen=True):
    revision: str


class History(msgspec.Struct):
    revision: str  # the one in force
    versions: list[Version]


def read(asked: Asked, document: Document[Any]) -> Json:
    return _shown(asked, document, asked.backend.read(document))


def save(asked: Asked, document: Document[Any], change: Callable[[Json], object]) -> Json:
    expected = asked.request.headers.get("if-match", "*").removeprefix("W/").strip('"')
    based_on = None if expected == "*" else expected
    author = asked.token.developer
    saved = asked.backend.save(document, change, author=author, based_on=based_on)
    return _shown(asked, document, saved)


def serve_document(path: str, document: Document[Any]) -> None:
    def get(asked: Asked) -> Json:
        return read(asked, document)

    def put(asked: Asked, body: bytes) -> Json:
        document.parse(body)  # as the file would be read, so that a repeated key drops nothing
        whole = parse_json_object(body, document.name)
        if not whole:  # which is valid, and would drop every rule
            raise Refusal(400, f"The body is empty. Send the whole of {document.name}.")
        return save(asked, document, replacement(whole))

    get.__doc__ = f"Read {document.name}. The ETag is its revision."
    put.__doc__ = f"Validate and replace {document.name}. If-Match guards against a lost edit."
    describes(router.route("GET", path)(get), returns=document.model)
    describes(router.route("PUT POST", path)(put), document.model, document.model)


serve_document("/policy", POLICY)
serve_document("/routing-table", ROUTING)
serve_document("/personas", PERSONAS)


@router.route("GET", "/enabled")
def is_enabled(asked: Asked) -> Enabled:
    """Whether governance is on."""
    return Enabled(asked.backend.read(CONFIG).value.governance.enabled)


@router.route("POST PUT", "/enabled")
def set_enabled(asked: Asked, body: Enabled) -> Enabled:
    """Turn every switch on or off. The next hook call follows."""
    _turn(asked, list(SWITCHES), body.enabled)
    return body


@router.route("GET", "/switches")
def switch_states(asked: Asked) -> dict[str, switches.State]:
    """Each switch. On a team's server, `enabled` says that the team holds it on."""
    if not asked.backend.is_team:
        return switches.states()
    files = asked.backend.read(CONFIG).value, asked.backend.read(switches.CHOICES).value
    holds = {each: switches.team_holds(each, *files) for each in SWITCHES}
    return {each.name: switches.State(on, on, each.covers) for each, on in holds.items()}


@router.route("POST PUT", "/switches")
def set_switches(asked: Asked, body: Switching) -> dict[str, switches.State]:
    """Turn the named switches on or off. The next hook call follows."""
    if not body.names:
        raise Refusal(400, "is empty; name at least one switch", "names")
    _turn(asked, switches.named(body.names), body.enabled)
    return switch_states(asked)


def _turn(asked: Asked, chosen: list[Switch], enabled: bool) -> None:
    as_team = asked.backend.is_team
    if as_team and not enabled and GOVERNANCE not in chosen and is_enabled(asked).enabled:
        raise Refusal(409, "While the team holds governance on, it holds every switch on.")
    planned = switches.edits(chosen, enabled, as_team)
    for document, _ in planned:
        document.check_editable()
    for document, change in planned:
        if document is CONFIG:
            save(asked, document, change)
        else:  # If-Match names a revision of config.json
            asked.backend.save(document, change, author=asked.token.developer, based_on=None)


@router.route("GET", "/history")
def history(asked: Asked, query: File) -> History:
    """The saved versions of a file, newest first."""
    document = _named(query.file)
    listed = versions.newest(asked.database, document.name, _LISTED_VERSIONS)
    return History(asked.backend.read(document).revision, listed)


@router.route("GET", "/history/diff")
def difference(asked: Asked, query: FileVersion) -> list[str]:
    """What restoring a version would change, as the lines of a unified diff."""
    document = _named(query.file)
    sides = (
        asked.backend.read(document).as_written(),
        versions.content_of(asked.database, document.name, query.revision),
    )
    now, then = (format_json(side).decode().splitlines() for side in sides)
    return list(difflib.unified_diff(now, then, lineterm=""))[2:]


@router.route("POST", "/history/restore")
def restore(asked: Asked, body: FileVersion) -> Json:
    """Save an earlier version as the newest one."""
    document = _named(body.file)
    earlier = versions.content_of(asked.database, document.name, body.revision)
    return save(asked, document, replacement(earlier))


def _named(name: str) -> Document[Any]:
    documents = {document.name: document for document in all_documents()}
    if name not in documents:
        raise Refusal(400, f"must be one of {', '.join(documents)}", "file")
    return documents[name]


def _shown(asked: Asked, document: Document[Any], snapshot: Snapshot[Any]) -> Json:
    """The file as written, so that saving it back adds no noise, with every top-level key."""
    asked.reply_headers["ETag"] = f'"{snapshot.revision}"'
    written = snapshot.as_written()
    written.pop("$schema", None)
    # Not the snapshot's value, which on an enrolled laptop also holds the team's entries.
    whole: Json = msgspec.to_builtins(msgspec.convert(written, document.model))
    return whole | written
