"""For processes that answer one hook or run one command, and so are mostly start-up."""

import sys

_OPTIONAL = "typing_extensions"


def import_msgspec_alone() -> None:
    """msgspec needs typing_extensions only before Python 3.11, but loads it wherever it is there.

    With `inspect`, which that loads in turn, it is a tenth of a hook's time.
    """
    if _OPTIONAL in sys.modules:
        return
    sys.modules[_OPTIONAL] = None  # type: ignore[assignment]  # makes its import fail
    try:
        import msgspec  # noqa: F401
    finally:
        del sys.modules[_OPTIONAL]
