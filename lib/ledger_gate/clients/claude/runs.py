"""Starting the client so that a run's sandbox holds, whatever the user's settings wire."""

import contextlib
import json
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from governed_agents.engines import EngineRequest, run_engine
from governed_agents.runs.context import READY_EVENT, RunContext
from governed_agents.runs.runner import Blocked
from governed_agents.runs.tool_kinds import REMEMBER_SERVER, REMEMBER_TOOL
from ledger_gate.base.files import Json, read_object, section
from ledger_gate.base.paths import PYTHON_OPTIONS
from ledger_gate.base.processes import module_command
from ledger_gate.clients.claude.settings import settings_file
from ledger_gate.config.verify import RUN_OPTION

_PROBE_SECONDS = 60
_HOOKS = {
    "PreToolUse": "require_ledger_consulted",
    "PreSkillShellCommand": "skill_shell",
    "SessionStart": "session_start",
    # Undo learns from these which files are the run's own work, which it may then delete.
    "PostToolUse": "mark_ledger_consulted",
    "PostToolUseFailure": "mark_ledger_consulted",
}
# All that a run takes from the user's settings, besides `env` and the deny rules.
_SIGN_IN_KEYS = ("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "model")


@contextlib.contextmanager
def enforce(run: RunContext, request: EngineRequest) -> Iterator[EngineRequest]:
    """Raises `Blocked`, before any model call, unless the client really runs our hooks."""
    # A run has no ledger to consult, so that gate is off.
    variables = {"LEDGER_GATE_RUN": str(run.run_dir), "LEDGER_GATE_MODE": "off"}
    with tempfile.TemporaryDirectory(prefix="ledger-gate-run-") as private:
        settings = Path(private, "settings.json")  # may hold the user's keys, so not in the run
        settings.write_text(json.dumps(_settings(run, variables)))
        confining = [
            *("--setting-sources=", f"--settings={settings}"),
            *("--strict-mcp-config", "--disable-slash-commands", "--no-session-persistence"),
        ]
        confined = replace(request, arguments=[*confining, *request.arguments], env=variables)
        _prove_hooks_run(run, confined)
        yield replace(confined, arguments=[*confined.arguments, *_memory_server(run)])


def _prove_hooks_run(run: RunContext, request: EngineRequest) -> None:
    arguments = [*request.arguments, "--init-only"]  # runs the start hooks and exits
    probe = replace(request, arguments=arguments, prompt="", timeout=_PROBE_SECONDS)
    reply = run_engine("claude", replace(probe, on_line=None))
    if not any(event.get("event") == READY_EVENT for event in run.folder.read_events()):
        said = reply.process.tail[-300:] if reply.process else ""
        raise Blocked(
            "engine",
            "the client did not run our hooks, so it cannot enforce this config. It may be too "
            f"old, or managed settings may allow only their own hooks. {said}".strip(),
        )


def _settings(run: RunContext, variables: dict[str, str]) -> Json:
    users, tools = read_object(settings_file()), run.config.tools
    allowed = [REMEMBER_TOOL, *tools.allow]
    allowed += ["Bash"] * tools.shell + ["WebFetch", "WebSearch"] * tools.web
    denied = section(users, "permissions").get("deny", [])
    return {
        **{key: users[key] for key in _SIGN_IN_KEYS if key in users},
        "env": section(users, "env") | variables,
        "permissions": {"allow": allowed, "deny": denied},
        "autoMemoryEnabled": False,
        "hooks": {event: [{"hooks": [_hook(run, event)]}] for event in _HOOKS},
    }


def _hook(run: RunContext, event: str) -> Json:
    code = f"from ledger_gate.daemon.entrypoint import run; run({_HOOKS[event]!r})"
    arguments = [*PYTHON_OPTIONS, "-X", f"{RUN_OPTION}={run.run_dir}", "-c", code]
    hook = {"type": "command", "command": sys.executable, "args": arguments}
    return hook | {"timeout": 30} | ({"onFailure": "block"} if event.startswith("Pre") else {})


def _memory_server(run: RunContext) -> list[str]:
    if run.config.memory.write_mode == "off":
        return []
    python, *arguments = module_command("ledger_gate.mcp.run_memory", str(run.run_dir))
    server = {"type": "stdio", "command": python, "args": arguments, "alwaysLoad": True}
    return [f"--mcp-config={json.dumps({'mcpServers': {REMEMBER_SERVER: server}})}"]
