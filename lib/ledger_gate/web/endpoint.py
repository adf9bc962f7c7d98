"""Typed routes. A handler's annotations give its validation and its OpenAPI description.

A handler is a plain function, run on a worker thread. It takes `asked: Asked`, and optionally
`query` and `body`, each a type that msgspec can convert to; a `bytes` body is passed unread.
Each `{name}` of its path is a text argument. It returns what msgspec can encode, or a Response.
One that reads or writes its own JSON names the shape with its route's `takes` and `returns`.
"""

import codecs
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar, get_type_hints

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from ledger_gate.store.database import Database
from ledger_gate.web.access import Access, Exposure, authorize
from ledger_gate.web.backend import Backend
from ledger_gate.web.errors import HttpError, as_http_error
from ledger_gate.web.tokens import Token

Handler = TypeVar("Handler", bound=Callable[..., Any])

MEGABYTE = 1024 * 1024
LARGEST_BODY = 8 * MEGABYTE
_SMALL_BODY = 65_536
_LONGEST_PARAMETER = 4096


class Body(msgspec.Struct, frozen=True, forbid_unknown_fields=True, rename="camel"):
    """The base of request bodies and queries. An unknown key is an error, as in the files."""


class Asked(NamedTuple):
    request: Request
    backend: Backend
    credentials: Token | None
    reply_headers: dict[str, str]

    @property
    def token(self) -> Token:
        assert self.credentials, "a public route has no token"
        return self.credentials

    @property
    def database(self) -> Database:
        return self.backend.database


@dataclass
class Endpoint:
    method: str
    path: str
    access: Access
    handler: Callable[..., Any]
    limit: int
    on_error: Callable[[HttpError], Response]
    described: dict[str, Any]
    unavailable: str = ""  # why this backend does not serve it

    @cached_property
    def types(self) -> dict[str, Any]:
        return get_type_hints(self.handler, include_extras=True)

    async def respond(self, request: Request, backend: Backend, exposure: Exposure) -> Response:
        def admit() -> Token | None:
            return authorize(request, self.access, exposure, lambda: backend.database)

        def handle() -> Response:
            return self._handle(Asked(request, backend, admit(), {}), data)

        try:
            if not _is_small(request):  # a stranger's large body is never held in memory
                await run_in_threadpool(backend.serving, admit)
            data = await _read_body(request, self.limit) if "body" in self.types else b""
            return await run_in_threadpool(backend.serving, handle)
        except ClientDisconnect:
            return error_response(HttpError(400, "The request was cut short."))
        except Exception as error:
            return self.on_error(as_http_error(error))

    def _handle(self, asked: Asked, data: bytes) -> Response:
        if self.unavailable:
            raise HttpError(409, self.unavailable, code="unavailable")
        arguments: dict[str, Any] = _checked(asked.request.path_params)
        if "query" in self.types:
            given = _checked(asked.request.query_params)
            arguments["query"] = msgspec.convert(given, self.types["query"], strict=False)
        if "body" in self.types:
            arguments["body"] = decode_body(data, self.types["body"])
        result = self.handler(asked, **arguments)
        response = result if isinstance(result, Response) else json_response(result)
        response.headers.update(asked.reply_headers)
        return response


class Router:
    def __init__(self, prefix: str = "", access: Access = Access.ADMIN) -> None:
        self._prefix, self._access = prefix, access
        self.endpoints: list[Endpoint] = []

    def route(
        self,
        methods: str,
        path: str,
        access: Access | None = None,
        limit: int = LARGEST_BODY,
        on_error: Callable[[HttpError], Response] | None = None,
        takes: Any = None,
        returns: Any = None,
    ) -> Callable[[Handler], Handler]:
        """`methods` is one or more words, such as "PUT POST"."""
        path, access = self._prefix + path, access or self._access
        described = {"body": takes, "return": returns}

        def add(handler: Handler) -> Handler:
            self.endpoints += (
                Endpoint(
                    method, path, access, handler, limit, on_error or error_response, described
                )
                for method in methods.split()
            )
            return handler

        return add


def unavailable(routers: Iterable[Router], cause: str) -> Router:
    """The same routes, which check the token and then answer 409 with the cause."""
    refusing = Router()
    for router in routers:
        refusing.endpoints += (replace(each, unavailable=cause) for each in router.endpoints)
    return refusing


def json_response(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value, enc_hook=str), status, media_type="application/json")


def error_response(error: HttpError) -> Response:
    response = json_response(error.problem, error.status)
    if error.status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response


def _checked(parameters: Mapping[str, str]) -> dict[str, str]:
    given = {name: value for name, value in parameters.items() if value}
    for name, value in given.items():
        if len(value) > _LONGEST_PARAMETER or "\0" in value:
            raise HttpError(400, f"must be text of {_LONGEST_PARAMETER} characters at most", name)
    return given


def _is_small(request: Request) -> bool:
    is_streamed = "transfer-encoding" in request.headers
    return not is_streamed and int(request.headers.get("content-length", 0)) <= _SMALL_BODY


async def _read_body(request: Request, limit: int) -> bytes:
    too_large = HttpError(413, f"The body is over the limit of {limit / MEGABYTE:g} MB.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    data = bytearray()
    async for chunk in request.stream():
        data += chunk
        if len(data) > limit:
            raise too_large
    return bytes(data)


def decode_body(data: bytes, model: Any) -> Any:
    if model is bytes:
        return data
    try:
        return msgspec.json.decode(data.removeprefix(codecs.BOM_UTF8) or b"{}", type=model)
    except msgspec.ValidationError:
        raise
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise HttpError(400, f"The body is not valid JSON: {error}") from None
    except RecursionError:
        raise HttpError(400, "The body is nested too deeply.") from None
