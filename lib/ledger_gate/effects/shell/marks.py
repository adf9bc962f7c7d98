"""Stand-ins for text that is only known once the command runs.

Each is one Unicode noncharacter inside an ordinary string, so it travels through variables,
pipes, files and `eval` with no bookkeeping, and still says where the text came from.
"""

import re

INHERITED = "\ufdd0"  # a variable that the command did not set
OUTPUT = "\ufdd1"  # what a local program prints
FETCHED = "\ufdd2"  # what came from the network
DECODED = "\ufdd3"  # precedes text that was unpacked from base64 or the like
SECRET = "\ufdd4"  # the content of a credential file
TOKEN = "\ufdd5"  # the value of a variable that is named like a secret
PRIVATE = "\ufdd6"  # may hold secrets: all variables, the accounts, a whole project
COMMITTED = "\ufdd7"  # a file as git has it, without the changes since
FIELD = "\ufdd8"  # the border between two elements of an array or of "$@"
EVERY_PROCESS = "\ufdd9"  # a list of processes that nothing has narrowed
OPAQUE = OUTPUT + INHERITED  # unknown, and not the plain output of a local program either

_ANY = re.compile("[\ufdd0-\ufdd9]")
_ORIGINS = (FETCHED, DECODED, SECRET, TOKEN, PRIVATE, COMMITTED, EVERY_PROCESS)


def is_known(text: str) -> bool:
    return text.isascii() or _ANY.search(text) is None


def derived(text: str) -> str:
    """Unknown text made from `text`, which keeps its origins."""
    if text.isascii():
        return OUTPUT
    return OUTPUT + "".join(mark for mark in _ORIGINS if mark in text)


def reworked(text: str) -> str:
    """Like `derived`, but a literal that was put through a filter may be a disguise."""
    return derived(text) + INHERITED * (bool(text.strip()) and (is_known(text) or OPAQUE in text))


def is_all_unknown(text: str) -> bool:
    return bool(text) and not replaced(text, "")


def replaced(text: str, stand_in: str = "…") -> str:
    return text if text.isascii() else _ANY.sub(stand_in, text)
