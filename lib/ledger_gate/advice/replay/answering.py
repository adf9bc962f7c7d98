"""The tool loop in which a model answers a task from the ledger."""

from typing import Any

from ledger_gate.advice.replay.attempts import Attempt
from ledger_gate.advice.replay.calls import Caller, Unfinished, text_of
from ledger_gate.advice.replay.tasks import Task
from ledger_gate.ledger.tools import LEDGER_TOOLS, call_tool

_MOST_TURNS = 8
_SYSTEM = (
    "You answer a developer's question about a code repository, which you can see only through "
    "your tools. Search before you answer. If the task is only a name or a few words, say what "
    "that is and where. If it asks for a change, say exactly what to change and where. Cite files "
    "and lines, claim only what you saw, and say so if the repository does not hold the answer. "
    "Be brief."
)
_TOOLS = [
    {"name": name, "description": tool.description, "input_schema": tool.schema}
    for name, tool in LEDGER_TOOLS.items()
]


def answer(task: Task, attempt: Attempt, caller: Caller) -> str:
    """Carry the attempt's conversation on to its last message, and return the text of that."""
    messages = attempt.conversation
    if not messages:
        messages.append({"role": "user", "content": task.task})
    while messages[-1]["role"] == "user" or _run_tools(task, messages):
        is_last = len(messages) >= 2 * _MOST_TURNS - 1
        reply = caller.ask(
            attempt.model,
            system=_SYSTEM,
            messages=messages,
            tools=_TOOLS,
            tool_choice={"type": "none" if is_last else "auto"},
        )
        if reply.stop_reason not in ("end_turn", "tool_use"):  # such as cut off, or refused
            raise Unfinished(
                f"{attempt.model} gave no answer (it stopped with {reply.stop_reason})"
            )
        goes_on = reply.stop_reason == "tool_use" and not is_last
        blocks = [block for block in reply.blocks if goes_on or block["type"] == "text"]
        messages.append({"role": "assistant", "content": blocks})
        attempt.input_tokens += reply.input_tokens
        attempt.output_tokens += reply.output_tokens
        attempt.cost_usd += reply.cost_usd
        attempt.save()
    return text_of(messages[-1]["content"])


def tool_results(attempt: Attempt) -> list[str]:
    """What the ledger showed the model."""
    turns = attempt.conversation[2::2]
    return [
        block["content"] for turn in turns for block in turn["content"] if not block["is_error"]
    ]


def _run_tools(task: Task, messages: list[dict[str, Any]]) -> bool:
    """Append the results of the tools that the last message calls. False if it calls none."""
    results = []
    for block in messages[-1]["content"]:
        if block["type"] == "tool_use":
            text, is_error = call_tool(LEDGER_TOOLS, block["name"], block["input"], task.root)
            result = {"tool_use_id": block["id"], "content": text, "is_error": is_error}
            results.append({"type": "tool_result", **result})
    if results:
        messages.append({"role": "user", "content": results})
    return bool(results)
