"""The `mot-ledger` MCP server, on standard input and output."""

import asyncio
import ctypes
import gc
import os
import stat
import sys
import time
from contextlib import suppress
from functools import partial
from typing import Any
from urllib.parse import unquote

import anyio
import mcp_types as types
import msgspec
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.shared.exceptions import MCPError

from ledger_gate import __version__
from ledger_gate.base.errors import read_refusal
from ledger_gate.config.tool_names import LEDGER_SERVER
from ledger_gate.core import jobs
from ledger_gate.documents import reload_if_faulty
from ledger_gate.health.alarm import warning
from ledger_gate.ledger import access
from ledger_gate.ledger.tools import LEDGER_TOOLS, Tool, call_tool

_ROOTS_SECONDS = 2
_HEAVY_CALL_SECONDS = 0.04
_OBJECTS_BETWEEN_COLLECTIONS = 20_000  # more than a query holds at once


def _suggest_personas(_session: str, task: str) -> str:
    from ledger_gate.advice.personas.suggest import suggest

    return msgspec.json.encode(suggest(task)).decode()


_TOOLS = {
    **LEDGER_TOOLS,
    "suggest_personas": Tool(
        _suggest_personas,
        "Rank expert subagents for a task, each with a model, prompt and tools.",
        required={"task": str},
        optional={},
    ),
}


async def _lines_of_input() -> Any:
    """Read in the event loop if they come through a pipe. The SDK hands each read to a thread."""
    descriptor = sys.stdin.fileno()
    if stat.S_IFMT(os.fstat(descriptor).st_mode) not in (stat.S_IFIFO, stat.S_IFSOCK):
        return None
    reader = asyncio.StreamReader(limit=sys.maxsize)
    pipe = os.fdopen(os.dup(descriptor), "rb")
    with open(os.devnull, "rb") as nothing:  # so that no child process takes a message
        os.dup2(nothing.fileno(), descriptor)
    loop = asyncio.get_running_loop()
    await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), pipe)
    os.set_blocking(pipe.fileno(), True)  # a socket may be standard output too
    return (line.decode(errors="replace") async for line in reader)


class _Output(anyio.AsyncFile[str]):
    """Writes at once. The SDK's own hands each write and each flush to a thread."""

    async def write(self, text: Any) -> int:
        return self.wrapped.write(text)

    async def flush(self) -> None:
        self.wrapped.flush()


def serve(session: str) -> None:
    """Answer the session that started in this folder, until its client closes the pipe."""

    async def run() -> None:
        server = Server(
            LEDGER_SERVER,
            version=__version__,
            on_list_tools=_list_tools,
            on_call_tool=partial(_answer, session),
        )
        server.middleware.clear()  # tracing, which nothing here collects
        async with stdio_server(await _lines_of_input(), _Output(sys.stdout)) as (
            incoming,
            outgoing,
        ):
            await server.run(incoming, outgoing, server.create_initialization_options())

    with suppress(OSError):
        jobs.wake_team_sync()  # after a reboot with dead hooks, nothing else would
    gc.freeze()  # or every full collection would walk the SDK's models
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    asyncio.run(run())


async def _answer(
    session: str, context: ServerRequestContext[Any], call: types.CallToolRequestParams
) -> types.CallToolResult | types.InputRequiredResult:
    """Runs in the event loop: calls take turns anyway, and a thread would add to each."""
    listed = (call.input_responses or {}).get("roots")
    text, is_error = _call(call, session, listed)
    client = context.session.client_capabilities
    if is_error and read_refusal(text) and listed is None and client and client.roots:
        # The user may have added the folder to the session. Only the client knows.
        request = types.ListRootsRequest()
        if not context.session.can_send_request:
            return types.InputRequiredResult(input_requests={"roots": request})
        with suppress(MCPError):
            listed = await context.session.send_request(
                request, types.ListRootsResult, _ROOTS_SECONDS
            )
            text, is_error = _call(call, session, listed)
    content = types.TextContent(type="text", text=text)
    return types.CallToolResult(content=[content], is_error=is_error)


def _call(call: types.CallToolRequestParams, session: str, listed: object) -> tuple[str, bool]:
    if not os.path.exists(sys.executable):
        return "ledger-gate was uninstalled during this session. Go on without its tools.", True
    roots = listed.roots if isinstance(listed, types.ListRootsResult) else []
    access.working_folders = [unquote(root.uri.path) for root in roots if root.uri.path]
    started = time.process_time()
    text, is_error = call_tool(_TOOLS, call.name, call.arguments or {}, session)
    if time.process_time() - started > _HEAVY_CALL_SECONDS:
        _return_freed_memory()
    # With dead hooks, an answer is the one way left to say so. The cited block stays last.
    if call.name in LEDGER_TOOLS and (trouble := warning(reload_if_faulty)):
        found, fence, cited = text.partition("\n```")
        text = f"{found}\n{trouble}{fence}{cited}"
    return text, is_error


def _return_freed_memory() -> None:
    """glibc would keep it for the rest of the session. Other C libraries lack the function."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


async def _list_tools(
    _context: ServerRequestContext[Any], _page: types.PaginatedRequestParams | None
) -> types.ListToolsResult:
    read_only = types.ToolAnnotations(read_only_hint=True, open_world_hint=False)
    return types.ListToolsResult(
        tools=[
            types.Tool(
                name=name,
                description=tool.description,
                input_schema=tool.schema,
                annotations=read_only,
            )
            for name, tool in _TOOLS.items()
        ]
    )
