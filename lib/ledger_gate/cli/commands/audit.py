import sys
from typing import Annotated

import typer

from ledger_gate.base.wording import counted
from ledger_gate.cli.output import JsonFlag, Since, parse_since, print_json, printable

app = typer.Typer(
    name="audit",
    help="Check or export the hash-chained record of decisions.",
    epilog="Example: ledger-gate audit verify",
    no_args_is_help=True,
)


@app.command()
def verify(as_json: JsonFlag = False) -> None:
    """Find any audit line that was edited, removed or added. Exits 1 if there is one."""
    from ledger_gate.audit.verify import verify as verify_chain
    from ledger_gate.base.paths import folders

    found = verify_chain()
    extent = f"{counted(found.lines, 'line')} in {counted(found.files, 'file')}"
    if as_json:
        print_json(found)
    elif found.ok:
        print(f"Intact: {extent}. Number {found.last_seq} has the hash {found.last_hash}.")
    else:
        for problem in found.problems:
            place = f"{folders().state / 'audit' / problem.file}:{problem.line}"
            print(printable(f"{place}: {problem.kind}: {problem.what}"))
        print(f"The audit trail is damaged; {extent} checked.")
    raise typer.Exit(0 if found.ok else 1)


@app.command(epilog="Example: ledger-gate audit export --since 7d > week.jsonl")
def export(
    since: Since = "",
    _as_json: Annotated[bool, typer.Option("--json", hidden=True)] = False,
) -> None:
    """Print every audit line, oldest first, as JSON lines."""
    from ledger_gate.audit.verify import export as all_lines

    sys.stdout.buffer.writelines(
        line + b"\n" for line in all_lines(parse_since(since) if since else 0)
    )
    sys.stdout.buffer.flush()
