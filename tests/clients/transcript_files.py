"""Transcripts in the client's layout, written line by line as a session would."""

import json
import time
import uuid
from datetime import UTC, datetime


class TranscriptFile:
    def __init__(self, home, cwd, session_id=None, agent_id=""):
        self.home, self.cwd, self.agent_id = home, str(cwd), agent_id
        self.session_id = session_id or str(uuid.uuid4())
        name = f"/subagents/agent-{agent_id}.jsonl" if agent_id else ".jsonl"
        self.path = home.path / ".claude/projects/-project" / f"{self.session_id}{name}"
        self.path.parent.mkdir(parents=True, exist_ok=True)

    def subagent(self, agent_id="a1"):
        return TranscriptFile(self.home, self.cwd, self.session_id, agent_id)

    def append(self, data):
        with self.path.open("ab") as stream:
            stream.write(data)

    def row(self, role, content, at=None, **fields):
        row = {
            "isSidechain": bool(self.agent_id),
            "type": role,
            "message": {"role": role, "content": content},
            "timestamp": datetime.fromtimestamp(at or time.time(), UTC).isoformat(),
            "cwd": self.cwd,
            "sessionId": self.session_id,
        }
        self.append(json.dumps(row | fields).encode() + b"\n")

    def prompt(self, text="Fix it.", **fields):
        self.row("user", text, **fields)

    def ask(self, tool="Read", at=None, **tool_input):
        use_id = f"toolu_{uuid.uuid4().hex}"
        block = {"type": "tool_use", "id": use_id, "name": tool, "input": tool_input}
        self.row("assistant", [block], at)
        return use_id

    def answer(self, use_id, result="ok", failed=False, at=None):
        block = {"type": "tool_result", "tool_use_id": use_id, "content": result}
        self.row("user", [block | {"is_error": failed}], at)

    def call(self, tool="Read", result="ok", failed=False, at=None, **tool_input):
        """A call that no hook saw."""
        self.answer(self.ask(tool, at, **tool_input), result, failed, at)

    def judged_call(self, session, tool="Read"):
        use_id = self.ask(tool)
        session.fire("PreToolUse", tool_name=tool, tool_input={}, tool_use_id=use_id)
        self.answer(use_id)


def transcript_of(session):
    return TranscriptFile(session.home, session.project, session.id)
