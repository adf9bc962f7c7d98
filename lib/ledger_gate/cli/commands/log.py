from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from ledger_gate.cli.output import (
    JsonFlag,
    Since,
    colored,
    local_time,
    parse_since,
    print_json,
    printable,
    short_id,
)

app = typer.Typer()

_COLORS = {"deny": "red", "ask": "yellow", "pass": "green"}
# The hook passed, but that word would mislead.
_CONTRACT_RESULTS = {
    "contract-passed": ("passed", "green"),
    "contract-failed": ("failed", "red"),
    "contract-incomplete": ("unmet", "red"),
    "contract-blocked": ("blocked", "yellow"),
}


class VerdictName(StrEnum):
    PASS = "pass"
    ASK = "ask"
    DENY = "deny"


@app.command(epilog="Example: ledger-gate log --verdict deny --since 2h")
def log(
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, max=1_000_000)] = 30,
    verdict: Annotated[VerdictName | None, typer.Option(case_sensitive=False)] = None,
    tool: Annotated[str, typer.Option(help="Such as Bash.")] = "",
    rule: Annotated[str, typer.Option(help="Such as calls-spent, release or bypass.")] = "",
    client: Annotated[str, typer.Option(help="Such as claude or gemini.")] = "",
    session: Annotated[str, typer.Option(help="A session id, or its start.")] = "",
    agent: Annotated[str, typer.Option(help="A subagent's id, or its start.")] = "",
    repo: Annotated[Path | None, typer.Option(help="Any folder of a repository.")] = None,
    since: Since = "",
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Keep printing new ones.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Show decisions with their reasons, oldest first. With --follow, JSON is one object a line."""
    from ledger_gate.base.projects import find_project
    from ledger_gate.clients import registry
    from ledger_gate.store import history, stops
    from ledger_gate.store.preflight_log import readable_journal

    project = repo and find_project(repo.resolve())
    wanted = history.Filter(
        client=registry.get(client.lower()).name if client else "",
        session_id=session,
        agent_id=agent,
        tool=tool,
        verdict=verdict.value if verdict else "",
        rule=rule,
        repo=project.repo if project else str(repo or ""),
        since=parse_since(since) if since else 0,
    )
    if follow:
        for row in history.follow(readable_journal, wanted, limit):
            if as_json:
                print_json(row, indent=-1)
            else:
                print(_line(row), flush=True)
        return
    database = readable_journal()
    found = history.latest(database, wanted, limit + 1)
    rows = stops.with_answers(database, found[-limit:])
    if as_json:
        print_json({"decisions": rows})
        return
    if len(found) > limit:
        typer.echo("Older ones are left out. Raise --limit to see them.", err=True)
    none = "No decisions yet." if wanted == history.Filter() else "No decisions match."
    print("\n".join(map(_line, rows)) or none)


def _line(row: dict[str, Any]) -> str:
    session = "/".join(filter(None, (short_id(row["session_id"]), short_id(row["agent_id"], 6))))
    who = printable(":".join(filter(None, (row["client"], session))))
    decision = row["verdict"], _COLORS.get(row["verdict"], "cyan")
    word, color = _CONTRACT_RESULTS.get(row["verification"], decision)
    verdict = colored(f"{word:7}", color)
    what = printable(f"{row['tool'] or row['event']} {row['subject']}".strip(), 90)
    reason = " ".join((row["summary"] or row["reason"]).removeprefix("ledger-gate: ").split())
    why = printable(": ".join(filter(None, (row["rule"], reason))), 200)
    bypass = "bypass" if row["gate"] == "bypass" != row["rule"] else ""
    fault = printable(str(row["detail"].get("fault", "")), 200)
    is_stop = row["guard"] and row["guard"] == row["rule"] and row["verdict"] != "pass"
    stop = f"id {row['id']}" if is_stop and row["tool"] else ""  # a prompt cannot be allowed
    answer = ", ".join(filter(None, (stop, row.get("answer", "").replace("-", " "))))
    notes = "".join(f"  [{note}]" for note in (answer, why, bypass, fault) if note)
    return f"{local_time(row['at'])}  {who:24}  {verdict} {what}{notes}"
