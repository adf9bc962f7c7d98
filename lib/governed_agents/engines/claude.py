"""Claude Code in print mode."""

from governed_agents.engines.base import Engine, EngineReply, EngineRequest, json_lines, no_answer
from governed_agents.process import Completed

_REVIEWER = ("--safe-mode", "--strict-mcp-config", "--no-session-persistence", "--tools", "")


def _arguments(request: EngineRequest) -> list[str]:
    arguments = ["-p", "--output-format", "stream-json", "--verbose"]
    arguments += ["--permission-prompts", "none"]
    if request.model:
        arguments.append(f"--model={request.model}")
    if request.is_reviewer:
        return [*arguments, *_REVIEWER, *request.arguments]
    if not any(word.startswith("--permission-mode") for word in request.arguments):
        arguments += ["--permission-mode", "acceptEdits"]
    # Parentheses would end the rule early and let the rest be read as further rules.
    plain = [command for command in request.allowed_commands if not set(command) & set("()*")]
    arguments += [f"--allowedTools=Bash({command} *)" for command in plain]
    return [*arguments, *request.arguments]


def _read(done: Completed) -> EngineReply:
    results = [event for event in json_lines(done.stdout) if event.get("type") == "result"]
    if not results:
        return no_answer(done)
    result = results[-1]
    usage = result.get("modelUsage") or {}
    model = max(usage, key=lambda name: usage[name].get("costUSD", 0), default="")
    text, cost = str(result.get("result") or ""), result.get("total_cost_usd")
    # An API error arrives with the subtype `success`.
    if result.get("is_error") or result.get("subtype", "success") != "success":
        fault = text or "; ".join(map(str, result.get("errors", ()))) or str(result.get("subtype"))
        return EngineReply(fault=fault, model=model, cost_usd=cost)
    return EngineReply(text, model=model, cost_usd=cost)


ENGINE = Engine("claude", "@anthropic-ai/claude-code", _arguments, _read)
