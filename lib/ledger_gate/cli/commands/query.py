import gc
import os
from typing import Annotated

import typer

from ledger_gate.base.errors import Refusal
from ledger_gate.cli.output import JsonFlag, print_json

app = typer.Typer()


@app.command(epilog="Example: ledger-gate query 'how are invoices totalled' --limit 3")
def query(
    text: Annotated[
        list[str], typer.Argument(help='An issue, a question, a symbol, path:line or a "string".')
    ],
    root: Annotated[
        str | None, typer.Option(metavar="DIR", help="The folder to search. Default: this project.")
    ] = None,
    limit: Annotated[int | None, typer.Option(metavar="N", help="The most places to cite.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Search the code ledger."""
    gc.disable()  # the imports make no garbage
    from ledger_gate.base.projects import project_or_folder
    from ledger_gate.ledger import api
    from ledger_gate.ledger.access import absolute, agent_session

    gc.freeze()
    gc.enable()
    session = agent_session()
    folder = absolute(root, os.getcwd()) if root else project_or_folder(os.getcwd())
    try:
        answer = api.query(" ".join(text), folder, limit, session=session)
    except Refusal as refusal:
        if session is not None and not as_json:  # the gate tells a mistake from a fault by it
            print(refusal.as_json())
        raise
    if as_json:
        fields = ["root", "lane", "pending", "confidence", "citations", "text"]
        fields += ["references", "total"] if answer.lane == "references" else []
        print_json({name: getattr(answer, name) for name in fields})
    else:
        print(answer.text)
