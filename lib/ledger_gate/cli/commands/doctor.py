from pathlib import Path

import typer

from ledger_gate.cli.output import JsonFlag, colored, print_json, printable

app = typer.Typer()


@app.command()
def doctor(as_json: JsonFlag = False) -> None:
    """Run the installed hooks for real, and name the fix for each way they can be dead here."""
    from ledger_gate.install.doctor import examine, notes

    results = examine(Path.cwd())
    healthy = not any(results.values())
    if as_json:
        checks = [
            {"name": name, "ok": not problems, "problems": [each._asdict() for each in problems]}
            for name, problems in results.items()
        ]
        print_json({"ok": healthy, "checks": checks, "notes": notes()})
    else:
        for name, problems in results.items():
            if not problems:  # the name says what holds when all is well
                print(colored("ok  ", "green"), name)
            for problem in problems:
                print(colored("FAIL", "red"), printable(problem.what))
                print(f"     Fix: {printable(problem.fix)}")
        for note in notes():
            print("note", printable(note))
    raise typer.Exit(0 if healthy else 1)
