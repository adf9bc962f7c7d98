"""The real Claude Code client, run headless in a scratch home against a scripted model."""

import json
import tempfile
from dataclasses import dataclass

from tests.support.model import Conversation, ScriptedModel
from tests.support.tools import client_binary


@dataclass
class Run:
    main: Conversation
    subagents: dict[str, Conversation]
    result: dict  # the client's closing JSON


def run_client(
    home,
    project,
    script,
    subagents=None,
    *,
    prompt="Do the task.",
    allow=(),
    arguments=(),
    env=None,
):
    """One session. Only the installed permission rules apply, and those in `allow`."""
    mode = [] if "--permission-mode" in arguments else ["--permission-mode", "default"]
    allowed = ["--allowedTools", *allow] if allow else []
    command = [client_binary(), "-p", "--output-format", "json", *mode, *allowed, *arguments]
    with ScriptedModel(script, subagents) as model, tempfile.TemporaryDirectory() as scratch:
        temporary = dict.fromkeys(("TMPDIR", "CLAUDE_CODE_TMPDIR", "XDG_RUNTIME_DIR"), scratch)
        variables = {"SHELL": "/bin/bash"} | temporary | model.environment | (env or {})
        finished = home.run(*command, cwd=project, env=variables, input=prompt, timeout=200)
    return Run(model.main, model.subagents, json.loads(finished.stdout))
