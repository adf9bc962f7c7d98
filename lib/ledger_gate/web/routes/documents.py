"""Reading and saving the policy files, with their history.

A GET gives the revision as its ETag. A save that sends it back as If-Match is refused with 409 if
someone else has saved meanwhile.
"""

import contextlib
from collections.abc import Callable
from typing import Any

import msgspec
from msgspec.structs import replace

from ledger_gate.advice.personas.library import PERSONAS, pin_ids
from ledger_gate.advice.routing import ROUTING, refuse_unused_escalations
from ledger_gate.base.files import Json
from ledger_gate.config.snapshot import Document, Snapshot
from ledger_gate.documents import all_documents
from ledger_gate.guard.policy import POLICY
from ledger_gate.web import versions
from ledger_gate.web.backend import Change, replacement
from ledger_gate.web.endpoint import Asked, Body, Router
from ledger_gate.web.errors import HttpError
from ledger_gate.web.versions import Version

GOVERNANCE = "/api/admin/governance"
router = Router(GOVERNANCE)

_LISTED_VERSIONS = 100


class File(Body, frozen=True):
    file: str


class FileVersion(File, frozen=True):
    revision: str


class History(msgspec.Struct):
    revision: str  # the one in force
    versions: list[Version]


def read(asked: Asked, document: Document[Any]) -> Json:
    return _shown(asked, document, document.current())


def save(asked: Asked, document: Document[Any], change: Change) -> Json:
    expected = asked.request.headers.get("if-match", "*").removeprefix("W/").strip('"')
    based_on = None if expected == "*" else expected
    saved = asked.backend.save(document, change, asked.token.developer, based_on)
    return _shown(asked, document, saved)


def serve_document(
    path: str, document: Document[Any], review: Callable[[Json], None] = lambda _: None
) -> None:
    """`review` may complete or refuse what is sent, before it is validated."""

    def get(asked: Asked) -> Json:
        return read(asked, document)

    def put(asked: Asked, body: bytes) -> Json:
        whole = document.json_of(body)
        with contextlib.suppress(msgspec.ValidationError):  # the next step explains it
            review({key: value for key, value in whole.items() if key != "$schema"})
        document.checked(whole)
        if not whole:  # which is valid, and would drop every rule
            raise HttpError(400, f"The body is empty. Send the whole of {document.name}.")
        return save(asked, document, replacement(whole))

    get.__doc__ = f"Read {document.name}. The ETag is its revision."
    put.__doc__ = f"Validate and replace {document.name}. If-Match guards against a lost edit."
    router.route("GET", path, returns=document.model)(get)
    router.route("PUT POST", path, takes=document.model, returns=document.model)(put)


serve_document("/policy", POLICY)
serve_document("/routing-table", ROUTING, refuse_unused_escalations)
serve_document("/personas", PERSONAS, pin_ids)


@router.route("GET", "/history")
def history(asked: Asked, query: File) -> History:
    """The saved versions of a file, newest first."""
    document = _named(query.file)
    listed = versions.newest(asked.database, document.name, _LISTED_VERSIONS)
    if asked.backend.kind == "team":  # where no file is edited by hand
        listed = [replace(each, author=each.author or "the starter file") for each in listed]
    return History(document.current().revision, listed)


@router.route("GET", "/history/diff")
def difference(asked: Asked, query: FileVersion) -> list[str]:
    """What restoring a version would change, as the lines of a unified diff."""
    document = _named(query.file)
    return versions.difference(
        document.current().as_written(),
        versions.content_of(asked.database, document.name, query.revision),
    )


@router.route("POST", "/history/restore")
def restore(asked: Asked, body: FileVersion) -> Json:
    """Save an earlier version as the newest one."""
    document = _named(body.file)
    earlier = versions.content_of(asked.database, document.name, body.revision)
    return save(asked, document, replacement(earlier))


def _named(name: str) -> Document[Any]:
    documents = {document.name: document for document in all_documents()}
    if name not in documents:
        raise HttpError(400, f"must be one of {', '.join(documents)}", "file")
    return documents[name]


def _shown(asked: Asked, document: Document[Any], snapshot: Snapshot[Any]) -> Json:
    """The file as written, so that saving it back adds no noise, with every top-level key."""
    asked.reply_headers["ETag"] = f'"{snapshot.revision}"'
    written = snapshot.as_written()
    written.pop("$schema", None)
    # Not the snapshot's value, which on an enrolled laptop also holds the team's entries.
    whole: Json = msgspec.to_builtins(msgspec.convert(written, document.model))
    return whole | written
