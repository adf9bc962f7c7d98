"""The ledger's tools as a model sees them, whatever carries the call."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import msgspec

from ledger_gate.errors import Refusal, UserError
from ledger_gate.evidence.faults import log_bug
from ledger_gate.ledger import api


class Tool(NamedTuple):
    run: Callable[[dict[str, Any], str], str]
    """Takes the arguments and the folder in which the session started."""
    description: str
    properties: dict[str, dict[str, str]]
    required: tuple[str, ...] = ()

    @property
    def schema(self) -> dict[str, Any]:
        return {"type": "object", "properties": self.properties, "required": list(self.required)}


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


LEDGER_TOOLS = {
    "query_ledger": Tool(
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
    "orient_me": Tool(
        _orient_me,
        "Map the project or a folder by importance, or outline a file.",
        {"path": {"type": "string"}},
    ),
}


def call_tool(
    tools: Mapping[str, Tool], name: str, arguments: dict[str, Any], session: str
) -> tuple[str, bool]:
    """The text of the answer, and whether it is an error."""
    if name not in tools:
        return f"There is no tool {name!r}. The tools are {', '.join(tools)}.", True
    try:
        return tools[name].run(arguments, session), False
    except msgspec.ValidationError as error:
        return str(Refusal(f"Bad arguments for {name}: {error}.")), True
    except (UserError, OSError) as error:
        return str(error), True
    except Exception as error:
        return f"ledger-gate: {log_bug(name, error)}", True
