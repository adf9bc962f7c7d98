"""`openclaw agent exec`, which runs one turn without a Gateway."""

import math

from governed_agents.engines.base import Engine, EngineReply, EngineRequest, no_answer
from governed_agents.process import Completed
from governed_agents.report import json_objects


def _arguments(request: EngineRequest) -> list[str]:
    arguments = ["agent", "exec", "--message-file", "-", "--cwd", str(request.cwd), "--json"]
    arguments += ["--timeout", str(math.ceil(request.timeout))]
    if request.model:
        # OpenClaw looks a bare alias up under its default provider, where it is unknown.
        provider = "anthropic/" if request.model in ("opus", "sonnet") else ""
        arguments += ["--model", provider + request.model]
    return [*arguments, *request.arguments]


def _read(done: Completed) -> EngineReply:
    results = [data for data in json_objects(done.stdout) if "ok" in data]
    if not results:
        return no_answer(done)
    result = results[-1]
    model, cost = str(result.get("model") or ""), result.get("costusd")
    if not result["ok"]:
        fault = (result.get("error") or {}).get("message") or result.get("status") or "it failed"
        return EngineReply(fault=str(fault), model=model, cost_usd=cost)
    return EngineReply(str(result.get("final") or ""), model=model, cost_usd=cost)


ENGINE = Engine("openclaw", "openclaw", _arguments, _read)
