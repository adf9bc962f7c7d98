"""Failures that are expected, and so are shown as a message without a traceback."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager


class UserError(Exception):
    """Its text names the cause and, where there is one, the way forward."""


class Refusal(UserError):
    """The request is at fault, and whatever refused it is working."""

    MARK = "Refused: "

    def __str__(self) -> str:
        return self.MARK + super().__str__()


@contextmanager
def reader_may_leave() -> Iterator[None]:
    """Around a whole command. Python's own last flush would complain of a pipe to `head`."""
    try:
        yield
    finally:
        try:
            print(end="", flush=True)
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
