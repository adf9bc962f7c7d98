from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from ledger_gate.base.errors import UserError
from ledger_gate.cli.commands.serve import DatabaseUrl
from ledger_gate.cli.output import JsonFlag, local_time, print_json, print_table, printable

if TYPE_CHECKING:
    from ledger_gate.team.backend import TeamBackend

T = TypeVar("T")

_CHANGES_SHOWN = 20

app = typer.Typer(
    name="team",
    help="This laptop's standing with its team, and the team's server.",
    no_args_is_help=True,
)


@app.command()
def status(as_json: JsonFlag = False) -> None:
    """Show when the server was last reached, what waits to be sent and the policy in force."""
    from ledger_gate.team.laptop.standing import standing
    from ledger_gate.team.wording import clock_problem

    found = standing()
    if as_json:
        print_json(found)
        return
    rows = [
        ("Team", found.summary),
        ("Last sync", local_time(found.synced_at) if found.synced_at else ""),
        ("Records waiting", str(found.waiting)),
        ("Records dropped", found.dropped),
        *(("Set aside", sentence) for sentence in found.set_aside),
        ("Clock", found.clock_error and clock_problem(found.clock_error)),
        ("Cannot read", ", ".join(found.refused)),
        *found.revisions.items(),
    ]
    print_table(row for row in rows if row[1])


@app.command()
def sync(as_json: JsonFlag = False) -> None:
    """Send what is waiting and fetch the team's policy now. It also happens by itself."""
    from contextlib import closing

    from ledger_gate.core.jobs import wake_team_sync
    from ledger_gate.team.laptop import link, membership
    from ledger_gate.team.laptop import sync as syncing

    try:
        with closing(link.Link(membership.require().server)) as connection:
            syncing.sync(connection)
    finally:
        wake_team_sync()
    status(as_json)


@app.command()
def fleet(
    team: Annotated[str, typer.Option(help="Only this team.")] = "",
    database: DatabaseUrl = None,
    as_json: JsonFlag = False,
) -> None:
    """On the server: show each laptop's health, version and policy, the worst first."""
    from ledger_gate.team.server.fleet import survey

    found = _on_server(database, lambda server: survey(server.database, server.files, team=team))
    if as_json:
        print_json(found)
    elif not found.laptops:
        nobody = f"No team is named {team}." if team else "Nobody is here yet."
        print(f"{printable(nobody)} `ledger-gate token create NAME` makes a token to join with.")
    else:
        rows = [
            (
                *(each.state, each.developer, each.team, each.name, each.version),
                each.policy_revision[:8] + ("" if each.is_up_to_date or not each.name else " old"),
                local_time(each.heard_at) if each.heard_at else "",
                "; ".join(each.notes),
            )
            for each in found.laptops
        ]
        titles = ("STATE", "DEVELOPER", "TEAM", "LAPTOP", "VERSION", "POLICY", "HEARD", "NOTES")
        print_table([titles, *rows])


@app.command()
def publish(
    file: Annotated[Path, typer.Argument(help="policy.json, routing_table.json or personas.json.")],
    author: Annotated[str, typer.Option(help="For the history. Your login by default.")] = "",
    database: DatabaseUrl = None,
) -> None:
    """On the server: make a file the team's newest version of it."""
    from ledger_gate.base.files import Json, parse_json_object
    from ledger_gate.config.settings import CONFIG
    from ledger_gate.config.switches import CHOICES
    from ledger_gate.documents import all_documents
    from ledger_gate.store.journal import local_identity
    from ledger_gate.team.server.edits import describe
    from ledger_gate.web.backend import replacement

    known = {each.name: each for each in all_documents() if each not in (CONFIG, CHOICES)}
    if (document := known.get(file.name.lower())) is None:
        raise UserError(f"the file's name says what it is, so use one of: {', '.join(known)}.")
    data = file.read_bytes()
    document.parse(data, file)
    replace, edits = replacement(parse_json_object(data, file)), list[str]()

    def swap(written: Json) -> None:
        before = dict(written)
        replace(written)
        edits[:] = describe(document.name, before, written)

    author = author or local_identity().developer
    saved = _on_server(database, lambda it: it.save(document, swap, author))
    state = "now" if edits else "unchanged, at"
    print(printable(f"The team's {document.name} is {state} revision {saved.revision}."))
    for edit in edits:
        print(printable(f"  {edit}"))


@app.command()
def retention(
    days: Annotated[
        int | None, typer.Argument(help="Left out, it shows the present limit.")
    ] = None,
    database: DatabaseUrl = None,
) -> None:
    """On the server: show or set how many days of decisions it keeps."""
    from ledger_gate.base.files import Json
    from ledger_gate.config.settings import CONFIG
    from ledger_gate.store.journal import local_identity

    def change(written: Json) -> None:
        written.setdefault("evidence", {})["retentionDays"] = days

    def settle(server: "TeamBackend") -> int:
        if days is not None:
            server.save(CONFIG, change, local_identity().developer)
        return CONFIG.current().value.evidence.retention_days

    print(f"The server keeps decisions for {_on_server(database, settle)} days.")


@app.command(epilog="Example: ledger-gate team audit --export > audit.jsonl")
def audit(
    export: Annotated[bool, typer.Option("--export", help="Print the lines instead.")] = False,
    database: DatabaseUrl = None,
    as_json: JsonFlag = False,
) -> None:
    """On the server: show the latest changes, and check their record. Exits 1 if damaged."""
    from ledger_gate.team.server import audit as trail

    if export:
        print(*_on_server(database, lambda server: trail.export(server.database)), sep="\n")
        return
    found = _on_server(database, lambda server: trail.verify(server.database))
    if as_json:
        print_json(found)
    elif found.ok:
        print(f"Intact. Number {found.last_seq}, the last, has the hash {found.last_hash}.")
        latest = found.changes[:_CHANGES_SHOWN]
        print_table(
            (str(each.seq), _local(each.time), each.author, each.summary) for each in latest
        )
    else:
        print(*map(printable, found.problems), "The audit trail is damaged.", sep="\n")
    raise typer.Exit(0 if found.ok else 1)


def _local(iso_time: str) -> str:
    return local_time(datetime.fromisoformat(iso_time).timestamp())


def _on_server(url: str | None, work: "Callable[[TeamBackend], T]") -> T:
    from ledger_gate.store.postgres import PostgresDatabase
    from ledger_gate.team.backend import TeamBackend

    if not url:
        raise UserError("this needs the team's database: --database URL, or LEDGER_GATE_DATABASE.")
    server = TeamBackend(PostgresDatabase(url))
    return server.serving(lambda: work(server))
