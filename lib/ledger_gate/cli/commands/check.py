import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ledger_gate.base.errors import UserError
from ledger_gate.cli.output import JsonFlag, colored, print_json, printable, printable_json

if TYPE_CHECKING:
    from ledger_gate.core.events import Event
    from ledger_gate.guard.explain import Match
    from ledger_gate.guard.layers import Layer

app = typer.Typer()

_COLORS = {"deny": "red", "ask": "yellow", "pass": "green"}
_WIDTH = 160


@app.command(
    context_settings={"ignore_unknown_options": True},
    epilog="Examples: ledger-gate check 'git reset --hard'; ledger-gate check --tool Read .env",
)
def check(
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="COMMAND", help="A command, a path or a prompt; - reads stdin."),
    ] = None,
    tool: Annotated[str, typer.Option(help="A tool other than the shell.")] = "",
    tool_input: Annotated[str, typer.Option("--input", help="The tool's input, as JSON.")] = "",
    prompt: Annotated[bool, typer.Option("--prompt", help="Screen it as a prompt.")] = False,
    cwd: Annotated[Path, typer.Option(exists=True, file_okay=False)] = Path(),
    policy: Annotated[Path | None, typer.Option(help="Try this file as the user's policy.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Explain what the guard would say about a command, tool call or prompt. Nothing is run."""
    import shlex

    from ledger_gate.base.files import parse_json_object
    from ledger_gate.clients.calls import SHELL_TOOL
    from ledger_gate.config.switch_table import GOVERNANCE, GUARD, SWITCHES
    from ledger_gate.config.switches import is_on
    from ledger_gate.guard.policy import read_policy
    from ledger_gate.guard.trial import layers_with, typed_call
    from ledger_gate.guard.validation import warnings_in_force

    if not words and not tool_input:
        raise UserError("give a command to check, such as: ledger-gate check 'git push --force'")
    words = words or [""]
    text = words[0] if len(words) == 1 else (" ".join if prompt else shlex.join)(words)
    # The line end that `echo` adds would be part of the call's fingerprint.
    data = sys.stdin.buffer.read().removesuffix(b"\n") if text == "-" else os.fsencode(text)
    text = data.decode(errors="replace")
    given = parse_json_object(os.fsencode(tool_input), "--input") if tool_input else {}
    event = typed_call(tool or SHELL_TOOL, text, given, str(cwd))
    layers = layers_with(read_policy(policy) if policy else None, event)
    report = _of_prompt(text, layers) if prompt else _of_call(event, layers)
    report |= {each.name: is_on(each) for each in SWITCHES}
    report["switch"] = (GOVERNANCE if prompt else GUARD).name  # the one that enforces this
    report["problems"] = [layer.problem for layer in layers if layer.problem]
    report["warnings"] = [] if policy else warnings_in_force()
    print_json(report) if as_json else _show(report, event.command)


def _of_call(event: "Event", layers: list["Layer"]) -> dict[str, Any]:
    from msgspec.structs import asdict

    from ledger_gate.guard.allowing import allow_tried
    from ledger_gate.guard.explain import explain_tried
    from ledger_gate.guard.trial import judgement_of

    found = explain_tried(event, layers)
    allowance = allow_tried(event, found, layers)
    owner = "user" if allowance.decision == "pass" else "team"  # whose policy must hold them
    return asdict(judgement_of(found)) | {"exceptions": allowance.exceptions, "owner": owner}


def _of_prompt(text: str, layers: list["Layer"]) -> dict[str, Any]:
    from ledger_gate.guard.prompts import screen_prompt

    found = screen_prompt(text, layers=layers)
    return {
        "decision": "deny" if found.blocks else "pass",
        "rule": found.blocks[0].rule if found.blocks else None,
        "reason": found.blocks[0].message if found.blocks else None,
        "blocks": found.blocks,
        "lenses": found.lenses,
    }


def _show(report: dict[str, Any], command: str | None) -> None:
    decision = str(report["decision"])
    print(colored(decision, _COLORS[decision]) + f" by {report['rule']}" * bool(report["rule"]))
    for match in report.get("matches", ()):
        _show_match(match, command)
    for block in report.get("blocks", ()):
        print(f"  {printable(block.message)}")
    for lens in report.get("lenses", ()):
        print(f"  lens {printable(lens.id)} adds: {printable(lens.text)}")
    if report.get("exceptions"):
        print(f"\nTo let just this through, add to `exceptions` in the {report['owner']}'s policy:")
        print(",\n".join(f"  {printable_json(entry)}" for entry in report["exceptions"]))
        print("That covers this exact input, in this folder and on this branch, on this machine.")
        if command is None:
            print("Give --input all that the agent sends, or allow its call in the console.")
    for problem in report["problems"]:
        print(f"\nDegraded: {printable(problem)}")
    for warning in report["warnings"]:
        print(f"\nWarning about policy.json: {printable(warning)}")
    if not report[name := report["switch"]]:
        print(f"\n{name.capitalize()} is off, so this is not enforced.", end=" ")
        print(f"`ledger-gate enable {name}` turns it on.")


def _show_match(match: "Match", command: str | None) -> None:
    state = f"lifted by {match.lifted_by}" if match.lifted_by else match.decision.value
    print(f"\n  {printable(match.rule)} ({match.layer}): {printable(state)}")
    if command and command.isprintable() and len(command) <= _WIDTH:
        print(f"    {command}\n    {' ' * match.start}{'^' * (match.end - match.start)}")
    else:
        print(f"    {printable(match.part, _WIDTH)}")
    details = {"Path": match.path, "Why": match.reason, "Instead": match.instead}
    for label, text in details.items():
        if text:
            print(f"    {label}: {printable(text)}")
