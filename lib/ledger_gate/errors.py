"""Failures that are expected, and so are shown as a message without a traceback."""


class UserError(Exception):
    """Its text names the cause and, where there is one, the way forward."""
