"""A local stand-in for the Responses API, which the real `codex` talks to."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def say(text):
    return {
        "type": "message",
        "role": "assistant",
        "content": [{"type": "output_text", "text": text}],
    }


def shell(command):
    arguments = json.dumps({"cmd": command})
    return {"type": "function_call", "name": "exec_command", "arguments": arguments}


class ScriptedResponses(ThreadingHTTPServer):
    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), _Responses)
        self.script, self.requests = list(script), []
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *failure):
        self.shutdown()
        self.server_close()

    @property
    def config(self):
        return (
            'model_provider = "local"\n[analytics]\nenabled = false\n[features]\nplugins = false\n'
            f'[model_providers.local]\nname = "local"\nbase_url = "{self.url}"\n'
            'wire_api = "responses"\nrequest_max_retries = 0\nstream_max_retries = 0\n'
        )


class _Responses(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.requests.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
        if not self.server.script:
            return self.send_error(400, "The script is over")
        number = len(self.server.requests)
        item = self.server.script.pop(0) | {"id": f"item-{number}", "call_id": f"call-{number}"}
        events = [
            {"type": "response.created", "response": {"id": f"response-{number}"}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": f"response-{number}"}},
        ]
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        frames = (f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
        self.wfile.write("".join(frames).encode())
        return None

    def log_message(self, *arguments):
        pass
