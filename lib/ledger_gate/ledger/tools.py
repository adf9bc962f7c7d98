"""The ledger's tools as a model sees them, whatever carries the call."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec

from ledger_gate.base.errors import Refusal, UserError
from ledger_gate.base.faults import log_bug
from ledger_gate.ledger import api

_JSON_TYPES = {str: "string", int: "integer"}


@dataclass(frozen=True)
class Tool:
    run: Callable[..., str]
    """Takes the folder in which the session started, and then the arguments by name."""
    description: str
    required: dict[str, type]
    optional: dict[str, type]

    @property
    def schema(self) -> dict[str, Any]:
        types = self.required | self.optional
        properties = {name: {"type": _JSON_TYPES[kind]} for name, kind in types.items()}
        required = {"required": list(self.required)} if self.required else {}
        return {"type": "object", "properties": properties, **required}

    def checked(self, arguments: dict[str, Any]) -> dict[str, Any]:
        return msgspec.structs.asdict(msgspec.convert(arguments, self._shape, strict=False))

    @cached_property
    def _shape(self) -> type[msgspec.Struct]:
        optional = [(name, kind | None, None) for name, kind in self.optional.items()]
        return msgspec.defstruct("Arguments", [*self.required.items(), *optional])


LEDGER_TOOLS = {
    "query_ledger": Tool(
        lambda session, query, root, limit: api.query(query, root, limit, session=session).text,
        'Search the code before grep or Read: an issue, question, symbol or "exact string".',
        required={"query": str},
        optional={"root": str, "limit": int},
    ),
    "orient_me": Tool(
        lambda session, path: api.orient(path, session=session),
        "Map the project or a folder, or outline a file.",
        required={},
        optional={"path": str},
    ),
}


def call_tool(
    tools: Mapping[str, Tool], name: str, arguments: dict[str, Any], session: str
) -> tuple[str, bool]:
    """The text of the answer, and whether it is an error."""
    if name not in tools:
        return f"There is no tool {name!r}. The tools are {', '.join(tools)}.", True
    try:
        return tools[name].run(session, **tools[name].checked(arguments)), False
    except msgspec.ValidationError as error:
        return Refusal("bad-arguments", f"Bad arguments for {name}: {error}.").as_json(), True
    except Refusal as refusal:
        return refusal.as_json(), True
    except (UserError, OSError) as error:
        return str(error), True
    except Exception as error:
        return f"ledger-gate: {log_bug(name, error)}", True
