"""Starts the command line."""

import gc
import os
import sys


def main(*leading: str) -> None:
    # Nothing that start-up creates is garbage, and looking through it costs a fifth of a command.
    gc.disable()
    arguments = [*leading, *sys.argv[1:]]
    if os.path.isdir(os.path.join(os.path.dirname(__file__), "shipped")):
        _hand_over(arguments)
    try:
        from ledger_gate.cli import main as command_line

        app = command_line.build_app(arguments[0] if arguments else "")
        gc.freeze()
        gc.enable()
        command_line.run(app, arguments)
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        gc.freeze()


def _hand_over(arguments: list[str]) -> None:
    """A copy from pip, pipx or uv installs; the version that it installed does everything else."""
    from ledger_gate.base.paths import python_of, user_folders_from_environment
    from ledger_gate.base.processes import module_command

    python = python_of(user_folders_from_environment().active_link.resolve())
    if arguments[:1] != ["install"] and python.exists():
        os.execv(python, module_command("ledger_gate", *arguments, python=python))


def croute() -> None:
    main("croute")


if __name__ == "__main__":
    main()
