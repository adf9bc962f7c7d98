import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from ledger_gate.base.errors import UserError
from ledger_gate.cli.output import JsonFlag, parse_since, print_json, print_table, printable

app = typer.Typer(
    name="policy",
    help="Check, try out and export the rules.",
    no_args_is_help=True,
    epilog="Example: ledger-gate policy backtest stricter.json --since 7d",
)

RuleId = Annotated[str, typer.Argument(metavar="ID", help="A rule or a whole pack.")]


@app.command()
def validate(
    files: Annotated[
        list[Path] | None, typer.Argument(help="By default, every file that is in use here.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Check policy and config files, and name the place and cause of each error."""
    from ledger_gate.documents import all_documents
    from ledger_gate.guard.validation import check_file, files_in_use

    known = all_documents()
    reports = [check_file(path, known) for path in files or files_in_use(os.getcwd(), known)]
    is_valid = not any(report.error for report in reports)
    if as_json:
        print_json({"valid": is_valid, "files": reports})
    for report in () if as_json else reports:
        print(printable(report.error or f"{report.path}: valid"))
        for warning in report.warnings:
            print(f"  warning: {printable(warning)}")
    raise typer.Exit(0 if is_valid else 1)


@app.command()
def rules(
    prefix: Annotated[str, typer.Argument(help="A pack or a rule, to show it in full.")] = "",
    as_json: JsonFlag = False,
) -> None:
    """List your rules, this repository's and the built-in ones, with their state."""
    from ledger_gate.guard.catalog import list_rules
    from ledger_gate.guard.layers import layers_in

    listed = [rule for rule in list_rules(layers_in(os.getcwd())) if rule.id.startswith(prefix)]
    if prefix and not listed:
        raise UserError(f"no rule starts with {prefix!r}; `ledger-gate policy rules` lists them")
    if as_json:
        print_json({"rules": listed})
    elif not prefix:
        print_table((rule.id, rule.layer, rule.state, rule.reason) for rule in listed)
    for rule in listed if prefix and not as_json else ():
        print(f"{printable(rule.id)} ({rule.layer}): {rule.state}")
        rows = [("applies to", rule.applies_to), *(("runs", text) for text in rule.commands)]
        rows += [("when", rule.when), ("reason", rule.reason), ("instead", rule.instead)]
        print_table(("", label, text) for label, text in rows if text)


@app.command()
def off(rule_id: RuleId) -> None:
    """Switch a rule or a pack off."""
    from ledger_gate.guard.catalog import switch_rule

    switch_rule(rule_id, enabled=False)
    print(f"{rule_id} is off.")


@app.command()
def on(rule_id: RuleId) -> None:
    """Switch a rule or a pack back on."""
    from ledger_gate.guard.catalog import switch_rule

    switch_rule(rule_id, enabled=True)
    print(f"{rule_id} is on.")


@app.command()
def backtest(
    file: Annotated[Path, typer.Argument(help="A candidate policy.json.")],
    since: Annotated[str, typer.Option(help="An age such as 90m or 7d, or a date.")] = "",
    limit: Annotated[int, typer.Option(min=1, max=10**6, help="Newest calls.")] = 20_000,
    as_json: JsonFlag = False,
) -> None:
    """Replay recorded calls against a candidate policy, and show what would change."""
    from ledger_gate.guard import backtest as replay
    from ledger_gate.guard.policy import read_policy
    from ledger_gate.store.preflight_log import whole_journal

    start = parse_since(since) if since else 0
    result = replay.backtest(read_policy(file), whole_journal(), start, limit=limit)
    if as_json:
        print_json(result)
        return
    print(f"{result.changed} of {result.calls} calls would change, against the {result.baseline}.")
    print_table(
        (
            f"{change.before} -> {change.after}",
            change.after_rule or change.before_rule,
            f"{change.calls}x",
            change.tool,
            printable(change.subject, 100),
        )
        for change in result.changes
    )
    if result.untested_rules:
        print(f"Not tested, as their input is never recorded: {', '.join(result.untested_rules)}")
    if result.truncated:
        print(f"Only the newest {limit} calls were replayed; --limit takes more.")


@app.command()
def export_managed(
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Write this file.")] = None,
    any_user: Annotated[
        bool, typer.Option("--any-user", help="Call each user's own install, not this one.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Print managed settings for the client, and list the rules that they cannot express."""
    from ledger_gate.base.files import format_json, write_atomically
    from ledger_gate.guard import managed
    from ledger_gate.guard.layers import standing_layers
    from ledger_gate.guard.packs import packs

    export = managed.export_managed(standing_layers(), any_user)
    if output:
        write_atomically(output, format_json(export.settings), mode=0o644)
    if as_json or not output:
        print_json(export if as_json else export.settings)
    if not as_json:
        if output:
            print(printable(f"Wrote {output}."), file=sys.stderr)
        print("Only ledger-gate's hooks enforce these in full:", file=sys.stderr)
        packed = {rule.id for pack in packs() for rule in pack.rules}
        own = [item for item in export.unexpressed if item.rule not in packed]
        for item in own:
            print(printable(f"  {item.rule}: {item.why}"), file=sys.stderr)
        if built_in := len(export.unexpressed) - len(own):
            print(f"  {built_in} of the built-in rules, which --json lists", file=sys.stderr)
