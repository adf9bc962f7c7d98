"""Failures that are expected, and so are shown as a message without a traceback."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress


class UserError(Exception):
    """Its text names the cause and, where there is one, the way forward. Programs go by `code`."""

    code = "failed"

    def __init__(self, message: str, code: str = "") -> None:
        super().__init__(message)
        self.code = code or self.code

    def as_json(self) -> str:
        """One line, which is how an error reaches an agent or another program."""
        import json  # hooks import this module, and seldom meet an error

        error = {"code": self.code, "message": str(self), "refused": isinstance(self, Refusal)}
        text = json.dumps({"error": error}, ensure_ascii=False)
        return text.encode(errors="replace").decode()  # a file's name may not be UTF-8


class Refusal(UserError):
    """The request is at fault, and whatever refused it is working."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message, code)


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
