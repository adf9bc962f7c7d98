import typer

from ledger_gate.cli.output import JsonFlag, Since, local_time, parse_since, print_json, printable

app = typer.Typer()


@app.command(epilog="Example: ledger-gate bypasses --since 7d")
def bypasses(since: Since = "30d", as_json: JsonFlag = False) -> None:
    """Review the calls that skipped the gate, grouped by person, session and repository."""
    from ledger_gate.activity.bypasses import review
    from ledger_gate.store.preflight_log import readable_journal

    groups = review(readable_journal(), parse_since(since))
    if as_json:
        print_json({"calls": sum(group.calls for group in groups), "groups": groups})
        return
    if not groups:
        print(f"No call has bypassed the gate since {local_time(parse_since(since))}.")
    for group in groups:
        subagents = f" and {len(group.agents)} of its subagents" if group.agents else ""
        tools = ", ".join(f"{tool} {calls}" for tool, calls in sorted(group.tools.items()))
        print(
            printable(f"{group.developer} in {group.place}, session {group.session_id}{subagents}")
        )
        print(printable(f"  {local_time(group.first)} to {local_time(group.last)}: {tools}"))
        for example in group.examples:
            print(f"    {printable(example, 110)}")
        if group.unlisted:
            listing = f"ledger-gate log --rule bypass --session {group.session_id} -n {group.calls}"
            print(printable(f"    and {group.unlisted} more; see `{listing}`"))
