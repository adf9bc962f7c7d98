import typer

app = typer.Typer()


@app.command(
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
    add_help_option=False,
)
def install(context: typer.Context) -> None:
    """Plan, --apply, --rollback or --uninstall, as install.sh does."""
    from ledger_gate.install.command import main

    main(context.args, program="ledger-gate install")
