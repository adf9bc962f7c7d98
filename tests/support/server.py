"""A loopback HTTP server for tests to script."""

import json
import sys
import threading
from dataclasses import dataclass
from email.message import Message
from functools import cached_property
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    path: str
    headers: Message
    body: bytes

    @cached_property
    def json(self):
        return json.loads(self.body)


class LocalServer(ThreadingHTTPServer):
    """Serves POST requests while it is entered, and keeps them."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.released = threading.Event()  # a reply that is to hang waits for this

    def respond(self, request):
        """A status, a body as bytes or as JSON, and any headers as pairs."""
        raise NotImplementedError

    def handle_error(self, request, client_address):
        # Tests kill callers, and let them time out, in the middle of a request.
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *failure):
        self.released.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        sent = self.rfile.read(int(self.headers["Content-Length"]))
        request = Request(self.path, self.headers, sent)
        self.server.requests.append(request)
        status, body, *headers = self.server.respond(request)
        self.send_response(status)
        for name, value in ({"Content-Type": "application/json"} | dict(headers)).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    def log_message(self, *arguments):
        pass
