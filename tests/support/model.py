"""A stand-in for the Messages API that plays a script, and keeps what each agent was shown.

A script is a list of steps. A step is text, a `use(...)`, a list of those (one message), or a
function from the agent's `Conversation` to any of them. After its script an agent says "Done.".
"""

import json
import uuid
from dataclasses import dataclass, field

from tests.support.server import LocalServer


def use(tool, **tool_input):
    return {"type": "tool_use", "name": tool, "input": tool_input}


def text(words):
    return {"type": "text", "text": words}


def message(blocks, stop_reason, model="scripted", usage=None):
    return {
        "id": f"msg_{uuid.uuid4().hex}",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": blocks,
        "stop_reason": stop_reason,
        "usage": usage or {"input_tokens": 1, "output_tokens": 1},
    }


def event_stream(events):
    """The reply that sends these as server-sent events, each named by its `type`."""
    frames = (f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    return 200, "".join(frames).encode(), ("Content-Type", "text/event-stream")


def text_of(content):
    if isinstance(content, list):
        return "\n".join(text_of(block.get("text", block.get("content"))) for block in content)
    return content if isinstance(content, str) else ""


@dataclass
class ToolResult:
    tool: str
    text: str
    failed: bool


@dataclass
class Conversation:
    steps: list
    requests: list = field(default_factory=list)
    asked: dict = field(default_factory=dict)  # tool use id to tool name, in order

    @property
    def results(self):
        """The result of each scripted call that got one, in the order of the script."""
        shown = {}
        for request in self.requests:
            for turn in request["messages"]:
                for block in turn["content"] if isinstance(turn["content"], list) else ():
                    if block["type"] == "tool_result":
                        shown.setdefault(block["tool_use_id"], block)
        return [
            ToolResult(tool, text_of(shown[key].get("content")), shown[key].get("is_error", False))
            for key, tool in self.asked.items()
            if key in shown
        ]

    @property
    def failures(self):
        return [result.failed for result in self.results]

    @property
    def models(self):
        return [request["model"] for request in self.requests]

    @property
    def tools(self):
        return [tool["name"] for tool in self.requests[-1].get("tools", ())]

    def saw(self, words):
        """Whether the words reached the model from anywhere but the model itself."""
        for request in self.requests:
            given = [m["content"] for m in request["messages"] if m["role"] != "assistant"]
            if any(words in text_of(content) for content in (request.get("system"), *given)):
                return True
        return False

    def next_message(self, request):
        self.requests.append(request)
        step = self.steps.pop(0) if self.steps else "Done."
        step = step(self) if callable(step) else step
        blocks = []
        for part in step if isinstance(step, list) else [step]:
            if isinstance(part, str):
                blocks.append(text(part))
            else:
                blocks.append(part | {"id": f"toolu_{uuid.uuid4().hex}"})
                self.asked[blocks[-1]["id"]] = part["name"]
        return blocks


class ScriptedModel(LocalServer):
    """Serves while it is entered. A subagent plays the script whose key is in its prompt."""

    def __init__(self, script, subagents=None):
        super().__init__()
        self.main = Conversation(list(script))
        self.subagents = {
            key: Conversation(list(steps)) for key, steps in (subagents or {}).items()
        }
        self.unscripted = Conversation([])

    @property
    def environment(self):
        """Sends a client here, and its other traffic to a proxy that refuses it."""
        return {
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": "not-a-key",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "HTTPS_PROXY": self.url,
            "NO_PROXY": "127.0.0.1",
        }

    def conversation_for(self, request, from_subagent):
        if not from_subagent:
            return self.main if request.get("tools") else self.unscripted
        task = text_of(request["messages"][0]["content"])
        return next((each for key, each in self.subagents.items() if key in task), self.unscripted)

    def respond(self, request):
        asked = request.json
        if "count_tokens" in request.path:
            return 200, {"input_tokens": 1}
        if "messages" not in asked:
            return 404, {}
        speaker = self.conversation_for(asked, "x-claude-code-agent-id" in request.headers)
        blocks = speaker.next_message(asked)
        ending = "tool_use" if any("id" in block for block in blocks) else "end_turn"
        reply = message(blocks, ending, asked["model"])
        return event_stream(_as_stream(reply)) if asked.get("stream") else (200, reply)


def _as_stream(reply):
    def event(name, **fields):
        return {"type": name, **fields}

    yield event("message_start", message=reply | {"content": [], "stop_reason": None})
    for index, block in enumerate(reply["content"]):
        if "text" in block:
            emptied, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            emptied = {"input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield event("content_block_start", index=index, content_block=block | emptied)
        yield event("content_block_delta", index=index, delta=delta)
        yield event("content_block_stop", index=index)
    ending = {"stop_reason": reply["stop_reason"]}
    yield event("message_delta", delta=ending, usage=reply["usage"])
    yield event("message_stop")
