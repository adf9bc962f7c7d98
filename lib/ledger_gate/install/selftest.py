"""Deny, consult, pass, guard: through the hooks and the MCP server that are really wired."""

import os
import tempfile
from functools import partial
from pathlib import Path

import anyio
from mcp import ClientSession, StdioServerParameters, stdio_client

from ledger_gate.base.errors import UserError
from ledger_gate.base.files import Json
from ledger_gate.base.paths import CODE_ROOT, folders
from ledger_gate.base.processes import clean_environment, ledger_command
from ledger_gate.clients import calls, registry
from ledger_gate.clients.payloads import response_text
from ledger_gate.clients.protocol import Client
from ledger_gate.clients.receipt import wired_clients
from ledger_gate.clients.wiring import HookAnswer
from ledger_gate.config.settings import config
from ledger_gate.config.switch_table import GUARD
from ledger_gate.config.switches import is_on
from ledger_gate.consult.calls import is_gated
from ledger_gate.core.citations import read_citations
from ledger_gate.core.events import SELF_TEST_SESSION
from ledger_gate.guard.explain import explain
from ledger_gate.guard.trial import typed_call

_SYMBOL = "prove_the_gate"
_SERVER_SECONDS = 60


def self_test() -> list[str]:
    """Return the steps that were shown to work, or raise at the first that was not."""
    steps = []
    for client in map(registry.get, wired_clients(folders().user)):
        try:
            steps += _prove(client)
        except UserError as error:
            raise UserError(f"{client.title}: {error}") from None
    return list(dict.fromkeys(steps))


def _prove(client: Client) -> list[str]:
    wiring = registry.wiring(client.name, folders().user)
    project, settings = _sample_project(), config().gate
    session = SELF_TEST_SESSION + os.urandom(8).hex()
    environment = clean_environment() | {"LEDGER_GATE_MODE": "hard"}
    fire = partial(wiring.fire, session, str(project), environment=environment)

    tools = (calls.READ_TOOL, *(pattern.replace("*", "x") for pattern in settings.tools))
    # The guard comes before the gate, so the call must be one that no rule stops.
    free = [tool for tool in tools if not _rule_against({"tool": tool, "input": {}}, project)]
    gated = next((tool for tool in free if is_gated(tool, settings)), None)
    call = {"tool": gated or calls.NEVER_GATED_TOOL, "input": {}}

    first = fire(call)
    names_the_ledger = client.tool_name(settings.query_tool) in first.complaint + first.output
    if gated and not (first.is_denial and names_the_ledger):
        raise UserError(f"a call without a consult was not sent to the ledger: {_said(first)}")
    # An outside ledger would not know the sample.
    answer = _ask_ledger(wiring.ledger_command() or ledger_command(CODE_ROOT), project)
    if "sample.py" not in [citation.path for citation in read_citations(response_text(answer))]:
        raise UserError(f"the ledger did not find a sample symbol: {response_text(answer)[:300]}")
    fire({"tool": settings.query_tool, "input": {"query": _SYMBOL}, "response": answer})
    second = fire(call)
    if second.is_denial or second.complaint:
        raise UserError(f"a call after a consult did not pass: {_said(second)}")
    steps = ["deny", "consult", "pass"] if gated else ["consult", "pass"]

    record = {calls.main_field(calls.WRITE_TOOL): str(folders().state / "x")}
    tampering = {"tool": calls.WRITE_TOOL, "input": record}
    if rule := _rule_against(tampering, project):
        stopped = fire(tampering)
        if rule not in stopped.output + stopped.complaint:
            raise UserError(f"the guard did not stop a write to its records: {_said(stopped)}")
        steps.append("guard")
    return steps


def _rule_against(call: Json, project: Path) -> str:
    event = typed_call(call["tool"], "", call["input"], str(project))
    winner = explain(event).winner if is_on(GUARD) else None
    return winner.rule if winner else ""


def _sample_project() -> Path:
    project = folders().cache / "self-test"
    project.mkdir(parents=True, exist_ok=True)
    (project / "pyproject.toml").touch()
    (project / "sample.py").write_text(f"def {_SYMBOL}():\n    return True\n")
    return project.resolve()


def _ask_ledger(command: list[str], project: Path) -> list[Json]:
    parameters = StdioServerParameters(
        command=command[0], args=command[1:], env=clean_environment(), cwd=project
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


def _said(answer: HookAnswer) -> str:
    return (answer.complaint or answer.output).strip() or "the hook said nothing"
