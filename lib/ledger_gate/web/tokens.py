"""Bearer tokens. Only their hashes are stored, so the database cannot give one away."""

import hashlib
import secrets
import time
from typing import Literal

from msgspec import Struct, convert
from msgspec.structs import asdict, replace

from ledger_gate.base.identity import Identity
from ledger_gate.store import journal
from ledger_gate.store.database import Database
from ledger_gate.web.backend import Backend
from ledger_gate.web.errors import HttpError

# A `link` signs a browser in, once. The browser then holds a `session`.
Kind = Literal["token", "link", "session"]

CREATED, REVOKED = "token-created", "token-revoked"  # the rules of their audit lines
_LIFETIMES: dict[Kind, float] = {"link": 600, "session": 7 * 86_400}
_LONGEST_NAME = 128
_LASTING = "kind = 'token'"


class Token(Struct, frozen=True):
    id: str
    hash: str
    kind: Kind
    developer: str
    team: str
    admin: bool
    created_at: float
    expires_at: float | None
    revoked_at: float | None

    @property
    def identity(self) -> Identity:
        return Identity(self.developer, self.team)


class Listed(Struct, frozen=True, rename="camel"):
    """A token as an admin sees it."""

    id: str
    developer_id: str
    team: str
    admin: bool
    created_at: float
    revoked_at: float | None


class Issued(Listed, frozen=True):
    bearer: str  # shown this once


def issue(backend: Backend, owner: Identity, *, admin: bool, author: str = "") -> Issued:
    """Make a lasting token, and audit that. No author means this machine's user."""
    with backend.database.transaction():
        bearer = create(backend.database, owner, "token", admin=admin)
        token = authenticate(backend.database, bearer)
        backend.record_change(change_of(token, CREATED, author))
    return Issued(**asdict(_as_listed(token)), bearer=bearer)


def revoke(backend: Backend, which: str, author: str = "") -> list[Listed]:
    """Revoke the token with this id or bearer, or all of a developer's, with their sessions."""
    database, now = backend.database, time.time()
    with database.transaction():
        if not (named := _named(database, which)):
            raise HttpError(
                404, "No active token has that id or name. See `ledger-gate token list`."
            )
        for token in named:
            sql = "UPDATE tokens SET revoked_at = :now WHERE id = :id OR parent = :id"
            database.run(sql, {"now": now, "id": token.id})
            backend.record_change(change_of(token, REVOKED, author))
    return [replace(_as_listed(token), revoked_at=now) for token in named]


def revocation_warnings(backend: Backend, which: str) -> list[str]:
    """What to know before revoking these tokens."""
    named = _named(backend.database, which)
    active = _select(backend.database, f"{_LASTING} AND revoked_at IS NULL")
    kept = [token for token in active if token not in named]
    warnings = [
        f"{developer} keeps access through {'other tokens' if others[1:] else 'another token'}: "
        f"{', '.join(others)}."
        for developer in dict.fromkeys(token.developer for token in named)
        if (others := [token.id for token in kept if token.developer == developer])
    ]
    loses_last_admin = any(it.admin for it in named) and not any(it.admin for it in kept)
    if backend.kind == "team" and loses_last_admin:
        warnings.append(
            "This is the last admin token. Nobody can sign in to the console until "
            "`ledger-gate token create NAME --admin` is run on the server."
        )
    return warnings


def listed(database: Database) -> list[Listed]:
    return list(map(_as_listed, lasting(database)))


def lasting(database: Database) -> list[Token]:
    return _select(database, _LASTING)


def change_of(token: Token, rule: str, author: str = "") -> journal.Entry:
    """The audit's account of a token. Its revision ties the line to this very bearer."""
    role = "admin" if token.admin else "developer"
    standing = f"{token.team}, {role}" if token.team else role
    named = f"token {token.id} of {token.developer} ({standing})"
    return replace(journal.change_entry(named, token.hash[:16], author), rule=rule)


def create(
    database: Database, owner: Identity, kind: Kind, *, admin: bool, parent: str = ""
) -> str:
    """Store a new token, and return the bearer, which cannot be had again."""
    developer, team = owner.developer.strip(), owner.team.strip()
    if not developer:
        raise HttpError(
            400, "is empty; name the developer whom the token stands for", "developerId"
        )
    for field, name in (("developerId", developer), ("team", team)):
        if len(name) > _LONGEST_NAME or not name.isprintable():
            raise HttpError(
                400, f"must be printable, and {_LONGEST_NAME} characters at most", field
            )
    bearer, now = f"lgt_{secrets.token_hex(24)}", time.time()
    database.run("DELETE FROM tokens WHERE expires_at < :now", {"now": now})
    database.run(
        "INSERT INTO tokens (id, hash, kind, parent, developer, team, admin, created_at, "
        "expires_at) VALUES (:id, :hash, :kind, :parent, :developer, :team, :admin, :now, :ends)",
        {
            "id": secrets.token_hex(6),
            "hash": _hash(bearer),
            "kind": kind,
            "parent": parent,
            "developer": developer,
            "team": team,
            "admin": int(admin),
            "now": now,
            "ends": now + _LIFETIMES[kind] if kind in _LIFETIMES else None,
        },
    )
    return bearer


def authenticate(database: Database, bearer: str) -> Token:
    token = next(iter(_select(database, "hash = :hash", hash=_hash(bearer))), None)
    if token is None:
        raise HttpError(401, "This token is not known here, or has expired.")
    if token.revoked_at is not None:
        raise HttpError(401, "This token was revoked. Ask an admin for a new one.", code="revoked")
    if token.expires_at is not None and token.expires_at < time.time():
        raise HttpError(401, "This sign-in has expired.")
    return token


def start_session(database: Database, token: Token) -> str:
    if token.kind == "session":
        raise HttpError(403, "A session cannot extend itself. Sign in with a link or a token.")
    if token.kind == "link" and not discard(database, token):
        raise HttpError(401, "This link has been used. Run `ledger-gate console` for a new one.")
    # Revoking the parent ends the session.
    return create(database, token.identity, "session", admin=token.admin, parent=token.id)


def discard(database: Database, token: Token) -> bool:
    sql = "DELETE FROM tokens WHERE id = :id AND kind <> 'token'"
    return database.run(sql, {"id": token.id}) == 1


def end_sessions(database: Database) -> None:
    database.run("DELETE FROM tokens WHERE kind = 'session'")


def _named(database: Database, which: str) -> list[Token]:
    is_named = "revoked_at IS NULL AND (:which IN (id, developer) OR hash = :hash)"
    return _select(database, f"{_LASTING} AND {is_named}", which=which, hash=_hash(which))


def _select(database: Database, where: str, **parameters: str) -> list[Token]:
    rows = database.rows(f"SELECT * FROM tokens WHERE {where} ORDER BY created_at", parameters)
    return convert(rows, list[Token], strict=False)


def _as_listed(it: Token) -> Listed:
    return Listed(it.id, it.developer, it.team, it.admin, it.created_at, it.revoked_at)


def _hash(bearer: str) -> str:
    # A bearer is 192 random bits, so neither a salt nor a slow hash would add anything.
    return hashlib.sha256(bearer.encode()).hexdigest()
