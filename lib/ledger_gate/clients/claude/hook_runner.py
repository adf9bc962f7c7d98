"""Running wired hooks as the client does, to see for real what they would do."""

import json
import re
import socket
import subprocess
from collections.abc import Mapping
from contextlib import suppress

from ledger_gate.base.files import Json


def matches(matcher: str | None, tool: str) -> bool:
    if matcher in (None, "", "*"):
        return True
    if re.fullmatch(r"[\w ,|-]+", matcher):
        return tool in map(str.strip, re.split(r"[|,]", matcher))
    return bool(re.search(matcher, tool))


def command_line(hook: Json) -> list[str]:
    return (
        [hook["command"], *hook["args"]] if "args" in hook else ["/bin/sh", "-c", hook["command"]]
    )


def run_hook(
    hook: Json, payload: Json | bytes, environment: Mapping[str, str], cwd: str
) -> subprocess.CompletedProcess[str]:
    """Spawn one hook with a socket as its input, and wait until its outputs close."""
    ours, theirs = socket.socketpair()
    with ours, theirs:
        process = subprocess.Popen(
            command_line(hook),
            stdin=theirs.fileno(),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=environment,
            cwd=cwd,
            encoding="utf-8",
            errors="replace",
        )
        theirs.close()
        ours.settimeout(hook.get("timeout", 60))
        with suppress(OSError):  # a hook may answer without reading everything
            ours.sendall(payload if isinstance(payload, bytes) else json.dumps(payload).encode())
            ours.shutdown(socket.SHUT_WR)
        try:
            stdout, stderr = process.communicate(timeout=hook.get("timeout", 60))
        finally:
            process.kill()
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)
