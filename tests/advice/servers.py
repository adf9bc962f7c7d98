"""Scripted stand-ins for the two paid APIs that advice can call."""

import json
import re
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Server(ThreadingHTTPServer):
    """Serves while it is entered. `respond(request)` gives a status, a body and perhaps headers."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.headers, self.paths = [], [], []
        self.released = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *failure):
        self.released.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, *arguments):
        """Callers are killed on purpose."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.headers.append(self.headers)
        self.server.paths.append(self.path)
        status, body, *headers = self.server.respond(request)
        self.send_response(status)
        for name, value in [("Content-Type", "application/json"), *headers]:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    def log_message(self, *arguments):
        pass


class ChatServer(Server):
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


def text(words):
    return {"type": "text", "text": words}


class PlantedModels(Server):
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
        return {"ANTHROPIC_BASE_URL": self.url, "ANTHROPIC_API_KEY": "not-a-key"}

    def respond(self, request):
        if {"temperature", "top_p", "top_k"} & request.keys():
            return api_error(400, "invalid_request_error")
        step, blocks = self._judge(request) if "output_config" in request else self._work(request)
        if response := self.interfere(step):
            return response
        self.paid[step] += 1
        return self.message(blocks, "tool_use" if step[0] == "search" else "end_turn")

    def message(self, blocks, stop_reason):
        thought = {"type": "thinking", "thinking": "Hm.", "signature": "signed"}
        fields = {"id": "msg_1", "type": "message", "role": "assistant", "model": "scripted"}
        content = {"content": [thought, *blocks], "stop_reason": stop_reason, "usage": self.usage}
        return 200, fields | content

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
