"""Finds the command, and is the one place where errors become exit codes."""

import os
import sys
from contextlib import suppress
from importlib import import_module
from itertools import takewhile
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from ledger_gate import __version__
from ledger_gate.base.errors import UserError, reader_may_leave
from ledger_gate.base.paths import folders
from ledger_gate.cli import commands

# A command that is in no group works all the same, and is left out of the help.
GROUPS = {
    "Every day": ("status", "report", "changes", "undo", "allow", "dismiss", "mode"),
    "When something is wrong": ("doctor", "log", "health", "bypasses", "daemon"),
    "Rules and switches": ("check", "policy", "enable", "disable", "trust"),
    "The code ledger": ("query", "index", "guidance"),
    "Verified work": ("verify", "run", "agents"),
    "Advice": ("route", "personas", "compose", "replay"),
    "Evidence": ("console", "demo", "audit", "experiment"),
    "Teams": ("join", "leave", "team", "serve", "token"),
}
# On a team's server these would report on, or change, files that no laptop ever sees.
_IN_THE_TEAMS_CONSOLE = (
    *("enable", "disable", "status", "health", "log", "report", "bypasses", "audit", "experiment"),
    "policy export-managed",
)


class _GroupedHelp(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for title, names in GROUPS.items():
            with formatter.section(title):
                formatter.write_dl(
                    [(f"{name:10}", self.commands[name].get_short_help_str(200)) for name in names]
                )


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"ledger-gate {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """A local governor for coding agents. Start with `ledger-gate status`."""


def build_app(wanted: str = "") -> typer.Typer:
    """The command line, holding only the `wanted` command if there is one of that name."""
    files = os.listdir(commands.__path__[0])
    names = sorted(file.removesuffix(".py") for file in files if not file.startswith(("_", ".")))
    app = typer.Typer(
        add_completion=wanted not in names,
        callback=_root,
        cls=None if wanted in names else _GroupedHelp,
        rich_markup_mode="rich" if wanted in names else None,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in [wanted] if wanted in names else names:
        app.add_typer(import_module(f"{commands.__name__}.{name}").app)
    return app


@reader_may_leave()
def run(app: typer.Typer, arguments: list[str]) -> None:
    try:
        _refuse_on_a_team_server(arguments)
        app(arguments, prog_name="ledger-gate")
    except Exception as error:
        explained = _explained(error)
        print(f"ledger-gate: {explained}", file=sys.stderr)
        if "--json" in takewhile("--".__ne__, arguments):
            with suppress(OSError):  # the failure may be that nothing can be printed
                print(explained.as_json(), flush=True)
        sys.exit(3 if explained.code == "bug" else 1)


def _refuse_on_a_team_server(arguments: list[str]) -> None:
    if not os.environ.get("LEDGER_GATE_DATABASE") or {"-h", "--help"} & set(arguments):
        return
    for command in _IN_THE_TEAMS_CONSOLE:
        if (
            f"{' '.join(arguments)} ".startswith(f"{command} ")
            and not folders().user.active_link.exists()
        ):
            raise UserError(
                f"`{command}` works on one laptop, and LEDGER_GATE_DATABASE makes this a team's "
                "server. Use its console, or see `ledger-gate team --help`.",
                "team-server",
            )


def _explained(error: Exception) -> UserError:
    if isinstance(error, UserError):
        return error
    if isinstance(error, FileNotFoundError) and error.errno and not error.filename:
        return UserError("the current folder has been deleted.", "folder-deleted")  # from getcwd
    if isinstance(error, OSError):
        return UserError(str(error), "os-error")
    if isinstance(error, UnicodeEncodeError):
        name = ascii(error.object[:200])
        return UserError(f"a name or an argument is not valid UTF-8: {name}", "not-utf8")
    from ledger_gate.base.faults import log_bug
    from ledger_gate.store.local import is_storage_failure

    if is_storage_failure(error):
        return UserError(f"the database failed: {error}. Run `ledger-gate doctor`.", "storage")
    return UserError(f"{error} ({log_bug('the command', error)})", "bug")
