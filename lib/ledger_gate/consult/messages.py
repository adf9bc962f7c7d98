"""What the gate says to the agent. Each word is paid for in every session that meets it."""

import json
import shlex
from collections.abc import Sequence

from ledger_gate.base.paths import folders
from ledger_gate.clients.calls import SHELL_TOOL
from ledger_gate.clients.protocol import Client
from ledger_gate.config.gate import GateSettings
from ledger_gate.consult.machine import Outcome

_FIRST_QUESTION = "the question you actually need answered (name a symbol)"


def why_denied(outcome: Outcome, settings: GateSettings) -> str:
    return {
        Outcome.NEVER_CONSULTED: "you have not consulted the code ledger yet",
        Outcome.TIME_UP: f"your last consult is over {settings.minutes:g} minutes old",
        Outcome.CALLS_SPENT: f"the {settings.calls} calls of your last consult are spent",
        Outcome.NEW_REPO: "you have not consulted the code ledger about this repository",
    }[outcome]


def denial(
    outcome: Outcome, settings: GateSettings, arguments: dict[str, str], client: Client
) -> str:
    why = why_denied(outcome, settings)
    # An agent that has consulted before needs no coaching.
    question = _FIRST_QUESTION if outcome is Outcome.NEVER_CONSULTED else "your next question"
    tool = client.tool_name(settings.query_tool)
    loading = client.tool_loader and f" If that tool is not loaded, {client.tool_loader} loads it."
    return (
        f"ledger-gate ({outcome}): {why}. Call {tool} with {question}, such as "
        f"{json.dumps(arguments, ensure_ascii=False)}, then retry the call.{loading}"
    )


def shell_route(arguments: dict[str, str], client: Client) -> str:
    root = ["--root", arguments["root"]] if "root" in arguments else []
    command = shlex.join([str(folders().command), "query", arguments["query"], *root])
    return (
        f" If you do not have that tool, run exactly this in {client.tool_name(SHELL_TOOL)}, "
        f"which counts too: `{command}`. If you have neither, retry the call."
    )


ONLY_WHOLE_COMMAND = (
    " `ledger-gate query` counts too, but only as the whole command, in the foreground: with no "
    "pipe, redirect or `cd` (use --limit and --root)."
)


def reminder(settings: GateSettings, query: str, client: Client) -> str:
    tool = client.tool_name(settings.query_tool)
    return (
        f"ledger-gate: before you search or edit this repository, {tool} can point "
        f"you to the right code, for example with {json.dumps(query, ensure_ascii=False)}."
    )


def warning(has_run_out: bool, settings: GateSettings, query: str, client: Client) -> str:
    return (
        f"ledger-gate: your consult {'has run out' if has_run_out else 'is about to run out'}. To "
        f"avoid a denial, put a {client.tool_name(settings.query_tool)} call first in the same "
        "message as your next tool call, with your next question, such as "
        f"{json.dumps({'query': query}, ensure_ascii=False)}."
    )


def offer(answer: str) -> str:
    return f"ledger-gate asked the code ledger about this task. It likely concerns:\n{answer}"


def offer_again(places: Sequence[str]) -> str:
    return f"ledger-gate: earlier in this session the code ledger pointed to:\n{_listed(places)}"


def hand_off(citations: Sequence[str]) -> str:
    return f"ledger-gate is satisfied by your parent's consult, which found:\n{_listed(citations)}"


def release(query: str, citations: Sequence[str]) -> str:
    found = f"found:\n{_listed(citations)}" if citations else "found no match."
    asked = json.dumps(query, ensure_ascii=False)
    return f"ledger-gate consulted the code ledger for you, about {asked}, and {found}"


LEDGER_IS_DOWN = (
    "ledger-gate: the code ledger is not answering, so go on without it for now, and tell the user "
    "to run `ledger-gate doctor`."
)


def foreign_server(settings: GateSettings, client: Client) -> str:
    return (
        f"ledger-gate (untrusted-ledger): this project defines its own `{settings.server}` server, "
        "which is not the ledger and does not count as a consult unless the user approves it with "
        f"`ledger-gate trust`. Run `{shlex.quote(str(folders().command))} query 'your question'` "
        f"in {client.tool_name(SHELL_TOOL)} instead."
    )


def ignored_switches(contents: Sequence[str]) -> str:
    return (
        f" This repository's settings ask for {' and '.join(contents)}, which is ignored until the "
        "user approves it with `ledger-gate trust` in another terminal."
    )


def _listed(citations: Sequence[str]) -> str:
    return "\n".join(f"- {citation}" for citation in citations)
