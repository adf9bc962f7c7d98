"""Who may ask: the Host and Origin of every request, and the token of every route."""

import os
import re
from collections.abc import Callable
from enum import Enum
from typing import NamedTuple

from starlette.requests import Request

from ledger_gate.base.loopback import is_loopback, users_connected
from ledger_gate.store.database import Database
from ledger_gate.web import tokens
from ledger_gate.web.errors import HttpError

_PROXY_HEADERS = (
    "forwarded",
    "x-forwarded-",
    "x-original-forwarded-",
    "x-real-ip",
    "x-client-ip",
    "true-client-ip",
    "cf-connecting-ip",
    "tailscale-",
    "via",
)


class Access(Enum):
    PUBLIC = "Needs no token."
    SIGN_IN = "Needs a sign-in link's code, or an admin token."
    DEVELOPER = "Needs a token."
    ADMIN = "Needs an admin token, and loopback unless the server allows remote admins."


class Exposure(NamedTuple):
    """How far beyond loopback the operator chose to open the server."""

    hosts: frozenset[str] = frozenset()
    remote_admin: bool = False


def check_site(request: Request, exposure: Exposure) -> None:
    """Refuse a name that was rebound to this address, and any other site's page."""
    name = host_name(_host(request))
    own_address = request.scope["server"][0]
    if not (is_loopback(name) or name == own_address or name in exposure.hosts):
        raise HttpError(403, "not a name of this server; `serve --allow-host` adds one", "Host")
    origin = request.headers.get("origin")
    if origin is not None and origin.lower() != f"{_scheme(request)}://{_host(request)}":
        raise HttpError(403, "requests from another site are refused", "Origin")
    # An image or a script tag sends no Origin. Only a link may lead here from elsewhere.
    site, mode = (request.headers.get(f"sec-fetch-{name}") for name in ("site", "mode"))
    if site in ("cross-site", "same-site") and mode != "navigate":
        raise HttpError(403, "requests from another site are refused", "Sec-Fetch-Site")


def authorize(
    request: Request, access: Access, exposure: Exposure, database: Callable[[], Database]
) -> tokens.Token | None:
    if access is Access.PUBLIC:
        return None
    scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not bearer.strip():
        raise HttpError(
            401, "send `Bearer` and a token from `ledger-gate token create`", "Authorization"
        )
    if _came_in_the_clear(request):
        cause = "Tokens are taken only over HTTPS or loopback. Put a TLS proxy in front."
        raise HttpError(403, cause, code="plain-http")
    token = tokens.authenticate(database(), bearer.strip())
    if token.kind == "link" and access is not Access.SIGN_IN:
        raise HttpError(401, "This is the code of a sign-in link, and not a token.")
    # The link is among the browser's arguments, which every user of the machine can read.
    if token.kind == "link" and _is_from_another_user(request):
        raise HttpError(403, "This link is for the user who ran `ledger-gate console`.")
    if access is not Access.DEVELOPER:
        if not token.admin:
            raise HttpError(403, "This route needs an admin token: `token create NAME --admin`.")
        if not (exposure.remote_admin or _is_local(request)):
            raise HttpError(403, "Admin routes answer only on loopback, and never through a proxy.")
    return token


def _is_local(request: Request) -> bool:
    """A proxy on this machine connects from loopback too, so any sign of one rules that out."""
    proxied = any(name.startswith(_PROXY_HEADERS) for name in request.headers)
    return _peer_is_loopback(request) and is_loopback(host_name(_host(request))) and not proxied


def _is_from_another_user(request: Request) -> bool:
    """Root may read the database anyway, and relays for a container or a virtual machine."""
    ports = request.scope["client"][1], request.scope["server"][1]
    return bool(users_connected(*ports) - {0, os.getuid()})


def _came_in_the_clear(request: Request) -> bool:
    stated = "x-forwarded-proto" in request.headers
    return _scheme(request) != "https" and (stated or not _peer_is_loopback(request))


def _scheme(request: Request) -> str:
    return request.headers.get("x-forwarded-proto", "http").partition(",")[0].strip().lower()


def _peer_is_loopback(request: Request) -> bool:
    return request.client is not None and is_loopback(request.client.host)


def _host(request: Request) -> str:
    return request.headers.get("host", "").lower()


def host_name(host: str) -> str:
    """The name in `name[:port]` or `[IPv6 address][:port]`, or nothing if there is more to it."""
    found = re.fullmatch(r"(?:([\w.-]+)|\[([\da-f]*:[\da-f:.]+)\])(?::\d*)?", host.lower())
    return (found[1] or found[2]) if found else ""
