"""Stand-ins for the model APIs of the other clients. They play the scripts of `model.py`.

Each turns a request into the Messages API's shape, so one `Conversation` reads them all.
"""

import json
import re

from tests.support.model import Conversation, event_stream, text_of
from tests.support.server import LocalServer


class Dialect(LocalServer):
    """Serves while it is entered. A subagent plays the script whose key is in its prompt."""

    path = ""  # of the requests that ask for a message

    def __init__(self, script, subagents=None):
        super().__init__()
        self.main = Conversation(list(script))
        self.subagents = {key: Conversation(list(each)) for key, each in (subagents or {}).items()}

    def turns(self, asked):
        """What the model is given: texts, and the results of calls."""
        raise NotImplementedError

    def reply(self, blocks, request):
        raise NotImplementedError

    def respond(self, request):
        if not re.search(self.path, request.path):
            return 404, {}
        asked = request.json
        if not asked.get("tools") and "input" not in asked:  # for a title, a summary or a route
            return self.reply([{"text": "{}"}], request)
        turns = list(self.turns(asked))
        prompts = "\n".join(turn["content"] for turn in turns if isinstance(turn["content"], str))
        speaker = next((each for key, each in self.subagents.items() if key in prompts), self.main)
        return self.reply(speaker.next_message({"messages": turns}), request)


class Responses(Dialect):
    """OpenAI's Responses API. A call whose only input is `freeform` is sent as plain text."""

    path = "/responses$"

    def turns(self, asked):
        yield _given(asked.get("instructions"))
        for item in asked["input"]:
            if "output" in item:
                yield _result(item["call_id"], item["output"])
            elif item.get("role") not in (None, "assistant"):
                yield _given(item.get("content"))

    def reply(self, blocks, request):
        response = {"response": {"id": f"resp_{len(self.requests)}"}}
        items = [{"type": "response.output_item.done", "item": _item(block)} for block in blocks]
        return event_stream(
            [
                {"type": "response.created"} | response,
                *items,
                {"type": "response.completed"} | response,
            ]
        )


class ChatCompletions(Dialect):
    path = "/chat/completions$"

    def turns(self, asked):
        for turn in asked["messages"]:
            if turn["role"] == "tool":
                yield _result(turn["tool_call_id"], turn["content"])
            elif turn["role"] != "assistant":
                yield _given(turn["content"])

    def reply(self, blocks, request):
        delta = {"role": "assistant", "content": "".join(each.get("text", "") for each in blocks)}
        for index, call in enumerate(block for block in blocks if "id" in block):
            function = {"name": call["name"], "arguments": json.dumps(call["input"])}
            entry = {"index": index, "id": call["id"], "type": "function", "function": function}
            delta.setdefault("tool_calls", []).append(entry)
        ending = "tool_calls" if "tool_calls" in delta else "stop"
        choices = [{"index": 0, "delta": delta, "finish_reason": ending}]
        return _one_event({"id": f"chat_{len(self.requests)}", "choices": choices})


class GenerateContent(Dialect):
    """Google's Gemini API."""

    path = "(?i)generateContent"

    def turns(self, asked):
        for turn in (asked.get("systemInstruction", {}), *asked["contents"]):
            for part in turn.get("parts", ()) if turn.get("role") != "model" else ():
                if answer := part.get("functionResponse"):
                    # The client puts the tool's name before our id.
                    call_id = answer["id"].rpartition("__")[2]
                    yield _result(call_id, "\n".join(map(str, answer["response"].values())))
                else:
                    yield _given([part])

    def reply(self, blocks, request):
        parts = [
            {"functionCall": {"id": each["id"], "name": each["name"], "args": each["input"]}}
            if "id" in each
            else {"text": each["text"]}
            for each in blocks
        ]
        content = {"role": "model", "parts": parts}
        body = {"candidates": [{"content": content, "finishReason": "STOP"}]}
        return _one_event(body) if ":stream" in request.path else (200, body)


def _given(content):
    return {"role": "user", "content": text_of(content)}


def _result(call_id, content):
    block = {"type": "tool_result", "tool_use_id": call_id, "content": content}
    return {"role": "user", "content": [block]}


def _item(block):
    if "id" not in block:
        content = [{"type": "output_text", "text": block["text"]}]
        return {"type": "message", "role": "assistant", "content": content}
    call = {"call_id": block["id"], "name": block["name"], "namespace": block.get("namespace")}
    if "freeform" in block["input"]:
        return call | {"type": "custom_tool_call", "input": block["input"]["freeform"]}
    return call | {"type": "function_call", "arguments": json.dumps(block["input"])}


def _one_event(body):
    return 200, f"data: {json.dumps(body)}\n\n".encode(), ("Content-Type", "text/event-stream")
