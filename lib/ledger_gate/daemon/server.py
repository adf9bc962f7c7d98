"""Answering preflights over loopback.

The caller sends the `hello` token and is sent the `proof`; only then does it send its request:
seven fields and the payload, each ended by a NUL, which bash variables cannot contain.
"""

import contextlib
import hmac
import os
import secrets
import socket
import struct
import threading
import time

from ledger_gate.base.paths import pins
from ledger_gate.core.context import Call
from ledger_gate.core.events import HookEnvironment
from ledger_gate.daemon import protocol
from ledger_gate.daemon.control import Endpoint
from ledger_gate.pipeline import BROKEN_INSTALL
from ledger_gate.store.journal import local_identity
from ledger_gate.store.sqlite import wait_deadline

_WORKERS = 16
_PARTS = 8
_LOCK_WAIT_SECONDS = 1  # then an entrypoint waits, before the preflight takes us for hung
_TOKEN_LENGTH = 16  # 96 bits
_LARGEST_REQUEST = 65 * 1024 * 1024
_PATIENCE = struct.pack("ll", 2, 0)  # a timeval of two seconds


class Server:
    def __init__(self) -> None:
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
        hello, proof = (secrets.token_urlsafe(_TOKEN_LENGTH * 3 // 4) for _ in range(2))
        port = self._listener.getsockname()[1]
        self.endpoint = Endpoint(str(port), str(os.getpid()), pins().version, hello, proof)
        self._hello, self._proof = hello.encode(), proof.encode()
        self.leaving = threading.Event()
        self.last_call = time.monotonic()

    def start(self) -> None:
        # Threads that already wait in accept answer sooner than an event loop, and a check
        # that is looking at git holds up only its own.
        for _ in range(_WORKERS):
            threading.Thread(target=self._work, daemon=True).start()

    def _work(self) -> None:
        while True:
            with contextlib.suppress(OSError):  # the preflight falls back to an entrypoint
                connection, _ = self._listener.accept()
                with connection:
                    self._serve(connection)

    def _serve(self, connection: socket.socket) -> None:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, _PATIENCE)
        if not hmac.compare_digest(connection.recv(_TOKEN_LENGTH, socket.MSG_WAITALL), self._hello):
            return
        connection.sendall(self._proof)
        if request := _receive(connection):
            self.last_call = time.monotonic()
            connection.sendall(self._answer(request).encode())

    def _answer(self, request: list[bytes]) -> protocol.Frame:
        call_id, hook, spooled, *variables = (
            field.decode(errors="replace") for field in request[: _PARTS - 1]
        )
        payload = protocol.read_spool(call_id) if spooled else request[_PARTS - 1]
        call = Call(call_id, "daemon", HookEnvironment(*variables), local_identity())
        wait_deadline.set(time.monotonic() + _LOCK_WAIT_SECONDS)
        try:
            return protocol.answer(hook, payload, call)
        except BROKEN_INSTALL:
            self.leaving.set()
            return protocol.Frame("own")


def _receive(connection: socket.socket) -> list[bytes] | None:
    chunks, ends, size = [], 0, 0
    while size < _LARGEST_REQUEST and (chunk := connection.recv(65_536)):
        chunks.append(chunk)
        size += len(chunk)
        ends += chunk.count(0)
        if ends >= _PARTS:
            return b"".join(chunks).split(b"\0")
        # bash splits its writes, and Nagle's algorithm holds the rest until this one is
        # acknowledged. A byte that the reader skips carries that acknowledgement at once.
        connection.sendall(b" ")
    return None
