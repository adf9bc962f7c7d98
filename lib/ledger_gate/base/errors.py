"""Failures that are expected, and so are shown as a message without a traceback."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress


class UserError(Exception):
    """Its text names the cause and, where there is one, the way forward."""


class Refusal(UserError):
    """The request is at fault, and whatever refused it is working."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code

    def as_json(self) -> str:
        """One line, which is how a refusal reaches an agent or another program."""
        import json  # hooks import this module, and seldom meet a refusal

        return json.dumps(
            {"error": {"code": self.code, "message": str(self), "refused": True}},
            ensure_ascii=False,
        )


def read_refusal(output: str) -> Refusal | None:
    """The refusal among the lines that a failed tool or command gave, if there is one."""
    import json

    for line in output.split("\n"):
        with suppress(ValueError, RecursionError):
            match json.loads(line):
                case {"error": {"code": str(code), "message": str(message), "refused": True}}:
                    return Refusal(code, message)
    return None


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
