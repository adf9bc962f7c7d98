import gc
import os
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from ledger_gate.cli.output import JsonFlag, print_json

if TYPE_CHECKING:
    from ledger_gate.ledger.build import Built
    from ledger_gate.ledger.roots import Root

app = typer.Typer()


@app.command(epilog="Example: ledger-gate index --root ~/code/shop")
def index(
    root: Annotated[
        str | None, typer.Option(metavar="DIR", help="The folder to index. Default: this project.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Build or update the ledger's index now. Queries also do it by themselves."""
    gc.disable()  # a build makes no cycles, and collecting would slow its imports
    from ledger_gate.base.paths import expand_home
    from ledger_gate.base.projects import project_or_folder
    from ledger_gate.ledger.build import build
    from ledger_gate.ledger.roots import open_root

    opened = open_root(expand_home(root) if root else project_or_folder(os.getcwd()))
    built = _build_with_bar(opened) if sys.stderr.isatty() else build(opened)
    gc.freeze()  # or the exit would collect
    gc.enable()
    if as_json:
        print_json(built._asdict())
    else:
        print(
            f"{built.root}: {built.files:,} files in the index ({built.parsed:,} parsed, "
            f"{built.reused:,} reused, {built.removed:,} removed) in {built.seconds:.1f} s"
        )


def _build_with_bar(root: "Root") -> "Built":
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from ledger_gate.ledger.build import build

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    # No refresh thread: the build forks its workers.
    with Progress(
        *columns, console=Console(stderr=True), transient=True, auto_refresh=False
    ) as bar:
        task = bar.add_task("Indexing", total=None)
        return build(
            root, lambda total, done: bar.update(task, advance=done, total=total, refresh=True)
        )
