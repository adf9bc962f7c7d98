"""Opening the console in a browser, signed in as the person at the terminal."""

import os
import sys
import threading
import webbrowser
from urllib.parse import urlsplit

from ledger_gate.base.errors import UserError
from ledger_gate.base.identity import Identity
from ledger_gate.web import server, tokens
from ledger_gate.web.access import Exposure
from ledger_gate.web.backend import Backend
from ledger_gate.web.laptop import running_address


def open_console(backend: Backend, owner: Identity, port: int | None, open_browser: bool) -> None:
    if (address := running_address()) and port in (None, urlsplit(address).port):
        link = _announce(backend, owner, address)
        if open_browser:
            _browse(link)
        return
    try:
        listener = server.listen(server.LOOPBACK, server.USUAL_PORT if port is None else port)
    except UserError:
        if port is not None:
            raise
        listener = server.listen(server.LOOPBACK, 0)

    def on_ready() -> None:
        link = _announce(backend, owner, server.address_of(listener))
        print("Serving until Ctrl-C.", flush=True)
        if open_browser:  # some browsers do not return until they are closed
            threading.Thread(target=_browse, args=(link,), daemon=True).start()

    server.serve(listener, backend, Exposure(), on_ready)


def _announce(backend: Backend, owner: Identity, address: str) -> str:
    """Print a link, and return another for the browser, so that the printed one stays unused."""
    # A fragment is never sent, so the code reaches no log.
    codes = (tokens.create(backend.database, owner, "link", admin=True) for _ in range(2))
    printed, opened = (f"{address}/#/overview?code={code}" for code in codes)
    print(f"Console: {printed}\nThe link signs in once, within ten minutes.", flush=True)
    return opened


def _browse(link: str) -> None:
    # With no display Python would pick a text browser, which takes the terminal and runs no script.
    if sys.platform == "darwin" or any(map(os.getenv, ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY"))):
        webbrowser.open(link)
