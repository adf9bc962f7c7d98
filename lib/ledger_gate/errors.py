"""Failures that are expected, and so are shown as a message without a traceback."""


class UserError(Exception):
    """Its text names the cause and, where there is one, the way forward."""


class Refusal(UserError):
    """The request is at fault, and whatever refused it is working."""

    MARK = "Refused: "

    def __str__(self) -> str:
        return self.MARK + super().__str__()
