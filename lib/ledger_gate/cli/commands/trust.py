import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ledger_gate.base.errors import UserError
from ledger_gate.cli.output import JsonFlag, print_json, printable
from ledger_gate.clients.registry import started_by_agent

if TYPE_CHECKING:
    from ledger_gate.store.trust import Claim

app = typer.Typer()


@app.command(epilog="Example: ledger-gate trust --list")
def trust(
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False)] = Path(),
    only_list: Annotated[bool, typer.Option("--list", help="Show, and change nothing.")] = False,
    revoke: Annotated[bool, typer.Option("--revoke", help="Forget your answers here.")] = False,
    decline: Annotated[bool, typer.Option("--decline", help="Say no without asking.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Approve without asking.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Approve what a repository or a model asks for here: looser switches, a server, commands."""
    from ledger_gate.base.projects import repo_of
    from ledger_gate.config.settings import config
    from ledger_gate.consult.claims import waiting_claims
    from ledger_gate.store import trust as approvals

    here = str(folder.resolve())
    repo = repo_of(here)
    if revoke:
        approvals.forget_answers(repo)
    elif not only_list:
        for claim in waiting_claims(here, config().gate.server):
            if started_by_agent():  # it must neither approve nor hide what it wrote itself
                raise UserError(
                    "only the user can answer. Run this in another terminal.", "user-only"
                )
            approvals.answer(claim, not decline and (yes or _agrees(claim)))
    standing = {
        "approved": approvals.listed("approved", repo),
        "declined": approvals.listed("declined", repo),
        "waiting": waiting_claims(here, config().gate.server),
    }
    if as_json:
        print_json(standing)
        return
    if not any(standing.values()):
        print(f"Nothing in {repo} is approved or waiting for approval.")
    for name, claims in standing.items():
        for claim in claims:
            print(f"{name}: {_described(claim)}")
    if standing["declined"]:
        print("To be asked again, run `ledger-gate trust --revoke`.")


def _agrees(claim: "Claim") -> bool:
    return not sys.stdin.isatty() or typer.confirm(f"Approve {_described(claim)}?", err=True)


def _described(claim: "Claim") -> str:
    origin = f" (from {claim.source})" if claim.source else ""
    return printable(f"{claim.kind} {claim.content}{origin}")
