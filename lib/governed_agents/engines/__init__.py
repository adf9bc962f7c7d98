"""The one way to start an agent's command-line program."""

import os
import shutil
from dataclasses import replace

from governed_agents import process
from governed_agents.engines import claude, codex, openclaw
from governed_agents.engines.base import Engine, EngineReply, EngineRequest

__all__ = ["ENGINES", "EngineReply", "EngineRequest", "engine_named", "run_engine"]

REVIEWER_VARIABLE = "GOVERNED_AGENTS_REVIEWER"
ENGINES: dict[str, Engine] = {
    "claude": claude.ENGINE,
    "codex": codex.ENGINE,
    "codex53": replace(codex.ENGINE, default_model="gpt-5.3-codex"),
    "openclaw": openclaw.ENGINE,
}


def engine_named(name: str) -> Engine:
    try:
        return ENGINES[name.strip().lower()]
    except KeyError:
        raise ValueError(f"unknown engine `{name}`; use {', '.join(ENGINES)}") from None


def run_engine(name: str, request: EngineRequest) -> EngineReply:
    """Run one turn. All that is not the agent's own doing comes back as `fault`."""
    engine = engine_named(name)
    if fault := cannot_start(name):
        return EngineReply(fault=fault)
    request = engine.prepare(replace(request, model=request.model or engine.default_model))
    done = process.run(
        [engine.program, *engine.arguments(request)],
        request.cwd,
        request.timeout,
        stdin=request.prompt,
        env={**request.env, **({REVIEWER_VARIABLE: "1"} if request.is_reviewer else {})},
        on_line=request.on_line,
    )
    try:
        reply = EngineReply(fault=done.fault) if done.fault else engine.read(done)
    except (AttributeError, TypeError):  # a field of its JSON has another type than documented
        reply = EngineReply(fault=f"its output has an unknown form: {done.tail[-500:]}")
    if done.exit_code and not reply.fault:
        reply = replace(reply, fault=f"exit code {done.exit_code}: {done.tail[-500:]}")
    return replace(
        reply,
        fault=reply.fault and f"{engine.program}: {reply.fault}",
        model=reply.model or request.model,
        process=done,
    )


def cannot_start(name: str) -> str:
    """Why the engine cannot be started here, or nothing."""
    engine = engine_named(name)
    if os.environ.get(REVIEWER_VARIABLE):
        return "a reviewer may not start another agent"
    if shutil.which(engine.program) is None:
        return f"`{engine.program}` is not on PATH; install it with `npm i -g {engine.package}`"
    return ""
