"""Finding the client above a command that its agent started."""

from ledger_gate.base.processes import unless_process_is_unreadable


def client_folder(mark: str) -> str | None:
    """The folder of the nearest process that lacks this variable, which the client gives its own.

    An agent can change its shell's folder, and not the client's.
    """
    import psutil

    with unless_process_is_unreadable():
        for process in psutil.Process().parents():
            if mark not in process.environ():
                return process.cwd()
    return None
