"""Listening and answering."""

import contextlib
import socket
import threading
from collections.abc import Callable, Iterator

from ledger_gate.base.errors import UserError
from ledger_gate.core.jobs import report_failure
from ledger_gate.web.access import Exposure
from ledger_gate.web.backend import Backend

LOOPBACK = "127.0.0.1"
USUAL_PORT = 7433
_UPKEEP_SECONDS = 2


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (while")[0]
        raise UserError(f"cannot listen on {host} port {port}: {cause}. See --port.") from None
    # Connections inherit this. Without it a reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def serve(
    listener: socket.socket, backend: Backend, exposure: Exposure, on_ready: Callable[[], object]
) -> None:
    """Answer until interrupted."""
    import uvicorn

    from ledger_gate.web.app import create_app

    config = uvicorn.Config(
        create_app(backend, exposure),
        interface="asgi3",
        lifespan="off",
        ws="none",
        log_level="warning",
        access_log=False,
        server_header=False,
        proxy_headers=False,  # the peer's real address decides what counts as loopback
        timeout_graceful_shutdown=3,
    )
    with _kept_up(backend), backend.hosting(listener), contextlib.suppress(KeyboardInterrupt):
        on_ready()
        uvicorn.Server(config).run([listener])


@contextlib.contextmanager
def _kept_up(backend: Backend) -> Iterator[None]:
    stopping = threading.Event()

    def keep_up() -> None:
        while not stopping.wait(_UPKEEP_SECONDS):
            try:
                backend.upkeep()
            except Exception as error:
                report_failure(error)

    backend.upkeep()
    thread = threading.Thread(target=keep_up, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join(_UPKEEP_SECONDS)  # or it could write into a demo's folder as that is removed
