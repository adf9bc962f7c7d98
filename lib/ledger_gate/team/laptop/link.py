"""Talking to the team's server, within limits of time and size."""

import ssl
import time
from functools import cache
from typing import TypeVar

import httpx2
import msgspec
from msgspec import Struct

from ledger_gate import __version__
from ledger_gate.base.errors import UserError
from ledger_gate.base.loopback import is_loopback
from ledger_gate.team.laptop.membership import Server

T = TypeVar("T")

_SECONDS = 10
_SECONDS_FOR_A_REPLY = 60
_LARGEST_REPLY = 64 * 1024 * 1024
_LONGEST_CAUSE = 300
_PASSING_STATUSES = (408, 429)


class Unreachable(UserError):
    """Trouble that is likely to pass by itself."""

    code = "unreachable"


class Refused(UserError):
    """The server said no, and will until somebody acts."""

    code = "server-refused"


class TooLarge(Unreachable):
    """The server, or a proxy before it, takes only smaller requests."""


class _Problem(Struct):
    error: str


def checked_url(text: str) -> httpx2.URL:
    try:
        url = httpx2.URL(text.strip() if "://" in text else f"https://{text.strip()}")
        host = url.host.encode("idna")  # as connecting will, where an empty label is a crash
    except (httpx2.InvalidURL, UnicodeError) as error:
        raise UserError(f"that is no valid URL: {error}") from None
    if url.port is not None and not 0 < url.port < 65_536:
        raise UserError(f"that is no valid URL: there is no port {url.port}")
    if url.scheme not in ("http", "https") or not host or url.userinfo or url.query:
        raise UserError("give the server's address alone, such as https://gate.example.com.")
    if url.scheme == "http" and not is_loopback(url.host):
        raise UserError("a token never travels over plain HTTP beyond loopback. Use https://.")
    return url.copy_with(fragment=None)


@cache
def _trusting(ca_file: str | None) -> ssl.SSLContext:
    if ca_file:
        return ssl.create_default_context(cafile=ca_file)
    return httpx2.create_ssl_context(trust_env=False)


class Link:
    def __init__(self, server: Server) -> None:
        self.server = server
        self._client: httpx2.Client | None = None

    def post(self, path: str, message: Struct, reply_type: type[T]) -> T:
        return self._request("POST", path, msgspec.json.encode(message), reply_type)

    def get(self, path: str, reply_type: type[T]) -> T:
        return self._request("GET", path, None, reply_type)

    def _request(self, method: str, path: str, content: bytes | None, reply_type: type[T]) -> T:
        self._client = self._client or self._connect()
        try:
            with self._client.stream(method, path, content=content) as reply:
                body = self._read(reply)
        except httpx2.HTTPError as error:
            cause = str(error) or type(error).__name__
            if "CERTIFICATE_VERIFY_FAILED" in cause:
                cause += ". If a private authority signed it, give `join` its --ca-file"
            raise Unreachable(f"cannot reach {self.server.url}: {cause}") from None
        if reply.status_code != 200:
            raise self._failure(reply.status_code, body)
        try:
            return msgspec.json.decode(body, type=reply_type)
        except (ValueError, RecursionError):
            raise Unreachable(f"{self.server.url} did not answer as a team server") from None

    def close(self) -> None:
        if self._client:
            self._client.close()

    def _connect(self) -> httpx2.Client:
        server = self.server
        try:
            return httpx2.Client(
                base_url=checked_url(server.url),
                headers={
                    "Authorization": f"Bearer {server.token}",
                    "Content-Type": "application/json",
                    "User-Agent": f"ledger-gate/{__version__}",
                },
                verify=_trusting(server.ca_file),
                proxy=server.proxy,
                trust_env=False,
                timeout=_SECONDS,
            )
        except OSError as error:
            raise Refused(f"cannot read the certificates in {server.ca_file}: {error}") from None
        except (ValueError, ImportError, httpx2.InvalidURL):
            raise Refused("the proxy must be an http:// or https:// URL.") from None

    def _read(self, reply: httpx2.Response) -> bytearray:
        body, deadline = bytearray(), time.monotonic() + _SECONDS_FOR_A_REPLY
        for chunk in reply.iter_bytes():
            body += chunk
            if len(body) > _LARGEST_REPLY or time.monotonic() > deadline:
                raise Unreachable(f"the answer from {self.server.url} was too long")
        return body

    def _failure(self, status: int, body: bytearray) -> UserError:
        answered = f"{self.server.url} answered with status {status}"
        if status == 413:
            return TooLarge(f"{answered}: the request is too large")
        try:
            cause = msgspec.json.decode(body, type=_Problem).error[:_LONGEST_CAUSE]
        except (ValueError, RecursionError):  # a proxy's page, or a hotel's
            is_down = status in (502, 503, 504)
            return Unreachable(f"{answered}: the team's server is down" if is_down else answered)
        if status == 404:
            return Refused(f"{self.server.url} is no team server; that is `serve --database URL`.")
        if status >= 500 or status in _PASSING_STATUSES:
            return Unreachable(f"{answered}: {cause}")
        return Refused(f"{self.server.url} refused this laptop: {cause}")
