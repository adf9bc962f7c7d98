from typing import TYPE_CHECKING, Annotated

import typer

from ledger_gate.cli.output import (
    JsonFlag,
    colored,
    local_time,
    print_json,
    print_table,
    printable,
    short_id,
)

if TYPE_CHECKING:
    from ledger_gate.health.status import Health

app = typer.Typer()

# In every command, 2 is wrong usage and 3 a bug.
_EXIT_CODES = {"healthy": 0, "degraded": 1, "SILENT": 4, "unknown": 5}
_COLORS = {"healthy": "green", "degraded": "yellow", "SILENT": "red", "unknown": "cyan"}
_MOST_SESSIONS = 10
_LONGEST_LINE = 100


@app.command(
    epilog="Example: ledger-gate health --json\n\n"
    "Exit codes: 0 healthy, 1 degraded, 4 SILENT, 5 unknown."
)
def health(
    line: Annotated[
        bool, typer.Option("--line", help="One line for the client's status line. Exits 0.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Show whether the gate judged the work that sessions did in the last hour."""
    import msgspec

    from ledger_gate.config import switches
    from ledger_gate.documents import reload_documents, reload_if_faulty
    from ledger_gate.health import status as gate_health

    if line and not as_json:
        print(printable(_one_line(gate_health.health(reload_if_faulty)), _LONGEST_LINE))
        return
    from ledger_gate.install import status as install

    found = gate_health.health(reload_documents)
    rules = install.rule_counts()
    silent = (each.cwd for each in found.sessions[:_MOST_SESSIONS] if each.missed_calls)
    warnings = list(dict.fromkeys(install.warnings(silent)))
    if as_json:
        more = {"rules": rules, "switches": switches.states(), "warnings": warnings}
        print_json(msgspec.structs.asdict(found) | more)
    else:
        _print(found, rules, warnings)
    raise typer.Exit(_EXIT_CODES[found.status])


def _one_line(found: "Health") -> str:
    counts = found.counts
    if found.status == "degraded":
        return f"gate degraded: {found.summary}"
    if found.status == "SILENT":
        return f"gate SILENT: {counts.missed_calls} unjudged, see ledger-gate health"
    skips = {"off": counts.off, "bypassed": counts.bypassed}
    notes = [f", {name} for {n} of {counts.verdicts} calls" for name, n in skips.items() if n]
    return f"gate {found.status}{''.join(notes)}"


def _print(found: "Health", rules: dict[str, int], warnings: list[str]) -> None:
    from ledger_gate.config.switches import summary

    print(f"{colored(found.status, _COLORS[found.status])}: {printable(found.summary)}")
    for fault in found.faults[1:]:
        print(f"Also: {printable(fault.cause)}")
    if found.sessions:
        print()
        heading = ("Session", "Prompts", "Calls", "Verdicts", "Missed", "Off", "Bypassed", "Folder")
        rows = [
            (
                *(short_id(each.session_id), each.prompts, each.gated_calls, each.verdicts),
                *(each.missed_calls, each.off, each.bypassed, each.cwd),
            )
            for each in found.sessions[:_MOST_SESSIONS]
        ]
        print_table([heading, *rows])
        if len(found.sessions) > _MOST_SESSIONS:
            print(f"and {len(found.sessions) - _MOST_SESSIONS} more, which --json lists")
        if found.installed_at:
            print(f"Prompts and calls count from the install, {local_time(found.installed_at)}.")
        print()
    print_table(summary())
    in_force = "in force" if rules["in_force"] else "not in force"
    print(f"{rules['loaded']} rules loaded, {in_force}")
    skipped = found.skipped_lines
    # Each client adds kinds of bookkeeping. They matter only if they could be hiding the work.
    if skipped.torn or skipped.huge or (skipped.unknown and not found.counts.gated_calls):
        kinds = f"{skipped.torn} torn, {skipped.huge} huge, {skipped.unknown} unknown"
        print(f"Transcript lines skipped: {kinds}")
    for warning in warnings:
        print(f"Warning: {printable(warning)}")
    if found.status == "SILENT" and not warnings:
        print("Run `ledger-gate doctor` in that folder. --bare and --safe-mode skip hooks too.")
