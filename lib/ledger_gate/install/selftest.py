"""Deny, consult, pass, guard: through the hooks and the MCP server that are really wired."""

import os
import subprocess
import tempfile
from pathlib import Path

import anyio
from mcp import ClientSession, StdioServerParameters, stdio_client

from ledger_gate.base.errors import UserError
from ledger_gate.base.files import Json
from ledger_gate.base.paths import CODE_ROOT, folders
from ledger_gate.base.processes import clean_environment
from ledger_gate.clients.claude import hook_runner, wiring
from ledger_gate.clients.claude.names import LEDGER_SERVER
from ledger_gate.clients.claude.settings import read_object, section
from ledger_gate.clients.claude.versions import NEWEST
from ledger_gate.clients.payloads import response_text
from ledger_gate.config.settings import config
from ledger_gate.config.switch_table import GUARD
from ledger_gate.config.switches import is_on
from ledger_gate.consult.calls import is_gated
from ledger_gate.core.citations import read_citations
from ledger_gate.core.events import SELF_TEST_SESSION, Kind
from ledger_gate.guard.explain import explain
from ledger_gate.guard.trial import typed_call

_SYMBOL = "prove_the_gate"
_SERVER_SECONDS = 60


def self_test() -> list[str]:
    """Return the steps that were shown to work, or raise at the first that was not."""
    project = _sample_project()
    session = _Session(project)
    settings = config().gate
    tools = ("Read", *(pattern.replace("*", "x") for pattern in settings.tools))
    # The guard comes before the gate, so the call must be one that no rule stops.
    calls = [{"tool_name": tool, "tool_input": {}} for tool in tools]
    free = [call for call in calls if not _rule_against(call, project)]
    gated = next((call for call in free if is_gated(str(call["tool_name"]), settings)), None)
    call = gated or {"tool_name": "ToolSearch", "tool_input": {}}

    denied = session.fire(Kind.BEFORE_TOOL, call)
    if gated and (denied.returncode != 2 or settings.query_tool not in denied.stderr):
        raise UserError(f"a call without a consult was not sent to the ledger: {_said(denied)}")
    answer = _ask_ledger(project)
    if "sample.py" not in [citation.path for citation in read_citations(response_text(answer))]:
        raise UserError(f"the ledger did not find a sample symbol: {response_text(answer)[:300]}")
    consult = {"tool_name": settings.query_tool, "tool_input": {"query": _SYMBOL}}
    session.fire(
        Kind.AFTER_TOOL, consult | {"tool_response": answer, "mcp_server": {"source": "user"}}
    )
    passed = session.fire(Kind.BEFORE_TOOL, call)
    if passed.returncode or passed.stderr:
        raise UserError(f"a call after a consult did not pass: {_said(passed)}")
    steps = ["deny", "consult", "pass"] if gated else ["consult", "pass"]

    tampering = {"tool_name": "Write", "tool_input": {"file_path": str(folders().state / "x")}}
    if rule := _rule_against(tampering, project):
        stopped = session.fire(Kind.BEFORE_TOOL, tampering)
        if rule not in stopped.stdout:
            raise UserError(f"the guard did not stop a write to its records: {_said(stopped)}")
        steps.append("guard")
    return steps


def _rule_against(call: Json, project: Path) -> str:
    event = typed_call(call["tool_name"], "", call["tool_input"], str(project))
    winner = explain(event).winner if is_on(GUARD) else None
    return winner.rule if winner else ""


class _Session:
    def __init__(self, project: Path) -> None:
        self._project = str(project)
        self._id = SELF_TEST_SESSION + os.urandom(8).hex()
        self._settings = wiring.wired_settings(folders().client)

    def fire(self, kind: Kind, call: Json) -> subprocess.CompletedProcess[str]:
        payload = {"session_id": self._id, "cwd": self._project, "hook_event_name": kind, **call}
        environment = _environment(self._project) | {"LEDGER_GATE_MODE": "hard"}
        for event, group, hook in wiring.hooks_in(self._settings):
            ours = event == kind and wiring.is_our_hook(hook)
            if ours and hook_runner.matches(group.get("matcher"), call["tool_name"]):
                try:
                    return hook_runner.run_hook(hook, payload, environment, self._project)
                except (OSError, subprocess.SubprocessError) as error:
                    raise UserError(f"the {kind} hook did not run: {error}") from None
        raise UserError(f"no {kind} hook of ours matches {call['tool_name']}")


def _sample_project() -> Path:
    project = folders().cache / "self-test"
    project.mkdir(parents=True, exist_ok=True)
    (project / "pyproject.toml").touch()
    (project / "sample.py").write_text(f"def {_SYMBOL}():\n    return True\n")
    return project.resolve()


def _environment(project: str) -> dict[str, str]:
    return clean_environment() | {"CLAUDE_PROJECT_DIR": project}


def _ask_ledger(project: Path) -> list[Json]:
    server = section(read_object(folders().client.registry), "mcpServers", LEDGER_SERVER)
    if not wiring.is_our_server(server):  # an outside ledger would not know the sample
        server = wiring.wanted_server(CODE_ROOT, NEWEST)
    parameters = StdioServerParameters(
        command=server["command"], args=server["args"], env=_environment(str(project)), cwd=project
    )
    with tempfile.TemporaryFile("w+") as complaints:

        async def ask() -> list[Json]:
            with anyio.fail_after(_SERVER_SECONDS):
                async with (
                    stdio_client(parameters, complaints) as streams,
                    ClientSession(*streams) as ledger,
                ):
                    await ledger.initialize()
                    result = await ledger.call_tool("query_ledger", {"query": _SYMBOL})
            return [block.model_dump() for block in result.content]

        try:
            return anyio.run(ask)
        except Exception as error:
            complaints.seek(0)
            cause = complaints.read().strip().rpartition("\n")[2] or repr(error)
            raise UserError(f"the ledger's MCP server did not answer: {cause}") from None


def _said(finished: subprocess.CompletedProcess[str]) -> str:
    return (finished.stderr or finished.stdout).strip() or f"exit code {finished.returncode}"
