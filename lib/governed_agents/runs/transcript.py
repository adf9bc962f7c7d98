"""A run as a page that a person can read: the conversation, then what governance found."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from governed_agents.results import CheckResult
from governed_agents.runs.context import RunFolder, read_records
from governed_agents.secrets import redact

_SHOWN_CHARACTERS = 2000  # of a tool's input or result; logs/engine.jsonl has it all


def write_transcript(
    folder: RunFolder, task: str, status: str, results: Sequence[CheckResult]
) -> None:
    parts = [f"# Run {folder.path.name}: {status}", "## Task", _quoted(task), "## Conversation"]
    for event in read_records(folder.stream):
        parts += _said(event)
    parts += ["## Governance", _quoted(redact("\n".join(each.details for each in results)))]
    folder.transcript.write_text("\n\n".join(parts) + "\n", "utf-8", "replace")


def _said(event: dict[str, Any]) -> Iterator[str]:
    message = event.get("message")
    blocks = message.get("content") if isinstance(message, dict) else None
    who = "Subagent" if event.get("parent_tool_use_id") else "Agent"
    for block in blocks if isinstance(blocks, list) else ():
        if block.get("type") == "tool_use":
            call = f"{block.get('name')} {json.dumps(block.get('input'), ensure_ascii=False)}"
            yield f"{who} calls:\n{_quoted(call[:_SHOWN_CHARACTERS])}"
        elif block.get("type") == "tool_result":
            title = "Error" if block.get("is_error") else "Result"
            yield f"{title}:\n{_quoted(_text(block.get('content'))[:_SHOWN_CHARACTERS])}"
        elif block.get("type") == "text" and event.get("type") == "assistant":
            yield f"{who} says:\n{_quoted(_text([block]))}"


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(str(block.get("text", "")) for block in content)
    return str(content or "")


def _quoted(text: str) -> str:
    """Fenced, so that nothing an agent says can pass for a heading of ours."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}\n{text}\n{fence}"
