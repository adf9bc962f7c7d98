"""Turning one hook call into the frame that the preflight relays.

A frame is `=<status> <bytes of stdout> <bytes of stderr>`, a newline, then both texts.
"""

import os
from typing import Literal, NamedTuple

from ledger_gate import pipeline
from ledger_gate.base import faults
from ledger_gate.base.paths import folders
from ledger_gate.clients import registry
from ledger_gate.clients.payloads import UnreadablePayload
from ledger_gate.core.context import Call, NeedsOwnProcess
from ledger_gate.core.events import Kind

HOOKS = {
    "require_ledger_consulted": (Kind.BEFORE_TOOL,),
    "skill_shell": (Kind.BEFORE_SKILL_SHELL,),
    "mark_ledger_consulted": (Kind.AFTER_TOOL, Kind.TOOL_FAILED, Kind.MESSAGE_DONE),
    "overlay_refresh": (Kind.AFTER_TOOL,),
    "agent_result": (Kind.AFTER_TOOL, Kind.TOOL_FAILED),
    "subagent_start": (Kind.SUBAGENT_START,),
    "agent_stop": (Kind.SUBAGENT_STOP, Kind.STOP),
    "user_prompt_submit": (Kind.PROMPT,),
    "session_start": (Kind.SESSION_START,),
}


class Frame(NamedTuple):
    # own: run this call in an entrypoint. unreadable, fault: apply the fault table.
    status: Literal["pass", "deny", "own", "unreadable", "fault"]
    stdout: bytes = b""
    stderr: bytes = b""

    def encode(self) -> bytes:
        # bash cannot hold a NUL, and would wait for the byte that it dropped.
        stderr = self.stderr.replace(b"\0", b"")
        header = f"={self.status} {len(self.stdout)} {len(stderr)}\n"
        return header.encode() + self.stdout + stderr


def answer(hook: str, payload: bytes, call: Call) -> Frame:
    """`hook` is a name from HOOKS, followed by `@` and the client unless that is the default."""
    name, _, client = hook.partition("@")
    try:
        folder, client = call.environment.project_dir, client or registry.DEFAULT
        event = registry.parse(payload, HOOKS[name], folder, client)
        if registry.is_second_hook(event, client):
            return Frame("pass")
        reply = registry.get(event.client).render(event.kind, pipeline.decide(event, call))
    except NeedsOwnProcess:
        return Frame("own")
    except UnreadablePayload as error:
        return Frame("unreadable", stderr=str(error).encode())
    except pipeline.BROKEN_INSTALL:
        raise
    except Exception as error:
        return Frame("fault", stderr=os.fsencode(faults.report_bug("pipeline", error)))
    return Frame("deny" if reply.exit_code else "pass", reply.stdout, reply.stderr)


def read_spool(call_id: str) -> bytes:
    """A payload too large for bash to hold, which the preflight put in a file."""
    with open(f"{folders().state}/spool/{os.path.basename(call_id)}", "rb") as spool:
        return spool.read()
