"""Signing a browser in and out.

The session is a bearer that the page keeps, not a cookie: a cookie for localhost would also go to
every other server on this machine, whatever its port.
"""

from msgspec import Struct

from ledger_gate import __version__
from ledger_gate.config.shared import team_folder
from ledger_gate.web import tokens
from ledger_gate.web.access import Access
from ledger_gate.web.endpoint import Asked, Router

router = Router("/api/console")


class SignedIn(Struct):
    bearer: str


class Session(Struct, rename="camel"):
    developer_id: str
    team: str
    version: str
    is_team: bool
    is_demo: bool
    is_enrolled: bool  # a laptop that has joined a team
    extensions: list[str]


@router.route("POST", "/session", Access.SIGN_IN)
def sign_in(asked: Asked) -> SignedIn:
    """Trade a sign-in link's code, or an admin token, for a session."""
    return SignedIn(tokens.start_session(asked.database, asked.token))


@router.route("GET", "/session")
def session(asked: Asked) -> Session:
    """Who is signed in, and to what kind of server."""
    token, backend = asked.token, asked.backend
    return Session(
        developer_id=token.developer,
        team=token.team,
        version=__version__,
        is_team=backend.kind == "team",
        is_demo=backend.kind == "demo",
        is_enrolled=team_folder().exists(),
        extensions=list(backend.extensions),
    )


@router.route("DELETE", "/session")
def sign_out(asked: Asked) -> bool:
    """End this session."""
    return tokens.discard(asked.database, asked.token)
