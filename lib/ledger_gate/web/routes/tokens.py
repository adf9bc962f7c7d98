"""Bearer tokens, as `ledger-gate token` handles them."""

from msgspec import Struct

from ledger_gate.base.identity import Identity
from ledger_gate.web import tokens
from ledger_gate.web.endpoint import Asked, Body, Router
from ledger_gate.web.tokens import Listed

router = Router("/api/admin/tokens")


class NewToken(Body, frozen=True):
    developer_id: str
    team: str = ""
    admin: bool = False


class Tokens(Struct):
    tokens: list[Listed]


class Revoked(Tokens):
    warnings: list[str]


class Which(Body, frozen=True):
    which: str = ""


@router.route("GET", "")
def list_tokens(asked: Asked) -> Tokens:
    """Every token, oldest first, without its bearer."""
    return Tokens(tokens.listed(asked.database))


@router.route("POST", "")
def create(asked: Asked, body: NewToken) -> tokens.Issued:
    """Make a token. Its bearer is in this answer alone."""
    owner = Identity(body.developer_id, body.team)
    return tokens.issue(asked.backend, owner, admin=body.admin, author=asked.token.developer)


@router.route("GET", "/revocation/preview")
def preview(asked: Asked, query: Which) -> list[str]:
    """What to know before revoking the token with this id, or all of this developer's."""
    return tokens.revocation_warnings(asked.backend, query.which)


@router.route("DELETE", "/{which}")
def revoke(asked: Asked, which: str) -> Revoked:
    """Revoke the token with this id, or all of this developer's, with their sessions."""
    warnings = tokens.revocation_warnings(asked.backend, which)
    return Revoked(tokens.revoke(asked.backend, which, asked.token.developer), warnings)
