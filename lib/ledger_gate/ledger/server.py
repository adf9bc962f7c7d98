"""The `mot-ledger` MCP server, on standard input and output."""

import asyncio
import gc
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import mcp_types as types
import msgspec
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from ledger_gate import __version__
from ledger_gate.client.names import LEDGER_SERVER
from ledger_gate.evidence.alarm import warning
from ledger_gate.ledger.tools import LEDGER_TOOLS, Tool, call_tool


class _Task(msgspec.Struct):
    task: str


def _suggest_personas(arguments: dict[str, Any], _session: str) -> str:
    from ledger_gate.advice.tools import suggest_personas

    return suggest_personas(msgspec.convert(arguments, _Task).task)


_TOOLS = {
    **LEDGER_TOOLS,
    "suggest_personas": Tool(
        _suggest_personas,
        "Rank the expert subagents worth calling in for a task, each with the reason, a model, "
        "a system prompt and a tool scope.",
        {"task": {"type": "string"}},
        ("task",),
    ),
}


def serve(session: str) -> None:
    """Answer the session that started in this folder, until its client closes the pipe."""
    # One thread keeps one set of caches and one malloc arena, and calls take turns anyway.
    worker = ThreadPoolExecutor(1)

    async def answer(
        _context: ServerRequestContext[Any], call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        result = worker.submit(_call, call.name, call.arguments or {}, session)
        text, is_error = await asyncio.wrap_future(result)
        return types.CallToolResult(
            content=[types.TextContent(type="text", text=text)], is_error=is_error
        )

    async def run() -> None:
        server = Server(
            LEDGER_SERVER, version=__version__, on_list_tools=_list_tools, on_call_tool=answer
        )
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    gc.freeze()  # or every full collection would walk the SDK's models
    asyncio.run(run())


def _call(name: str, arguments: dict[str, Any], session: str) -> tuple[str, bool]:
    """With dead hooks, an answer is the one way left to say so. The cited block stays last."""
    text, is_error = call_tool(_TOOLS, name, arguments, session)
    if name in LEDGER_TOOLS and (trouble := warning()):
        found, fence, cited = text.partition("\n```")
        text = f"{found}\n{trouble}{fence}{cited}"
    return text, is_error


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
