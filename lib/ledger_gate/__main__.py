"""Starts the command line."""

import gc
import sys


def main(*leading: str) -> None:
    # Nothing that start-up creates is garbage, and looking through it costs a fifth of a command.
    gc.disable()
    from ledger_gate.cli import main as command_line

    arguments = [*leading, *sys.argv[1:]]
    app = command_line.build_app(arguments[0] if arguments else "")
    gc.freeze()
    gc.enable()
    try:
        command_line.run(app, arguments)
    finally:
        gc.freeze()


def croute() -> None:
    main("croute")


if __name__ == "__main__":
    main()
