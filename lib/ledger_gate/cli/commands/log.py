import time
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from ledger_gate.cli.output import JsonFlag, colored, local_time, parse_since, print_json, printable

app = typer.Typer()

_COLORS = {"deny": "red", "ask": "yellow", "pass": "green"}
_MOST_AT_ONCE = 1_000_000


class VerdictName(StrEnum):
    PASS = "pass"
    ASK = "ask"
    DENY = "deny"


@app.command(epilog="Example: ledger-gate log --verdict deny --since 2h")
def log(
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, max=_MOST_AT_ONCE)] = 30,
    verdict: Annotated[VerdictName | None, typer.Option(case_sensitive=False)] = None,
    tool: Annotated[str, typer.Option(help="Such as Bash.")] = "",
    rule: Annotated[str, typer.Option(help="Such as calls-spent, release or bypass.")] = "",
    session: Annotated[str, typer.Option(help="A session id, or its start.")] = "",
    agent: Annotated[str, typer.Option(help="A subagent's id, or its start.")] = "",
    repo: Annotated[Path | None, typer.Option(help="Any folder of a repository.")] = None,
    since: Annotated[str, typer.Option(help="An age such as 90m or 7d, or a date.")] = "",
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Keep printing new ones.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Show decisions with their reasons, oldest first. With --follow, JSON is one object a line."""
    from msgspec.structs import replace

    from ledger_gate.evidence import history
    from ledger_gate.evidence.preflight_log import whole_journal
    from ledger_gate.projects import find_project

    project = repo and find_project(repo.resolve())
    wanted = history.Filter(
        session_id=session,
        agent_id=agent,
        tool=tool,
        verdict=verdict.value if verdict else "",
        rule=rule,
        repo=project.repo if project else str(repo or ""),
        since=parse_since(since) if since else 0,
    )
    rows = history.latest(whole_journal(), wanted, limit)[::-1]
    if as_json and not follow:
        print_json({"decisions": rows})
        return
    if not rows and not follow:
        print("No decisions match.")
    while True:
        for row in rows:
            print_json(row, indent=-1) if as_json else print(_line(row), flush=True)
            wanted = replace(wanted, after_id=row["id"])
        if not follow:
            return
        time.sleep(0.25)
        rows = history.latest(whole_journal(), wanted, _MOST_AT_ONCE)[::-1]


def _line(row: dict[str, Any]) -> str:
    who = printable("/".join(filter(None, (row["session_id"][:8], row["agent_id"][:6]))))
    verdict = colored(f"{row['verdict']:7}", _COLORS.get(row["verdict"], "cyan"))
    what = printable(f"{row['tool'] or row['event']} {row['subject']}".strip(), 90)
    why = printable(": ".join(filter(None, (row["rule"], _bare_reason(row)))), 200)
    fault = printable(str(row["detail"].get("fault", "")), 200)
    notes = "".join(f"  [{note}]" for note in (why, fault) if note)
    return f"{local_time(row['at'])}  {who:15}  {verdict} {what}{notes}"


def _bare_reason(row: dict[str, Any]) -> str:
    """Without what the line shows already, and without the next step that the agent was given."""
    reason: str = row["reason"].removeprefix(f"ledger-gate ({row['rule']}): ")
    reason = reason.rpartition(f" [rule {row['rule']}]: ")[2]
    return reason.partition(". Call mcp__")[0].partition(" Instead: ")[0]
