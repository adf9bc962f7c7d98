"""What advice adds to the MCP server."""

import msgspec

from ledger_gate.advice.personas.suggest import suggest


def suggest_personas(task: str) -> str:
    return msgspec.json.encode(suggest(task)).decode()
