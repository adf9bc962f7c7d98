"""The ASGI application: the routes, the console's files, and what holds for every response."""

from functools import partial
from pathlib import Path

from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, RedirectResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ledger_gate.base.files import Json
from ledger_gate.web import openapi
from ledger_gate.web.access import Access, Exposure, check_site
from ledger_gate.web.backend import Backend
from ledger_gate.web.endpoint import Asked, Endpoint, Router, error_response
from ledger_gate.web.errors import HttpError

STATIC = Path(__file__).with_name("static")
# Addresses of their own, for bookmarks and for other tools' links.
_PAGES = {
    "/governance.html": "policy",
    "/governance-deny.html": "not-allowed",
    "/governance-routing.html": "routing",
    "/governance-personas.html": "personas",
    "/governance-compose.html": "compose",
    "/todo.html": "todo",
}
_HEADERS = {
    # Trusted types make the browser refuse any text that a script tries to use as markup.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def create_app(backend: Backend, exposure: Exposure) -> ASGIApp:
    by_path: dict[str, dict[str, Endpoint]] = {}
    own = Router(access=Access.DEVELOPER)

    @own.route("GET", "/openapi.json")
    def description(_asked: Asked) -> Json:
        """This description."""
        return openapi.describe([one for methods in by_path.values() for one in methods.values()])

    for router in (*backend.routers(), own):
        for endpoint in router.endpoints:
            by_path.setdefault(endpoint.path, {})[endpoint.method] = endpoint

    async def dispatch(methods: dict[str, Endpoint], request: Request) -> Response:
        endpoint = methods["GET" if request.method == "HEAD" else request.method]
        return await endpoint.respond(request, backend, exposure)

    served: list[BaseRoute] = [
        Route(path, partial(dispatch, methods), methods=list(methods))
        for path, methods in by_path.items()
    ]
    served.append(Route("/", _console_page))
    served += (Route(path, partial(_go_to, screen)) for path, screen in _PAGES.items())
    for name, folder in backend.extensions.items():
        served.append(Mount(f"/static/{name}", StaticFiles(directory=folder)))
    served.append(Mount("/static", StaticFiles(directory=STATIC)))
    app = Starlette(routes=served, exception_handlers={HTTPException: _no_such_route})
    app.router.redirect_slashes = False  # behind a proxy it would send a token on to http://
    return partial(_guarded, app, exposure)


async def _console_page(_request: Request) -> Response:
    return FileResponse(STATIC / "index.html")


async def _go_to(screen: str, request: Request) -> Response:
    return RedirectResponse(f"/#/{screen}?{request.query_params}".removesuffix("?"))


async def _no_such_route(_request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    response = error_response(HttpError(error.status_code, f"{error.detail}. See /openapi.json."))
    response.headers.update(error.headers or {})
    return response


async def _guarded(
    app: ASGIApp, exposure: Exposure, scope: Scope, receive: Receive, send: Send
) -> None:
    async def send_with_headers(message: Message) -> None:
        if message["type"] == "http.response.start":
            caching = "no-cache" if scope["path"].startswith("/static/") else "no-store"
            MutableHeaders(scope=message).update({**_HEADERS, "Cache-Control": caching})
        await send(message)

    try:
        check_site(Request(scope), exposure)
    except HttpError as error:
        app = error_response(error)
    await app(scope, receive, send_with_headers)
