"""Scripted stand-ins for the two paid APIs that advice can call."""

import json
import re
from collections import Counter

from tests.support.model import message, text
from tests.support.server import LocalServer

# These servers are on loopback, so a call that heeds the proxy variables fails.
UNUSABLE_PROXY = {"http_proxy": "unusable://proxy"}


class ChatServer(LocalServer):
    """Chat completions. Each reply is JSON content, an HTTP status, raw bytes, or None to hang."""

    def __init__(self, *replies):
        super().__init__()
        self.replies = list(replies)

    def respond(self, request):
        reply = self.replies.pop(0)
        if reply is None:
            self.released.wait()
        if isinstance(reply, int):
            return reply, {"error": {"code": "rate_limit_exceeded"}}
        if isinstance(reply, bytes):
            return 200, reply
        return 200, {"choices": [{"message": {"content": json.dumps(reply)}}]}


def api_error(status, kind="api_error"):
    body = {"type": "error", "error": {"type": kind, "message": "scripted"}}
    return status, body, ("retry-after-ms", "1")


class PlantedModels(LocalServer):
    """The Messages API. A model searches once, then is right on its planted number of cases.

    A task ends in `<category> case <number>`. `interfere(step)` may give another response.
    """

    def __init__(self, right=None, interfere=lambda step: None):
        super().__init__()
        self.right, self.interfere = right or {}, interfere
        self.paid = Counter()  # by (kind of step, task, model)
        self.usage = {"input_tokens": 1000, "output_tokens": 100}

    @property
    def environment(self):
        return {"ANTHROPIC_BASE_URL": self.url, "ANTHROPIC_API_KEY": "not-a-key"} | UNUSABLE_PROXY

    def respond(self, sent):
        request = sent.json
        if {"temperature", "top_p", "top_k"} & request.keys():
            return api_error(400, "invalid_request_error")
        step, blocks = self._judge(request) if "output_config" in request else self._work(request)
        if response := self.interfere(step):
            return response
        self.paid[step] += 1
        return self.message(blocks, "tool_use" if step[0] == "search" else "end_turn")

    def message(self, blocks, stop_reason):
        thought = {"type": "thinking", "thinking": "Hm.", "signature": "signed"}
        return 200, message([thought, *blocks], stop_reason, usage=self.usage)

    def _work(self, request):
        task, model = request["messages"][0]["content"], request["model"].split("-")[1]
        if len(request["messages"]) == 1:
            call = {"id": "toolu_1", "name": "query_ledger", "input": {"query": "add_numbers"}}
            return ("search", task, model), [{"type": "tool_use", **call}]
        assert request["messages"][1]["content"][0]["signature"] == "signed"
        assert "src/app.py" in request["messages"][2]["content"][0]["content"]
        category, number = re.search(r"(\w+) case (\d+)$", task).groups()
        is_right = int(number) < self.right.get(category, {}).get(model, 100)
        # The length of its name lets this server, and no judge, tell who answered.
        words = f"I am Claude {model.title()} 5.5. {'RIGHT' if is_right else 'WRONG'} {len(model)}"
        return ("answer", task, model), [text(words)]

    def _judge(self, request):
        case = json.loads(request["messages"][0]["content"])
        passed = "RIGHT" in case["answer"]
        grade = {"reason": "Scripted.", "score": float(passed), "pass": passed}
        return ("judge", case["task"], case["answer"][-1]), [text(json.dumps(grade))]
