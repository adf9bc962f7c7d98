"""Answering one hook call without a daemon, with the verdict that the daemon would give."""

import contextlib
import gc
import os
import sys
import time

from ledger_gate.base.start_up import import_msgspec_alone

_FAULTS = {"mute": "the daemon did not answer or did not prove itself, and was restarted"}
_OBJECTS_BETWEEN_COLLECTIONS = 100_000  # more than the imports make, none of which is garbage
_USUAL_SECONDS = 20
_MOST_SECONDS_TO_ANSWER = 5


def run(hook: str) -> None:
    """With the preflight's arguments, reply with a frame; with none, as a plain hook."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    import_msgspec_alone()
    from ledger_gate.base import faults
    from ledger_gate.clients import registry
    from ledger_gate.clients.payloads import LARGEST_PAYLOAD
    from ledger_gate.core.context import Call
    from ledger_gate.core.events import BLOCKING, HookEnvironment
    from ledger_gate.daemon import control, protocol
    from ledger_gate.store import journal
    from ledger_gate.store.sqlite import wait_deadline

    call_id, spooled, daemon_was, daemon_pid = sys.argv[1:5] or (journal.new_call_id(), "", "", "")
    seconds = int(sys.argv[5]) if sys.argv[5:] else _USUAL_SECONDS
    wait_deadline.set(time.monotonic() + seconds - min(seconds / 4, _MOST_SECONDS_TO_ANSWER))
    payload = (
        protocol.read_spool(call_id) if spooled else sys.stdin.buffer.read(LARGEST_PAYLOAD + 1)
    )
    if daemon_was == "mute" and daemon_pid.isdecimal():
        control.kill(int(daemon_pid))  # first, as it may have stopped while holding the database
    environment = HookEnvironment.read(os.environ, registry.get().session_folder_variable)
    fault = _FAULTS.get(daemon_was, "")
    call = Call(call_id, "entrypoint", environment, journal.local_identity(), fault)
    frame = protocol.answer(sys.argv[6] if sys.argv[6:] else hook, payload, call)
    faults.clear("python")
    if daemon_was in ("down", "mute"):
        with contextlib.suppress(OSError):  # an unwritable disk has no room for a daemon's files
            control.start_unless_replaced(daemon_pid)
    if not daemon_was:
        _write(frame.stdout, frame.stderr)
        os._exit(2 if frame.status != "pass" and protocol.HOOKS[hook][0] in BLOCKING else 0)
    _write(frame.encode())
    from ledger_gate.daemon.chores import wind_up

    wind_up()  # the preflight has its frame, so nobody waits for this
    os._exit(0)  # closing the database would wait for the disk


def _write(stdout: bytes, stderr: bytes = b"") -> None:
    for stream, data in ((sys.stdout, stdout), (sys.stderr, stderr)):
        stream.buffer.write(data)
        stream.flush()
