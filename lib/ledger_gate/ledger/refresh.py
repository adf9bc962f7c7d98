"""The process that `overlay` starts: waits out the debounce, then refreshes one root."""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path

from filelock import Timeout

from ledger_gate.base import faults
from ledger_gate.base.errors import UserError
from ledger_gate.base.paths import expand_home
from ledger_gate.config.ledger import LedgerSettings
from ledger_gate.config.settings import config
from ledger_gate.ledger.roots import Root, open_root
from ledger_gate.ledger.sources import text_of

_POST_SECONDS = 10
_PATIENCE_SECONDS = 120
_FAULT_SECONDS = 3600


def refresh(root: Root) -> None:
    settings = config().ledger
    _wait_for_turn(root, settings.debounce_seconds)
    edited = root.own_file("edited")
    if settings.overlay_url and edited.exists():
        _post(settings, root.path, os.fsdecode(edited.read_bytes()))
    else:
        _index(root)


def _wait_for_turn(root: Root, debounce: float) -> None:
    last = root.own_file("refreshed")
    with suppress(FileNotFoundError):
        time.sleep(min(debounce, max(0, last.stat().st_mtime + debounce - time.time())))
    last.touch()
    root.own_file("due").unlink(missing_ok=True)


def _index(root: Root) -> None:
    from ledger_gate.ledger.build import build

    # The next query catches up by itself, and tells its asker what is wrong.
    with suppress(Timeout, UserError):
        build(root, patience=_PATIENCE_SECONDS)


def _post(settings: LedgerSettings, root: str, file: str) -> None:
    import httpx2

    try:
        headers = {}
        if settings.overlay_token_file:
            token = text_of(Path(expand_home(settings.overlay_token_file)).read_bytes()).strip()
            headers["Authorization"] = f"Bearer {token}"
        body = {"root": root, "file": file}
        response = httpx2.post(
            settings.overlay_url, json=body, headers=headers, timeout=_POST_SECONDS
        )
        cause = "" if response.is_success else f"it answered {response.status_code}"
    except OSError as error:
        cause = str(error)
    except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
        cause = type(error).__name__  # its text can quote the token
    if cause:
        faults.report("overlay", f"ledger.overlayUrl was not refreshed: {cause}", _FAULT_SECONDS)
    else:
        faults.clear("overlay")


if __name__ == "__main__":
    refresh(open_root(sys.argv[1]))
