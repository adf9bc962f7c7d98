"""Running wired hooks as the client does, to see for real what they would do."""

import json
import re
import socket
import subprocess
from collections.abc import Mapping
from contextlib import suppress

from ledger_gate.base.errors import UserError
from ledger_gate.base.files import Json
from ledger_gate.clients.claude.wiring import our_hooks
from ledger_gate.clients.wiring import HookAnswer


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


def sample_payload(session: str, project: str, call: Json) -> Json:
    """For `Wiring.fire`."""
    event = "PostToolUse" if "response" in call else "PreToolUse"
    payload: Json = {"session_id": session, "cwd": project, "hook_event_name": event}
    payload |= {"tool_name": call["tool"], "tool_input": call["input"]}
    if "response" in call:
        payload |= {"tool_response": call["response"], "mcp_server": {"source": "user"}}
    return payload


def fire(settings: Json, payload: Json, environment: Mapping[str, str]) -> HookAnswer:
    """Run the first of our hooks in `settings` that this payload is for."""
    event, tool = payload["hook_event_name"], payload["tool_name"]
    for name, matcher, hook in our_hooks(settings):
        if name == event and matches(matcher, tool):
            return answer(hook, payload, environment)
    raise UserError(f"no {event} hook of ours matches {tool}")


def answer(hook: Json, payload: Json, environment: Mapping[str, str]) -> HookAnswer:
    try:
        ended = run_hook(hook, payload, environment, payload["cwd"])
    except (OSError, subprocess.SubprocessError) as error:
        raise UserError(f"the {payload['hook_event_name']} hook did not run: {error}") from None
    failure = f"exit code {ended.returncode}" if ended.returncode else ""
    return HookAnswer(ended.returncode == 2, ended.stdout, ended.stderr or failure)
