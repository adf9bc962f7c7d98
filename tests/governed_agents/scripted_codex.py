"""A local stand-in for the Responses API, which the real `codex` talks to."""

import json

from tests.support.model import event_stream
from tests.support.server import LocalServer


def say(text):
    return {
        "type": "message",
        "role": "assistant",
        "content": [{"type": "output_text", "text": text}],
    }


def shell(command):
    arguments = json.dumps({"cmd": command})
    return {"type": "function_call", "name": "exec_command", "arguments": arguments}


class ScriptedResponses(LocalServer):
    def __init__(self, script):
        super().__init__()
        self.script = list(script)

    @property
    def config(self):
        return (
            'model_provider = "local"\n[analytics]\nenabled = false\n[features]\nplugins = false\n'
            f'[model_providers.local]\nname = "local"\nbase_url = "{self.url}"\n'
            'wire_api = "responses"\nrequest_max_retries = 0\nstream_max_retries = 0\n'
        )

    def respond(self, request):
        if not self.script:
            return 400, {"error": {"message": "The script is over"}}
        number = len(self.requests)
        item = self.script.pop(0) | {"id": f"item-{number}", "call_id": f"call-{number}"}
        response = {"id": f"response-{number}"}
        events = [
            {"type": "response.created", "response": response},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": response},
        ]
        return event_stream(events)
