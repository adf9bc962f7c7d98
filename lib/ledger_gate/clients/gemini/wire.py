"""Gemini CLI's hook payloads and replies."""

import re
from contextlib import suppress
from typing import Any

import msgspec
from msgspec.structs import replace

from ledger_gate.clients.arguments import Arguments
from ledger_gate.clients.claude import wire
from ledger_gate.clients.claude.tools import action_of
from ledger_gate.clients.gemini import tools
from ledger_gate.clients.gemini.chats import SENT_BACK, latest_replies
from ledger_gate.clients.payloads import Reply, bounded_name, read_payload, response_text
from ledger_gate.config.tool_names import mcp_tool
from ledger_gate.core.actions import Shell
from ledger_gate.core.events import Event, Kind, Result
from ledger_gate.core.verdicts import Decision, Verdict

_KINDS = {
    "SessionStart": Kind.SESSION_START,
    "BeforeAgent": Kind.PROMPT,
    "BeforeTool": Kind.BEFORE_TOOL,
    "AfterTool": Kind.AFTER_TOOL,
    "AfterAgent": Kind.STOP,
}
_WRAPPER = "<untrusted_context>\n", "\n</untrusted_context>"
# The lines that the client adds below a command's output.
_FOOTER = re.compile(
    r"(?:\nExit Code: (?P<code>\d{1,3}))?(?:\nSignal: (?P<signal>.*))?"
    r"(?:\nBackground PIDs: .*)?(?:\nProcess Group PGID: \d+)?\Z"
)
_FOOTER_SIZE = 2000
_IN_BACKGROUND = re.compile(r"Command (?:moved to|is running in) background\W+PID: (\d+)")


class _Server(msgspec.Struct):
    server_name: str
    tool_name: str


class _Payload(wire.Payload):
    mcp_context: _Server | None = None
    prompt_response: str | None = None


_decode = msgspec.json.Decoder(_Payload).decode


def parse(data: bytes, expected: tuple[Kind, ...], fallback_cwd: str = "") -> Event:
    sent = read_payload(_decode, data)
    tool, given = sent.tool_name or "", sent.tool_input or {}
    sent.hook_event_name = _KINDS.get(sent.hook_event_name or "", sent.hook_event_name)
    sent.tool_name, sent.tool_input = tools.in_vocabulary(tool, given)
    if server := sent.mcp_context:
        sent.tool_name, sent.tool_input = mcp_tool(server.server_name, server.tool_name), given
    elif sent.tool_name == "Bash":
        sent.cwd = Arguments(given, sent.cwd or fallback_cwd).path("dir_path") or sent.cwd
    response, sent.tool_response = sent.tool_response, None
    event = wire.to_event(sent, expected, fallback_cwd, "gemini", action_of)
    if event.kind is Kind.STOP:
        # The payload has all that the model said in this turn, also before a send-back.
        closing = next((response_text(each.content) for each in latest_replies(event)), "")
        whole = sent.prompt_response or ""
        is_current = closing and closing.strip() in whole
        return replace(event, prompt="", last_message=closing if is_current else whole)
    if event.prompt.startswith(SENT_BACK):
        return replace(event, typed_by_person=False)
    if tool:
        event = replace(event, tool_use_id=_call_id(event, tool, given))
    return _with_result(event, response) if event.kind is Kind.AFTER_TOOL else event


def render(kind: Kind, verdict: Verdict) -> Reply:
    body: dict[str, Any] = {}
    specific: dict[str, Any] = {}
    if verdict.decision is not Decision.PASS:
        marked = f"{SENT_BACK}{verdict.reason}\n</ledger-gate>"
        body = {"decision": "deny", "reason": marked if kind is Kind.STOP else verdict.reason}
    elif result := verdict.updated_result:  # the reason takes the output's place
        body = {"decision": "deny", "reason": f"{result.text}\n\n{verdict.context}"}
    elif verdict.updated_input is not None:
        specific["tool_input"] = verdict.updated_input
    if verdict.context and kind is not Kind.BEFORE_TOOL:
        specific["additionalContext"] = verdict.context
    if specific:
        body["hookSpecificOutput"] = specific
    if verdict.notice:
        body["systemMessage"] = verdict.notice
    # With any other exit code than 0, the person would be told that the hook has failed.
    return Reply(msgspec.json.encode(body) if body else b"")


def _call_id(event: Event, tool: str, given: dict[str, Any]) -> str:
    """Payloads have none. The session's file has, unless the client could not write it."""
    calls = [
        call for each in latest_replies(event) for call in each.tool_calls if call.name == tool
    ]
    same = [call for call in calls if call.args == given]
    if not same and (task := given.get("prompt")):  # which a hook has added to since
        same = [call for call in calls if str(task).startswith(f"{call.args.get('prompt')}\n\n")]
    calls = same or calls[: len(calls) == 1]
    if waiting := [call for call in calls if call.status == "scheduled"] or calls:
        return bounded_name(waiting[0].id)
    return ""


def _with_result(event: Event, response: Any) -> Event:
    fields = response if isinstance(response, dict) else {}
    text = response_text(fields.get("llmContent")).replace(_WRAPPER[0], "").replace(_WRAPPER[1], "")
    result = _shell_result(text) if isinstance(event.action, Shell) else Result(text)
    if error := fields.get("error"):
        cause = error.get("message") if isinstance(error, dict) else error
        result = Result(_servers_words(str(cause)), result.exit_code or None, result.interrupted)
    has_failed = error or result.exit_code or result.interrupted
    return replace(event, kind=Kind.TOOL_FAILED if has_failed else event.kind, result=result)


def _shell_result(text: str) -> Result:
    if started := _IN_BACKGROUND.match(text):
        return Result(text, continues_as=started[1])
    if not text.startswith("Output: "):
        return Result(text, interrupted="cancelled" in text[:200])
    footer = next(_FOOTER.finditer(text, max(0, len(text) - _FOOTER_SIZE)))
    output = text[len("Output: ") : footer.start()]
    return Result(
        output, None if footer["signal"] else int(footer["code"] or 0), bool(footer["signal"])
    )


def _servers_words(error: str) -> str:
    """The client wraps what a failed MCP tool said in JSON of its own."""
    with suppress(ValueError, RecursionError):
        match msgspec.json.decode(error.partition("} with response: ")[2]):
            case [{"functionResponse": {"response": response}}]:
                return response_text(response) or error
    return error
