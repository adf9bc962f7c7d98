"""Bearer tokens. Only their hashes are stored, so the database cannot give one away."""

import hashlib
import secrets
import time
from typing import Literal

from msgspec import Struct, convert

from ledger_gate.errors import UserError
from ledger_gate.events import Identity
from ledger_gate.store.database import Database
from ledger_gate.web.refusals import Refusal

# A `link` signs a browser in, once. The browser then holds a `session`.
Kind = Literal["token", "link", "session"]

_LIFETIMES: dict[Kind, float] = {"link": 600, "session": 7 * 86_400}
_LONGEST_NAME = 128


class Token(Struct, frozen=True):
    id: str
    kind: Kind
    parent: str  # the token that signed a session in; revoking it ends the session
    developer: str
    team: str
    admin: bool
    created_at: float
    expires_at: float | None
    revoked_at: float | None

    @property
    def identity(self) -> Identity:
        return Identity(self.developer, self.team)


def create(
    database: Database, owner: Identity, *, admin: bool, kind: Kind = "token", parent: str = ""
) -> str:
    """Store a new token, and return the bearer, which cannot be had again."""
    developer, team = owner.developer.strip(), owner.team.strip()
    if not developer:
        raise UserError("The token needs a name: the developer whom it stands for.")
    for name in (developer, team):
        if len(name) > _LONGEST_NAME or not name.isprintable():
            raise UserError(f"A name must be printable, and {_LONGEST_NAME} characters at most.")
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
    rows = database.rows("SELECT * FROM tokens WHERE hash = :hash", {"hash": _hash(bearer)})
    if not rows:
        raise Refusal(401, "This token is not known here, or has expired.")
    token = convert(rows[0], Token, strict=False)
    if token.revoked_at is not None:
        raise Refusal(401, "This token was revoked. Ask an admin for a new one.")
    if token.expires_at is not None and token.expires_at < time.time():
        raise Refusal(401, "This sign-in has expired. Run `ledger-gate console` for a new one.")
    return token


def start_session(database: Database, token: Token) -> str:
    if token.kind == "session":
        raise Refusal(403, "A session cannot extend itself. Sign in with a link or a token.")
    if token.kind == "link" and not discard(database, token):
        raise Refusal(401, "This link has been used. Run `ledger-gate console` for a new one.")
    return create(database, token.identity, admin=token.admin, kind="session", parent=token.id)


def discard(database: Database, token: Token) -> bool:
    sql = "DELETE FROM tokens WHERE id = :id AND kind <> 'token'"
    return database.run(sql, {"id": token.id}) == 1


def end_sessions(database: Database) -> None:
    database.run("DELETE FROM tokens WHERE kind = 'session'")


def listed(database: Database) -> list[Token]:
    rows = database.rows("SELECT * FROM tokens WHERE kind = 'token' ORDER BY created_at")
    return convert(rows, list[Token], strict=False)


def revoke(database: Database, which: str) -> list[Token]:
    """Revoke the token with this id or bearer, or all of a developer's, with their sessions."""
    rows = database.rows(
        "SELECT * FROM tokens WHERE kind = 'token' AND revoked_at IS NULL "
        "AND (id = :which OR developer = :which OR hash = :hash)",
        {"which": which, "hash": _hash(which)},
    )
    if not rows:
        raise UserError("No active token has that id or name. See `ledger-gate token list`.")
    for row in rows:
        database.run(
            "UPDATE tokens SET revoked_at = :now WHERE id = :id OR parent = :id",
            {"now": time.time(), "id": row["id"]},
        )
    return convert(rows, list[Token], strict=False)


def _hash(bearer: str) -> str:
    # A bearer is 192 random bits, so neither a salt nor a slow hash would add anything.
    return hashlib.sha256(bearer.encode()).hexdigest()
