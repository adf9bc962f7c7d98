"""The `mot-ledger` MCP server, on standard input and output."""

from collections.abc import Callable
from typing import Any, NamedTuple

import anyio
import mcp_types as types
import msgspec
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from ledger_gate import __version__
from ledger_gate.consult.settings import LEDGER_SERVER
from ledger_gate.errors import UserError
from ledger_gate.evidence.faults import log_bug
from ledger_gate.ledger import api


class _Query(msgspec.Struct):
    query: str
    root: str | None = None
    limit: int | None = None


class _Orient(msgspec.Struct):
    path: str | None = None


def _query_ledger(arguments: dict[str, Any], session: str) -> str:
    asked = msgspec.convert(arguments, _Query, strict=False)
    limit = api.DEFAULT_LIMIT if asked.limit is None else asked.limit
    return api.query(asked.query, asked.root, limit, session=session).text


def _orient_me(arguments: dict[str, Any], session: str) -> str:
    return api.orient(msgspec.convert(arguments, _Orient).path, session=session)


class _Tool(NamedTuple):
    run: Callable[[dict[str, Any], str], str]
    description: str
    properties: dict[str, dict[str, str]]
    required: tuple[str, ...] = ()


_TOOLS = {
    "query_ledger": _Tool(
        _query_ledger,
        "Search this project's code; use it before grep or Read. Give a question in words, a "
        'symbol (definition, then users) or an "exact string" in double quotes. Returns ranked '
        "files with current line numbers.",
        {
            "query": {"type": "string"},
            "root": {"type": "string", "description": "A worktree or subfolder to search"},
            "limit": {"type": "integer", "description": f"Files, default {api.DEFAULT_LIMIT}"},
        },
        ("query",),
    ),
    "orient_me": _Tool(
        _orient_me,
        "Map the project or a folder by importance, or outline a file.",
        {"path": {"type": "string"}},
    ),
}


def serve(session: str) -> None:
    """Answer the session that started in this folder, until its client closes the pipe."""

    async def call_tool(
        _context: ServerRequestContext[Any], call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        text, is_error = await anyio.to_thread.run_sync(
            _call, call.name, call.arguments or {}, session
        )
        return types.CallToolResult(
            content=[types.TextContent(type="text", text=text)], is_error=is_error
        )

    async def run() -> None:
        server = Server(
            LEDGER_SERVER, version=__version__, on_list_tools=_list_tools, on_call_tool=call_tool
        )
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    anyio.run(run)


async def _list_tools(
    _context: ServerRequestContext[Any], _page: types.PaginatedRequestParams | None
) -> types.ListToolsResult:
    read_only = types.ToolAnnotations(read_only_hint=True, open_world_hint=False)
    return types.ListToolsResult(
        tools=[
            types.Tool(
                name=name,
                description=tool.description,
                input_schema={
                    "type": "object",
                    "properties": tool.properties,
                    "required": list(tool.required),
                },
                annotations=read_only,
            )
            for name, tool in _TOOLS.items()
        ]
    )


def _call(name: str, arguments: dict[str, Any], session: str) -> tuple[str, bool]:
    if name not in _TOOLS:
        return f"There is no tool {name!r}. The tools are {', '.join(_TOOLS)}.", True
    try:
        return _TOOLS[name].run(arguments, session), False
    except msgspec.ValidationError as error:
        return f"Bad arguments for {name}: {error}.", True
    except (UserError, OSError) as error:
        return str(error), True
    except Exception as error:
        return f"ledger-gate: {log_bug(name, error)}", True
