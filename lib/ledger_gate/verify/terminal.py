"""What `verify` and `run` share as commands that a person, CI or an agent may start."""

import signal


def treat_signals_as_interrupt() -> None:
    """Treat every polite request to stop as Ctrl-C, so that cleaning up happens."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)
