"""`codex exec`."""

import re

from governed_agents.engines.base import Engine, EngineReply, EngineRequest, json_lines, no_answer
from governed_agents.process import Completed

_SANDBOX_FAULT = re.compile(
    r"^bwrap: .*|^.*(?:bubblewrap is unavailable|error running landlock|sandbox_apply: "
    r"|sandbox helper failed|failed to (?:start|initialize|set up) (?:the )?sandbox).*",
    re.I | re.M,
)


def _arguments(request: EngineRequest) -> list[str]:
    arguments = ["exec", "--json", "--skip-git-repo-check", "-C", str(request.cwd)]
    if request.is_reviewer:
        arguments += ["--sandbox", "read-only", "--ephemeral"]
    else:
        arguments += ["--sandbox", "workspace-write"]
    if request.model:
        arguments.append(f"--model={request.model}")
    return [*arguments, *request.arguments, "-"]


def _read(done: Completed) -> EngineReply:
    events = list(json_lines(done.stdout))
    for event in events:
        if event.get("type") == "turn.failed":
            return EngineReply(fault=str(event.get("error", {}).get("message", "the turn failed")))
    items = [event.get("item", {}) for event in events if event.get("type") == "item.completed"]
    commands = [item for item in items if item.get("type") == "command_execution"]
    # Codex exits 0 even when its sandbox never started and so no command could run.
    if not any(command.get("exit_code") == 0 for command in commands):
        outputs = [str(command.get("aggregated_output", ""))[:2000] for command in commands]
        if fault := _SANDBOX_FAULT.search("\n".join([*outputs, done.stderr[-20_000:]])):
            return EngineReply(fault=f"its sandbox cannot start: {fault[0]}")
    messages = [item for item in items if item.get("type") == "agent_message"]
    if not messages and not any(event.get("type") == "turn.completed" for event in events):
        return no_answer(done)
    return EngineReply(str(messages[-1].get("text", "")) if messages else "")


ENGINE = Engine("codex", "@openai/codex", _arguments, _read)
