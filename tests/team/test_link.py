"""What a laptop makes of things that stand where its server should."""

import random
import socket
import threading
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import urlsplit

import pytest

from ledger_gate.base.errors import UserError
from ledger_gate.team.laptop import link
from ledger_gate.team.laptop.link import Link, Refused, TooLarge, Unreachable
from ledger_gate.team.laptop.membership import Server
from ledger_gate.team.protocol import SYNC_PATH, Greeting, Reply


@contextmanager
def answering(status, body):
    paths = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            paths.append(self.path)
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server.server_port, paths
        finally:
            server.shutdown()


def post(port):
    with closing(Link(Server(f"http://127.0.0.1:{port}", "token"))) as connection:
        connection.post(SYNC_PATH, Greeting(protocol=1, laptop="laptop-one"), Reply)


@pytest.mark.parametrize(
    ("status", "body", "kind", "words"),
    [
        (200, b"<html>Sign in to the hotel", Unreachable, "not answer as a team server"),
        (200, b"{}", Unreachable, "not answer as a team server"),
        (307, b"", Unreachable, "status 307"),
        (403, b"<html>\xff", Unreachable, "status 403"),
        (413, b"<html>", TooLarge, "too large"),
        (503, b'{"error": "No database."}', Unreachable, "No database"),
        (426, b'{"error": "Upgrade this laptop."}', Refused, "Upgrade this laptop"),
    ],
)
def test_only_the_servers_own_refusal_counts_as_one(status, body, kind, words):
    with answering(status, body) as (port, paths), pytest.raises(kind, match=words):
        post(port)
    assert paths == [SYNC_PATH]


def test_a_server_that_never_answers_is_given_up_on(monkeypatch):
    monkeypatch.setattr(link, "_SECONDS", 0.2)
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        pytest.raises(Unreachable, match="timed out"),
    ):
        post(listener.getsockname()[1])


def test_an_address_is_refused_or_keeps_the_token_encrypted_or_on_this_machine():
    chance, accepted = random.Random(3), 0
    pieces = [
        "localhost",
        "127.0.0.1",
        "[::1]",
        "gate.example",
        "xn--",
        ":99999",
        ":80",
        *"@/#?.[\\ %é\0",
    ]
    for _ in range(4000):
        text = chance.choice(["http://", "HTTP://", "https://", ""])
        text += "".join(chance.choices(pieces, k=chance.randint(1, 4)))
        with suppress(UserError):
            seen = urlsplit(str(link.checked_url(text)))
            assert seen.scheme == "https" or seen.hostname in ("localhost", "127.0.0.1", "::1"), (
                text
            )
            assert seen.hostname.encode("idna") and seen.port != 0, text
            accepted += 1
    assert accepted > 100
