"""`openclaw agent exec`, which runs one turn without a Gateway."""

import json
import math
import os
from dataclasses import replace
from pathlib import Path

from governed_agents.engines.base import Engine, EngineReply, EngineRequest, no_answer
from governed_agents.process import Completed
from governed_agents.report import json_objects

_INCLUDE_ROOTS = "OPENCLAW_INCLUDE_ROOTS"


def _prepare(request: EngineRequest) -> EngineRequest:
    """A reviewer gets the user's config with every tool denied. No option does that."""
    if not request.is_reviewer:
        return request
    users = _users_config()
    included = {"$include": str(users)} if users.is_file() else {}
    config = request.cwd / "reviewer.json"
    config.write_text(json.dumps({**included, "tools": {"deny": ["*"]}}))
    roots = os.pathsep.join(filter(None, [str(users.parent), os.environ.get(_INCLUDE_ROOTS)]))
    arguments = ["--config", str(config), *request.arguments]
    return replace(request, arguments=arguments, env={**request.env, _INCLUDE_ROOTS: roots})


def _users_config() -> Path:
    home = os.environ.get("OPENCLAW_HOME") or "~"
    profile = os.environ.get("OPENCLAW_PROFILE") or "default"
    folder = ".openclaw" if profile == "default" else f".openclaw-{profile}"
    state = os.environ.get("OPENCLAW_STATE_DIR") or f"{home}/{folder}"
    path = os.environ.get("OPENCLAW_CONFIG_PATH") or f"{state}/openclaw.json"
    return Path(path).expanduser().resolve()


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


ENGINE = Engine("openclaw", "openclaw", _arguments, _read, prepare=_prepare)
