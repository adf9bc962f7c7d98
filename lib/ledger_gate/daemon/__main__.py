"""Becoming the one daemon of this user and install."""

import os

from filelock import FileLock, Timeout

from ledger_gate.base.paths import state_folder
from ledger_gate.daemon import control


def main() -> None:
    os.umask(0o077)
    lock = FileLock(state_folder() / "daemon.lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        if control.answering():
            control.starting_mark().unlink(missing_ok=True)
            return
        # The holder is hung, of another version, or in a network that hooks cannot reach.
        control.stop(older_than=control.START_SECONDS)
        try:
            lock.acquire(timeout=0.5)
        except Timeout:
            return
    control.endpoint_file().unlink(missing_ok=True)
    from ledger_gate.daemon.life import live

    live()


main()
