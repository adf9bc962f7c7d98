"""The ledger's tools as a model sees them, whatever carries the call."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import msgspec

from ledger_gate.base.errors import Refusal, UserError
from ledger_gate.base.faults import log_bug
from ledger_gate.ledger import api


class Tool(NamedTuple):
    run: Callable[[dict[str, Any], str], str]
    """Takes the arguments and the folder in which the session started."""
    description: str
    types: dict[str, str]
    """The JSON type of each argument."""
    required: tuple[str, ...] = ()

    @property
    def schema(self) -> dict[str, Any]:
        properties = {name: {"type": kind} for name, kind in self.types.items()}
        required = {"required": list(self.required)} if self.required else {}
        return {"type": "object", "properties": properties, **required}


class _Query(msgspec.Struct):
    query: str
    root: str | None = None
    limit: int | None = None


class _Orient(msgspec.Struct):
    path: str | None = None


def _query_ledger(arguments: dict[str, Any], session: str) -> str:
    asked = msgspec.convert(arguments, _Query, strict=False)
    return api.query(asked.query, asked.root, asked.limit, session=session).text


def _orient_me(arguments: dict[str, Any], session: str) -> str:
    return api.orient(msgspec.convert(arguments, _Orient).path, session=session)


LEDGER_TOOLS = {
    "query_ledger": Tool(
        _query_ledger,
        'Search the code before grep or Read: a question, a symbol or an "exact string".',
        {"query": "string", "root": "string", "limit": "integer"},
        ("query",),
    ),
    "orient_me": Tool(
        _orient_me,
        "Map the project or a folder, or outline a file.",
        {"path": "string"},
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
        return Refusal("bad-arguments", f"Bad arguments for {name}: {error}.").as_json(), True
    except Refusal as refusal:
        return refusal.as_json(), True
    except (UserError, OSError) as error:
        return str(error), True
    except Exception as error:
        return f"ledger-gate: {log_bug(name, error)}", True
