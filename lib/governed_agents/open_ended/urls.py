"""Whether cited URLs exist, asked without ever connecting to a private address."""

import http.client
import ipaddress
import os
import re
import socket
import ssl
from dataclasses import dataclass
from enum import Enum, auto
from urllib.parse import SplitResult, quote, urldefrag, urljoin, urlsplit

from governed_agents.parallel import map_bounded
from governed_agents.results import CheckResult, Status, blocked

MAX_URLS = 100
DEADLINE_SECONDS = 30.0
_REQUEST_SECONDS = 5.0
_WORKERS = 16
_MAX_REDIRECTS = 5
_URL = re.compile(r"https?://(?:\[[\da-f:.]+\])?[^\s<>\"`\[\]|]*", re.I)
_NEVER_EXISTS = (".invalid", ".example", ".test")
_GUARDED = (401, 402, 403, 429, 451, 999)  # the site is there but does not serve programs
_CARRIES_IPV4 = tuple(map(ipaddress.ip_network, ("64:ff9b::/96", "::ffff:0:0/96", "::/96")))


class _Answer(Enum):
    EXISTS = auto()
    DEAD = auto()
    NO_SUCH_HOST = auto()
    UNKNOWN = auto()


@dataclass(frozen=True)
class _Probe:
    answer: _Answer
    note: str = ""


class _Refused(Exception):
    pass


def check_urls(text: str) -> CheckResult:
    urls = list(dict.fromkeys(_trimmed(found[0][:4000]) for found in _URL.finditer(text)))
    if len(urls) > MAX_URLS:
        return blocked("grounding", f"url_reachable: more than {MAX_URLS} URLs")
    if urls and os.environ.get("GOVERNED_NO_NETWORK", "0") not in ("", "0"):
        return blocked("grounding", "url_reachable: GOVERNED_NO_NETWORK is set")
    late = _Probe(_Answer.UNKNOWN, "gave no answer in time")
    probes = [probe or late for probe in map_bounded(_probe, urls, _WORKERS, DEADLINE_SECONDS)]
    answers = {probe.answer for probe in probes}
    # Offline, every name fails to resolve; that proves something only if another one worked.
    is_dead = _Answer.DEAD in answers or {_Answer.NO_SUCH_HOST, _Answer.EXISTS} <= answers
    status = Status.PASSED if answers <= {_Answer.EXISTS} else Status.BLOCKED
    notes = zip(urls, probes, strict=True)
    findings = tuple(f"url_reachable: {url} {probe.note}" for url, probe in notes if probe.note)
    return CheckResult("grounding", Status.FAILED if is_dead else status, findings)


def _trimmed(url: str) -> str:
    """Without the sentence's punctuation, but with the URL's own balanced brackets."""
    depth = 0
    for position, char in enumerate(url):
        depth += (char == "(") - (char == ")")
        if depth < 0:
            url = url[:position]
            break
    return url.rstrip(".,;:!?'*_”\u2019").partition("#")[0]


def _probe(url: str) -> _Probe:
    try:
        code = _follow(url)
    except _Refused as refusal:
        return _Probe(_Answer.UNKNOWN, f"was not checked: {refusal}")
    except socket.gaierror as error:
        if error.errno == socket.EAI_NONAME:
            return _Probe(_Answer.NO_SUCH_HOST, "names a host that was not found")
        return _Probe(_Answer.UNKNOWN, f"cannot be looked up: {error.strerror}")
    except (OSError, http.client.HTTPException, ValueError) as error:
        return _Probe(_Answer.UNKNOWN, f"cannot be reached: {error}")
    if code in (404, 410):
        return _Probe(_Answer.DEAD, f"does not exist ({code})")
    if code in _GUARDED:
        return _Probe(_Answer.EXISTS, f"is behind a login or a limit ({code})")
    return _Probe(_Answer.EXISTS) if code < 300 else _Probe(_Answer.UNKNOWN, f"answered {code}")


def _follow(url: str) -> int:
    for _ in range(_MAX_REDIRECTS + 1):
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise _Refused(f"{url[:200]} is not a web address")
        if parts.hostname.endswith(_NEVER_EXISTS):
            return 404
        addresses = _permitted_addresses(parts)
        try:
            code, location = _request("HEAD", parts, addresses)
        except (OSError, http.client.HTTPException):
            code, location = 405, None
        if code >= 400:
            code, location = _request("GET", parts, addresses)
        if not (300 <= code < 400 and location):
            return code
        url = urldefrag(urljoin(url, location)).url
    raise _Refused("too many redirects")


def _port(parts: SplitResult) -> int:
    return parts.port or (443 if parts.scheme == "https" else 80)


def _permitted_addresses(parts: SplitResult) -> list[str]:
    found = socket.getaddrinfo(parts.hostname, _port(parts), type=socket.SOCK_STREAM)
    addresses = list(dict.fromkeys(str(entry[4][0]) for entry in found))
    allowed = os.environ.get("GOVERNED_ALLOW_HOSTS", "").lower().replace(",", " ").split()
    is_allowed = parts.hostname in allowed or f"{parts.hostname}:{_port(parts)}" in allowed
    if not is_allowed and not all(map(is_public, addresses)):
        raise _Refused(f"{parts.hostname} is a private address")
    return addresses


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        if ip.is_site_local:
            return False
        carries = any(ip in network for network in _CARRIES_IPV4)
        ip = ipaddress.IPv4Address(ip.packed[-4:]) if carries else ip.sixtofour or ip
    return ip.is_global and not ip.is_multicast


def _request(method: str, parts: SplitResult, addresses: list[str]) -> tuple[int, str | None]:
    """Connects to an address that was checked, so a second lookup cannot swap it."""
    connection = http.client.HTTPConnection(parts.hostname or "", _port(parts))
    try:
        connection.sock = _connect(addresses, _port(parts))
        if parts.scheme == "https":
            connection.default_port = 443
            context = ssl.create_default_context()
            connection.sock = context.wrap_socket(connection.sock, server_hostname=parts.hostname)
        target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
        headers = {"User-Agent": "governed-agents link check", "Accept": "*/*"}
        connection.request(method, quote(target, safe="%/?&=:@!$'()*+,;~"), headers=headers)
        with connection.getresponse() as response:
            return response.status, response.getheader("Location")
    finally:
        connection.close()


def _connect(addresses: list[str], port: int) -> socket.socket:
    try:
        return socket.create_connection((addresses[0], port), _REQUEST_SECONDS)
    except OSError:
        if len(addresses) == 1:
            raise
        return socket.create_connection((addresses[-1], port), _REQUEST_SECONDS)
