"""A stand-in for the Messages API that plays a script, and keeps what each agent was shown.

A script is a list of steps. A step is text, a `use(...)`, a list of those (one message), or a
function from the agent's `Conversation` to any of them. After its script an agent says "Done.".
"""

import json
import threading
import uuid
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def use(tool, **tool_input):
    return {"type": "tool_use", "name": tool, "input": tool_input}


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
            for message in request["messages"]:
                for block in message["content"] if isinstance(message["content"], list) else ():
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

    def saw(self, text):
        """Whether the text reached the model from anywhere but the model itself."""
        for request in self.requests:
            given = [m["content"] for m in request["messages"] if m["role"] != "assistant"]
            if any(text in text_of(content) for content in (request.get("system"), *given)):
                return True
        return False

    def next_message(self, request):
        self.requests.append(request)
        step = self.steps.pop(0) if self.steps else "Done."
        step = step(self) if callable(step) else step
        blocks = []
        for part in step if isinstance(step, list) else [step]:
            if isinstance(part, str):
                blocks.append({"type": "text", "text": part})
            else:
                blocks.append(part | {"id": f"toolu_{uuid.uuid4().hex}"})
                self.asked[blocks[-1]["id"]] = part["name"]
        return blocks


class ScriptedModel(ThreadingHTTPServer):
    """Serves while it is entered. A subagent plays the script whose key is in its prompt."""

    def __init__(self, script, subagents=None):
        super().__init__(("127.0.0.1", 0), _Messages)
        self.main = Conversation(list(script))
        self.subagents = {
            key: Conversation(list(steps)) for key, steps in (subagents or {}).items()
        }
        self.unscripted = Conversation([])
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *failure):
        self.shutdown()
        self.server_close()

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


class _Messages(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if "count_tokens" in self.path:
            return self._reply("application/json", json.dumps({"input_tokens": 1}))
        if "messages" not in request:
            return self.send_error(404)
        speaker = self.server.conversation_for(request, "x-claude-code-agent-id" in self.headers)
        blocks = speaker.next_message(request)
        message = {
            "id": f"msg_{uuid.uuid4().hex}",
            "type": "message",
            "role": "assistant",
            "model": request["model"],
            "content": blocks,
            "stop_reason": "tool_use" if any("id" in block for block in blocks) else "end_turn",
            "usage": {"input_tokens": 1, "output_tokens": 1},
        }
        if request.get("stream"):
            return self._reply("text/event-stream", "".join(_as_stream(message)))
        return self._reply("application/json", json.dumps(message))

    def _reply(self, content_type, text):
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *arguments):
        pass


def _as_stream(message):
    def event(name, **fields):
        return f"event: {name}\ndata: {json.dumps({'type': name, **fields})}\n\n"

    yield event("message_start", message=message | {"content": [], "stop_reason": None})
    for index, block in enumerate(message["content"]):
        if "text" in block:
            emptied, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            emptied = {"input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield event("content_block_start", index=index, content_block=block | emptied)
        yield event("content_block_delta", index=index, delta=delta)
        yield event("content_block_stop", index=index)
    ending = {"stop_reason": message["stop_reason"]}
    yield event("message_delta", delta=ending, usage=message["usage"])
    yield event("message_stop")
